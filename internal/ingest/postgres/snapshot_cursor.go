package postgres

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

func (p *snapshot) Query(ctx context.Context, sql string) (database.SQLCursor, error) {
	conn, err := p.take(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	// Unlike Exec, this takes only one statement, so none can follow a COMMIT.
	c := &cursor{server: p, conn: conn, cancel: cancel, result: conn.ExecParams(ctx, sql, nil, nil, nil, nil)}
	var names []string
	for _, field := range c.result.FieldDescriptions() {
		names, c.types = append(names, field.Name), append(c.types, field.DataTypeOID)
		c.encoders = append(c.encoders, p.types.Encoder(field.DataTypeOID))
	}
	if len(names) == 0 {
		_, err = c.result.Close()
	}
	if err == nil {
		c.prefixes, err = rowjson.MemberPrefixes(names)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

type cursor struct {
	server   *snapshot
	conn     *pgconn.PgConn
	cancel   context.CancelFunc
	result   *pgconn.ResultReader
	types    []uint32
	prefixes [][]byte
	encoders []rowjson.Encoder
	complete bool
}

func (c *cursor) AppendNext(dst []byte) ([]byte, error) {
	if !c.result.NextRow() {
		if _, err := c.result.Close(); err != nil {
			return dst, err
		}
		c.complete = true
		return dst, io.EOF
	}
	for i, value := range c.result.Values() {
		dst = append(dst, c.prefixes[i]...)
		if value == nil {
			dst = append(dst, "null"...)
		} else {
			dst = c.encoders[i](dst, value)
		}
	}
	return append(dst, '}'), nil
}

func (c *cursor) Bound() string { return database.TextBound + string(c.result.Values()[0]) }

func (c *cursor) StartsWithTime() bool { return isTime(c.types[0]) }

func (c *cursor) Close() {
	c.cancel()
	if c.complete {
		c.server.release(c.conn)
		return
	}
	_, _ = c.result.Close() // cancelled, it stops at once instead of reading on
	disconnect(c.conn)
}
