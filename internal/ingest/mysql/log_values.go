package mysql

import (
	"bytes"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// valueEncoder appends as JSON a value that the library has read from a row event.
type valueEncoder func(dst []byte, value any) ([]byte, error)

var integerBits = map[byte]int{
	mysql.MYSQL_TYPE_TINY: 8, mysql.MYSQL_TYPE_SHORT: 16, mysql.MYSQL_TYPE_INT24: 24, mysql.MYSQL_TYPE_LONG: 32,
	mysql.MYSQL_TYPE_LONGLONG: 64, mysql.MYSQL_TYPE_BIT: 64, mysql.MYSQL_TYPE_YEAR: 16,
}

func (c *catalog) encoder(column binlogColumn) valueEncoder {
	switch column.kind {
	case mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_DOUBLE:
		return column.floatEncoder()
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		return encodeAs("DECIMAL", bytesOf)
	case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_DATETIME2, mysql.MYSQL_TYPE_TIMESTAMP, mysql.MYSQL_TYPE_TIMESTAMP2:
		return encodeAs("DATETIME", bytesOf)
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_TIME, mysql.MYSQL_TYPE_TIME2:
		return encodeAs("TIME", column.clock)
	case mysql.MYSQL_TYPE_JSON:
		return encodeAs("JSON", jsonText)
	case mysql.MYSQL_TYPE_ENUM:
		return encodeAs("ENUM", column.label)
	case mysql.MYSQL_TYPE_SET:
		return encodeAs("SET", column.members)
	}
	switch {
	case integerBits[column.kind] != 0:
		return column.appendInteger
	case column.charset != "binary":
		return func(dst []byte, value any) ([]byte, error) {
			text, err := c.toUTF8(bytesOf(value), column.charset)
			return rowjson.AppendString(dst, text), err
		}
	case column.kind != mysql.MYSQL_TYPE_STRING:
		return encodeAs("BLOB", bytesOf)
	case column.declared == "uuid":
		return encodeAs("CHAR", column.uuid)
	case column.declared == "inet4" || column.declared == "inet6":
		return encodeAs("CHAR", column.address)
	}
	return encodeAs("BINARY", column.padded)
}

// encodeAs gives the snapshot's encoder of a type the text that a query would.
func encodeAs(typeName string, text func(value any) []byte) valueEncoder {
	encode := textEncoder(typeName)
	return func(dst []byte, value any) ([]byte, error) { return encode(dst, text(value)), nil }
}

func bytesOf(value any) []byte {
	if text, ok := value.(string); ok {
		return []byte(text)
	}
	data, _ := value.([]byte)
	return data
}

// appendInteger takes a value of any width, which the library has read as signed.
func (c binlogColumn) appendInteger(dst []byte, value any) ([]byte, error) {
	n := reflect.ValueOf(value).Int()
	if c.unsigned || c.kind == mysql.MYSQL_TYPE_BIT {
		return strconv.AppendUint(dst, uint64(n)&(1<<integerBits[c.kind]-1), 10), nil
	}
	return strconv.AppendInt(dst, n, 10), nil
}

var scalePattern = regexp.MustCompile(`,(\d+)\)`)

// floatEncoder rounds as a query does: to the declared scale, or a FLOAT to six digits.
func (c binlogColumn) floatEncoder() valueEncoder {
	format, digits, bits := byte('g'), -1, 64
	if c.kind == mysql.MYSQL_TYPE_FLOAT {
		digits, bits = 6, 32
	}
	if scale := scalePattern.FindStringSubmatch(c.declared); scale != nil {
		format = 'f'
		digits, _ = strconv.Atoi(scale[1])
	}
	return func(dst []byte, value any) ([]byte, error) {
		f, err := strconv.ParseFloat(strconv.FormatFloat(reflect.ValueOf(value).Float(), format, digits, bits), bits)
		return rowjson.AppendFloat(dst, f, bits), err
	}
}

// clock restores a fraction of zero, which the library drops.
func (c binlogColumn) clock(value any) []byte {
	text := bytesOf(value)
	if c.kind == mysql.MYSQL_TYPE_TIME2 && c.meta > 0 && !bytes.ContainsRune(text, '.') {
		return append(text, "."+strings.Repeat("0", int(c.meta))...)
	}
	return text
}

// jsonText reads an empty value, which INSERT IGNORE can leave, as the server does.
func jsonText(value any) []byte {
	if text := bytesOf(value); len(text) > 0 {
		return text
	}
	return []byte("null")
}

func (c binlogColumn) label(value any) []byte {
	if n, _ := value.(int64); 1 <= n && n <= int64(len(c.labels)) {
		return []byte(c.labels[n-1])
	}
	return nil
}

func (c binlogColumn) members(value any) []byte {
	bits, _ := value.(int64)
	var members []string
	for i, label := range c.labels {
		if bits>>i&1 != 0 {
			members = append(members, label)
		}
	}
	return []byte(strings.Join(members, ","))
}

// padded restores the zeros at the end of a BINARY, which the binlog drops.
func (c binlogColumn) padded(value any) []byte {
	data := bytesOf(value)
	return append(data, make([]byte, max(0, int(c.meta&0xff)-len(data)))...)
}

func (c binlogColumn) uuid(value any) []byte {
	id := make([]byte, 16)
	copy(id, bytesOf(value))
	return fmt.Appendf(nil, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func (c binlogColumn) address(value any) []byte {
	address, _ := netip.AddrFromSlice(c.padded(value))
	return address.AppendTo(nil)
}
