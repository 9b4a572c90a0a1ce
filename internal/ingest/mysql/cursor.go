package mysql

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// cursor writes the rows of a result as JSON.
type cursor struct {
	conn conn
	rows driver.Rows
	// isPrepared is set for the result of a prepared statement, which comes in binary.
	isPrepared bool
	// release is called on closing.
	release  func()
	values   []driver.Value
	types    []string
	prefixes [][]byte
	encoders []rowjson.Encoder
	complete bool
}

// start returns the cursor ready to be read, or closes it.
func (c *cursor) start() (_ database.SQLCursor, err error) {
	names := c.rows.Columns()
	c.values = make([]driver.Value, len(names))
	for i := range names {
		name := c.rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		c.types = append(c.types, name)
		c.encoders = append(c.encoders, textEncoder(name))
	}
	if c.prefixes, err = rowjson.MemberPrefixes(names); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *cursor) AppendNext(dst []byte) ([]byte, error) {
	if err := c.rows.Next(c.values); err != nil {
		c.complete = err == io.EOF //nolint:errorlint // a wrapped EOF is a broken connection
		return dst, explainLoss(err)
	}
	for i, value := range c.values {
		dst = append(dst, c.prefixes[i]...)
		switch v := value.(type) {
		case nil:
			dst = append(dst, "null"...)
		case []byte:
			dst = c.encoders[i](dst, v)
		case int64:
			dst = strconv.AppendInt(dst, v, 10)
		case float32:
			dst = c.appendFloat(dst, i, float64(v), 32)
		case float64:
			dst = c.appendFloat(dst, i, v, 64)
		default:
			return dst, fmt.Errorf("a %s column gave an unexpected %T", c.types[i], v)
		}
	}
	return append(dst, '}'), nil
}

// appendFloat rounds a prepared statement's exact number as the server rounds it for any
// other query: to the column's scale if it has one, and else a FLOAT to six digits.
func (c *cursor) appendFloat(dst []byte, column int, f float64, bits int) []byte {
	const noScale, floatDigits = 31, 6
	if c.isPrepared {
		_, scale, _ := c.rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(column)
		if scale < noScale {
			f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', int(scale), 64), bits)
		} else if bits == 32 {
			f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', floatDigits, 64), bits)
		}
	}
	return rowjson.AppendFloat(dst, f, bits)
}

func (c *cursor) Columns() []string { return c.rows.Columns() }

func (c *cursor) Bound() string {
	data, ok := c.values[0].([]byte)
	switch {
	case !ok:
		return database.TextBound + fmt.Sprint(c.values[0])
	case c.types[0] == "BIT":
		return bitsBound + string(appendBits(nil, data))
	case isBinary(c.types[0]):
		return database.BytesBound + hex.EncodeToString(data)
	}
	return database.TextBound + string(data)
}

func (c *cursor) StartsWithTime() bool {
	return c.types[0] == "DATE" || c.types[0] == "DATETIME" || c.types[0] == "TIMESTAMP"
}

func (c *cursor) Close() {
	if !c.complete {
		// The only other way past the rows that are left is to read them all.
		_ = c.conn.Close()
	}
	_ = c.rows.Close() // a broken connection fails its next query
	c.release()
}
