package database

import (
	"bytes"
	"strconv"
	"strings"
)

func isMySQLBinary(typeName string) bool {
	return strings.HasSuffix(typeName, "BINARY") || strings.HasSuffix(typeName, "BLOB") || typeName == "GEOMETRY" || typeName == "VECTOR"
}

// MySQLEncoder returns that of a type whose values the driver leaves as bytes, by
// the driver's name for it.
func MySQLEncoder(typeName string) Encoder {
	switch typeName {
	case "DECIMAL", "UNSIGNED BIGINT":
		return appendNumber
	case "DATETIME", "TIMESTAMP":
		return appendTimestamp
	case "JSON":
		return appendJSON
	case "BIT":
		return appendBits
	case "SET":
		return appendSet
	}
	if isMySQLBinary(typeName) {
		return appendHex
	}
	return AppendString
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
		if dst = AppendString(dst, member); len(text) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, ']')
}
