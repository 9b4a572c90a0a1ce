package mysql

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

func (m *snapshot) Query(ctx context.Context, sql string) (database.SQLCursor, error) {
	if err := m.awaitTurn(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	rows, err := m.conn.QueryContext(ctx, sql, nil)
	if err != nil {
		cancel()
		<-m.turn
		return nil, explainSnapshot(err)
	}
	names := rows.Columns()
	c := &cursor{server: m, rows: rows, cancel: cancel, values: make([]driver.Value, len(names))}
	for i := range names {
		name := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		c.types, c.encoders = append(c.types, name), append(c.encoders, textEncoder(name))
	}
	if c.prefixes, err = rowjson.MemberPrefixes(names); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

type cursor struct {
	server   *snapshot
	rows     driver.Rows
	cancel   context.CancelFunc
	values   []driver.Value
	types    []string
	prefixes [][]byte
	encoders []rowjson.Encoder
	complete bool
}

func (c *cursor) AppendNext(dst []byte) ([]byte, error) {
	if err := c.rows.Next(c.values); err != nil {
		c.complete = err == io.EOF //nolint:errorlint // a wrapped EOF is a broken connection
		return dst, explainSnapshot(err)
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
			dst = rowjson.AppendFloat(dst, float64(v), 32)
		case float64:
			dst = rowjson.AppendFloat(dst, v, 64)
		default:
			return dst, fmt.Errorf("a %s column gave an unexpected %T", c.types[i], v)
		}
	}
	return append(dst, '}'), nil
}

func (c *cursor) Bound() string {
	data, ok := c.values[0].([]byte)
	switch {
	case !ok:
		return database.TextBound + fmt.Sprint(c.values[0])
	case c.types[0] == "BIT":
		return database.TextBound + string(appendBits(nil, data))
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
		_ = c.server.conn.Close()
	}
	_ = c.rows.Close() // a broken connection fails its next query
	c.cancel()
	<-c.server.turn
}
