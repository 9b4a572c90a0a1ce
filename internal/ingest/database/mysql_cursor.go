package database

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
)

func (m *mysqlServer) query(ctx context.Context, sql string) (sqlCursor, error) {
	if err := m.awaitTurn(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	rows, err := m.conn.QueryContext(ctx, sql, nil)
	if err != nil {
		cancel()
		<-m.turn
		return nil, explainMySQL(err)
	}
	names := rows.Columns()
	c := &mysqlCursor{server: m, rows: rows, cancel: cancel, values: make([]driver.Value, len(names))}
	for i := range names {
		name := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		c.types, c.encoders = append(c.types, name), append(c.encoders, MySQLEncoder(name))
	}
	if c.prefixes, err = memberPrefixes(names); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

type mysqlCursor struct {
	server   *mysqlServer
	rows     driver.Rows
	cancel   context.CancelFunc
	values   []driver.Value
	types    []string
	prefixes [][]byte
	encoders []Encoder
	complete bool
}

func (c *mysqlCursor) appendNext(dst []byte) ([]byte, error) {
	if err := c.rows.Next(c.values); err != nil {
		c.complete = err == io.EOF //nolint:errorlint // a wrapped EOF is a broken connection
		return dst, explainMySQL(err)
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
			dst = AppendFloat(dst, float64(v), 32)
		case float64:
			dst = AppendFloat(dst, v, 64)
		default:
			return dst, fmt.Errorf("a %s column gave an unexpected %T", c.types[i], v)
		}
	}
	return append(dst, '}'), nil
}

func (c *mysqlCursor) bound() string {
	data, ok := c.values[0].([]byte)
	switch {
	case !ok:
		return textBound + fmt.Sprint(c.values[0])
	case c.types[0] == "BIT":
		return textBound + string(appendBits(nil, data))
	case isMySQLBinary(c.types[0]):
		return bytesBound + hex.EncodeToString(data)
	}
	return textBound + string(data)
}

func (c *mysqlCursor) startsWithTime() bool {
	return c.types[0] == "DATE" || c.types[0] == "DATETIME" || c.types[0] == "TIMESTAMP"
}

func (c *mysqlCursor) close() {
	if !c.complete {
		// The only other way past the rows that are left is to read them all.
		_ = c.server.conn.Close()
	}
	_ = c.rows.Close() // a broken connection fails its next query
	c.cancel()
	<-c.server.turn
}
