package mysql

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// bitsBound begins the bound of a BIT, and is followed by its number. The server would take
// the digits, as text, for the bits themselves.
const bitsBound = "bits:"

// numberOf reports false for the bound of any other type.
func numberOf(bound string) (uint64, bool) {
	digits, ok := strings.CutPrefix(bound, bitsBound)
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, ok && err == nil
}

func isBinary(typeName string) bool {
	return strings.HasSuffix(typeName, "BINARY") || strings.HasSuffix(typeName, "BLOB") || typeName == "GEOMETRY" || typeName == "VECTOR"
}

// textEncoder returns the encoder for a query's values of a type, given the driver's name for it.
func textEncoder(typeName string) rowjson.Encoder {
	switch typeName {
	case "DECIMAL", "UNSIGNED BIGINT":
		return rowjson.AppendNumber
	case "DATETIME", "TIMESTAMP":
		return rowjson.AppendTimestamp
	case "JSON":
		return rowjson.AppendJSON
	case "BIT":
		return appendBits
	case "SET":
		return appendSet
	}
	if isBinary(typeName) {
		return rowjson.AppendHex
	}
	return rowjson.AppendString
}

func appendBits(dst, data []byte) []byte {
	var n uint64
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return strconv.AppendUint(dst, n, 10)
}

func appendSet(dst, text []byte) []byte {
	dst = append(dst, '[')
	for len(text) > 0 {
		var member []byte
		member, text, _ = bytes.Cut(text, []byte(","))
		dst = rowjson.AppendString(dst, member)
		if len(text) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, ']')
}
