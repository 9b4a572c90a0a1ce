package postgres

import (
	"context"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// cursor gives the rows of a user's query as JSON.
type cursor struct {
	cancel    context.CancelFunc
	result    *pgconn.ResultReader
	names     []string
	firstType uint32
	prefixes  [][]byte
	encoders  []rowjson.Encoder
	complete  bool
}

// openCursor runs a query. Its parameters are text, and have the types that the server infers.
func openCursor(ctx context.Context, conn *pgconn.PgConn, types derivedTypes, sql string, parameters [][]byte) (*cursor, error) {
	ctx, cancel := context.WithCancel(ctx)
	// Unlike Exec, ExecParams takes only one statement, so a query cannot COMMIT to leave
	// the read-only transaction and then write.
	c := &cursor{cancel: cancel, result: conn.ExecParams(ctx, sql, parameters, nil, nil, nil)}
	for _, field := range c.result.FieldDescriptions() {
		c.names = append(c.names, field.Name)
		c.encoders = append(c.encoders, types.encoder(field.DataTypeOID))
	}
	var err error
	if len(c.names) == 0 {
		_, err = c.result.Close() // the query may have failed
	}
	if err == nil {
		c.prefixes, err = rowjson.MemberPrefixes(c.names)
		err = changelog.Fatal(err) // the fault is the query's own
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.firstType = c.result.FieldDescriptions()[0].DataTypeOID
	return c, nil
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

func (c *cursor) Columns() []string { return c.names }

func (c *cursor) Bound() string { return database.TextBound + string(c.result.Values()[0]) }

func (c *cursor) StartsWithTime() bool {
	return slices.Contains([]uint32{pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID}, c.firstType)
}

// Close may break the connection if rows remain.
func (c *cursor) Close() {
	c.cancel()
	_, _ = c.result.Close() // its context is cancelled, so this does not read the remaining rows
}
