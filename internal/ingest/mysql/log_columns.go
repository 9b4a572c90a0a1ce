package mysql

import (
	"bytes"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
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

// encoders takes the table's columns as they are now, besides the event.
func (c *catalog) encoders(m *replication.TableMapEvent, columns [][]string) (encoders []valueEncoder, err error) {
	declared := map[string]string{}
	for _, column := range columns {
		declared[column[0]] = column[columnType]
	}
	collations, labelCollations := collationsOf(m), m.EnumSetCollationMap()
	enums, sets := m.EnumStrValueMap(), m.SetStrValueMap()
	numbers := 0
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
			column.kind = byte(column.meta >> 8)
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

// collationsOf returns those of a table's columns. The library forgets that a VECTOR
// has one too, and would give each later column that of the one before.
func collationsOf(m *replication.TableMapEvent) map[int]uint64 {
	withBlobs := *m
	withBlobs.ColumnType = bytes.ReplaceAll(m.ColumnType, []byte{mysql.MYSQL_TYPE_VECTOR}, []byte{mysql.MYSQL_TYPE_BLOB})
	return withBlobs.CollationMap()
}
