package mysql

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// column is what it takes to make of a logged value what a query would give.
type column struct {
	name string
	// declared is the whole type, such as "binary(16)". kind is its first word, and size its first number.
	declared, kind string
	size           int
	// charset is empty unless the column holds text.
	charset string
	// labels are those of an ENUM or a SET.
	labels []string
}

var (
	typePattern  = regexp.MustCompile(`^(\w*)(?:\((\d+))?`)
	labelPattern = regexp.MustCompile(`'((?:[^']|'')*)'`)
	labelEscapes = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
)

// newColumn takes what SHOW FULL COLUMNS gives.
func newColumn(name, declared, collation string) column {
	match := typePattern.FindStringSubmatch(declared)
	c := column{name: name, declared: declared, kind: match[1]}
	c.size, _ = strconv.Atoi(match[2])
	if collation != "binary" {
		c.charset, _, _ = strings.Cut(collation, "_")
	}
	for _, label := range labelPattern.FindAllStringSubmatch(declared, -1) {
		c.labels = append(c.labels, labelEscapes.Replace(label[1]))
	}
	return c
}

func (c column) isCompressed() bool { return strings.HasSuffix(c.declared, "COMPRESSED*/") }

// value takes what the library has read from a row. That may be of any type, if the column had
// another when the row was logged. The statement that changed it then calls for a snapshot.
func (c column) value(ctx context.Context, server conn, logged any) (cdc.Value, error) {
	switch v := reflect.ValueOf(logged); {
	case logged == nil:
		return cdc.Value{}, nil
	case v.CanInt():
		return c.integer(uint64(v.Int())), nil
	case v.CanUint():
		return c.integer(v.Uint()), nil
	case v.CanFloat():
		return textValue(string(rowjson.AppendFloat(nil, v.Float(), 64))), nil
	}
	data, isBytes := logged.([]byte)
	if !isBytes {
		data = []byte(fmt.Sprint(logged))
	}
	switch c.kind {
	case "decimal", "date", "time", "json":
		return textValue(string(data)), nil
	case "datetime", "timestamp":
		return cdc.NewValue(rowjson.AppendTimestamp(nil, data), database.TextBound+string(data)), nil
	case "uuid":
		return textValue(cdc.TextOf(rowjson.AppendUUID(nil, padded(data, 16)))), nil
	case "inet4", "inet6":
		address, _ := netip.AddrFromSlice(padded(data, map[string]int{"inet4": 4, "inet6": 16}[c.kind]))
		return textValue(address.String()), nil
	case "binary":
		data = padded(data, c.size)
	}
	if c.charset == "" {
		digits := hex.EncodeToString(data)
		return cdc.Value{Text: digits, Bound: database.BytesBound + digits}, nil
	}
	text, err := c.toUTF8(ctx, server, data)
	return textValue(text), err
}

func textValue(text string) cdc.Value { return cdc.Value{Text: text, Bound: database.TextBound + text} }

// padded restores the zeros at the end of a value of fixed size, which the binlog drops.
func padded(data []byte, size int) []byte { return slices.Concat(data, make([]byte, size))[:size] }

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// integer takes the bits of a number, which the library reads as signed unless the event says otherwise.
func (c column) integer(n uint64) cdc.Value {
	switch {
	case c.kind == "enum" && 1 <= n && n <= uint64(len(c.labels)):
		return textValue(c.labels[n-1])
	case c.kind == "enum":
		return textValue("")
	case c.kind == "set":
		var members []string
		for i, label := range c.labels {
			if n>>i&1 != 0 {
				members = append(members, label)
			}
		}
		return textValue(strings.Join(members, ","))
	case c.kind == "bit":
		return cdc.Value{Text: fmt.Sprint(n), Bound: fmt.Sprint(bitsBound, n)}
	case strings.Contains(c.declared, " unsigned"):
		return textValue(strconv.FormatUint(n&(1<<integerBits[c.kind]-1), 10))
	}
	return textValue(strconv.FormatInt(int64(n), 10))
}

// toUTF8 has the server convert text, as it does for a snapshot. Its tables differ
// from everyone else's in places, such as the wave dash of Shift JIS.
func (c column) toUTF8(ctx context.Context, server conn, text []byte) (string, error) {
	extendsASCII := !slices.Contains([]string{"ucs2", "utf16", "utf16le", "utf32", "swe7"}, c.charset)
	isBeyondASCII := func(r rune) bool { return r >= utf8.RuneSelf }
	if strings.HasPrefix(c.charset, "utf8") || extendsASCII && !bytes.ContainsFunc(text, isBeyondASCII) {
		return string(text), nil
	}
	return server.value(ctx, fmt.Sprintf("SELECT CONVERT(CONVERT(X'%x' USING %s) USING utf8mb4)", text, c.charset))
}
