package mysql

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/semaphore"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

var snapshotSetup = []string{
	settings,
	// Set for the session, READ ONLY also stops statements that commit implicitly.
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
	"START TRANSACTION WITH CONSISTENT SNAPSHOT",
}

// snapshotConn is used without database/sql, whose pool could replace the
// connection, and with it the snapshot.
type snapshotConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

// snapshot reads on one connection. Several could share a snapshot only by
// locking out every writer while they start.
type snapshot struct {
	conn snapshotConn
	// inUse is a mutex on the connection whose wait a context can end.
	inUse *semaphore.Weighted
}

// OpenSnapshot connects and takes a snapshot.
func OpenSnapshot(ctx context.Context, a database.Address) (database.Snapshot, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// The driver's own timeout does not cover a server that never greets.
	greeting, cancel := context.WithTimeout(ctx, max(config.Timeout, database.ConnectTimeout))
	defer cancel()
	conn, err := connector.Connect(greeting)
	if err != nil {
		return nil, explainLoss(err)
	}
	m := &snapshot{conn: conn.(snapshotConn), inUse: semaphore.NewWeighted(1)}
	for _, statement := range snapshotSetup {
		if _, err := m.conn.ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(explainLoss(err), conn.Close())
		}
	}
	return database.SQL{Dialect: m}, nil
}

func (m *snapshot) Close() error { return m.conn.Close() }

func (*snapshot) QuoteName(name string) string { return Quote(name) }

func (*snapshot) Literal(bound string) string { return literal(bound) }

// literal is in hexadecimal, which means the same in every sql_mode.
func literal(bound string) string {
	if digits, ok := strings.CutPrefix(bound, database.BytesBound); ok {
		if data, err := hex.DecodeString(digits); err == nil {
			return fmt.Sprintf("_binary X'%x'", data)
		}
	}
	return fmt.Sprintf("_utf8mb4 X'%x'", strings.TrimPrefix(bound, database.TextBound))
}

func (m *snapshot) Prepare(ctx context.Context, sql string) error {
	if err := m.inUse.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.inUse.Release(1)
	statement, err := m.conn.PrepareContext(ctx, sql)
	if err != nil {
		return explainLoss(err)
	}
	return statement.Close()
}

// PrepareUnfiltered has nothing to check, as there is no row-level security.
func (*snapshot) PrepareUnfiltered(context.Context, string) error { return nil }

func (m *snapshot) Query(ctx context.Context, sql string) (database.SQLCursor, error) {
	if err := m.inUse.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	rows, err := m.conn.QueryContext(ctx, sql, nil)
	if err != nil {
		cancel()
		m.inUse.Release(1)
		return nil, explainLoss(err)
	}
	names := rows.Columns()
	c := &cursor{server: m, rows: rows, cancel: cancel, values: make([]driver.Value, len(names))}
	for i := range names {
		name := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		c.types = append(c.types, name)
		c.encoders = append(c.encoders, textEncoder(name))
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
			dst = rowjson.AppendFloat(dst, float64(v), 32)
		case float64:
			dst = rowjson.AppendFloat(dst, v, 64)
		default:
			return dst, fmt.Errorf("a %s column gave an unexpected %T", c.types[i], v)
		}
	}
	return append(dst, '}'), nil
}

func (c *cursor) Columns() []string { return c.rows.Columns() }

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
	c.server.inUse.Release(1)
}
