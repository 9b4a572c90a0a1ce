//go:build ignore

package mysql

import (
	"bytes"
	"net/netip"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// binlogColumn is what it takes to write a column's values as a query would.
type binlogColumn struct {
	kind byte
	meta uint16
	// declared is the type in the table as it is now, such as uuid or float(7,2).
	declared string
	unsigned bool
	charset  string
	// labels are those of an ENUM or a SET, in UTF-8.
	labels []string
}

// encoders returns one for each column of a table map event. It also takes the table's present
// columns, since the event does not tell all types apart.
func (c *catalog) encoders(m *replication.TableMapEvent, columns [][]string) (encoders []valueEncoder, err error) {
	declared := map[string]string{}
	for _, column := range columns {
		declared[column[0]] = column[columnType]
	}
	collations, labelCollations := collationsOf(m), m.EnumSetCollationMap()
	enums, sets := m.EnumStrValueMap(), m.SetStrValueMap()
	numbers := 0 // how many columns so far have a bit in the bitmap of signs
	for i, name := range m.ColumnNameString() {
		column := binlogColumn{kind: m.ColumnType[i], meta: m.ColumnMeta[i], declared: declared[name], charset: "binary"}
		// The library's UnsignedMap forgets that a YEAR has a bit too.
		if m.IsNumericColumn(i) || column.kind == mysql.MYSQL_TYPE_YEAR {
			column.unsigned = numbers/8 < len(m.SignednessBitmap) && m.SignednessBitmap[numbers/8]&(0x80>>(numbers%8)) != 0
			numbers++
		}
		if collation := max(collations[i], labelCollations[i]); collation != 0 {
			if column.charset, err = c.charset(collation); err != nil {
				return nil, err
			}
		}
		if m.IsEnumOrSetColumn(i) {
			column.kind = byte(column.meta >> 8) // both are logged as strings, with the real type here
		}
		for _, label := range append(enums[i], sets[i]...) {
			text, err := c.toUTF8([]byte(label), column.charset)
			if err != nil {
				return nil, err
			}
			column.labels = append(column.labels, string(text))
		}
		encoders = append(encoders, c.encoder(column))
	}
	return encoders, nil
}

// collationsOf returns the collation of each text column. The library forgets that a VECTOR
// has one too, and would give each later column that of the one before.
func collationsOf(m *replication.TableMapEvent) map[int]uint64 {
	withBlobs := *m
	withBlobs.ColumnType = bytes.ReplaceAll(m.ColumnType, []byte{mysql.MYSQL_TYPE_VECTOR}, []byte{mysql.MYSQL_TYPE_BLOB})
	return withBlobs.CollationMap()
}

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
		return encodeAs(rowjson.AppendNumber, bytesOf)
	case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_DATETIME2, mysql.MYSQL_TYPE_TIMESTAMP, mysql.MYSQL_TYPE_TIMESTAMP2:
		return encodeAs(rowjson.AppendTimestamp, bytesOf)
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_TIME, mysql.MYSQL_TYPE_TIME2:
		return encodeAs(rowjson.AppendString, column.clock)
	case mysql.MYSQL_TYPE_JSON:
		return encodeAs(rowjson.AppendJSON, jsonText)
	case mysql.MYSQL_TYPE_ENUM:
		return encodeAs(rowjson.AppendString, column.label)
	case mysql.MYSQL_TYPE_SET:
		return encodeAs(appendSet, column.members)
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
		return encodeAs(rowjson.AppendHex, bytesOf)
	case column.declared == "uuid":
		return encodeAs(rowjson.AppendUUID, column.uuid)
	case column.declared == "inet4" || column.declared == "inet6":
		return encodeAs(rowjson.AppendString, column.address)
	}
	return encodeAs(rowjson.AppendHex, column.padded)
}

// encodeAs turns a logged value into the text that a query would give, and encodes that.
func encodeAs(encode rowjson.Encoder, text func(value any) []byte) valueEncoder {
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
		digits = 6
		bits = 32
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

// clock restores the .000 at the end of a TIME, which the library drops.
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

// uuid restores the zeros at the end. The column may have had another length when it was logged.
func (c binlogColumn) uuid(value any) []byte { return append(bytesOf(value), make([]byte, 16)...)[:16] }

func (c binlogColumn) address(value any) []byte {
	address, _ := netip.AddrFromSlice(c.padded(value))
	return address.AppendTo(nil)
}
