package postgres

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// snapshot reads on any number of connections. One exports its transaction's snapshot,
// and the others import it, so all see the same rows.
type snapshot struct {
	config *pgconn.Config
	// exporter keeps the snapshot alive. It runs none of the user's queries, since one that
	// failed would end its transaction.
	exporter *pgconn.PgConn
	id       string
	types    derivedTypes

	mu   sync.Mutex
	idle []*pgconn.PgConn
}

const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"

// OpenSnapshot connects and takes a snapshot.
func OpenSnapshot(ctx context.Context, a database.Address) (database.Snapshot, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	p := &snapshot{config: config, types: derivedTypes{}}
	if p.exporter, err = connect(ctx, config, begin+settings(true)); err != nil {
		return nil, err
	}
	exported, err := queryText(ctx, p.exporter, "SELECT pg_catalog.pg_export_snapshot()")
	if err == nil {
		err = p.types.read(ctx, p.exporter)
	}
	if err != nil {
		disconnect(p.exporter)
		return nil, err
	}
	p.id = exported[0][0]
	return database.SQL{Dialect: p}, nil
}

// take returns an idle connection, or else a new one.
func (p *snapshot) take(ctx context.Context) (*pgconn.PgConn, error) {
	p.mu.Lock()
	if n := len(p.idle); n > 0 {
		defer p.mu.Unlock()
		conn := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return conn, nil
	}
	p.mu.Unlock()
	return connect(ctx, p.config, begin+"SET TRANSACTION SNAPSHOT "+p.Literal(database.TextBound+p.id)+";"+settings(true))
}

// release keeps a connection for another query, unless a failure has ended its transaction.
func (p *snapshot) release(conn *pgconn.PgConn) {
	const inTransaction = 'T'
	if conn.IsClosed() || conn.TxStatus() != inTransaction {
		disconnect(conn)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, conn)
}

func (p *snapshot) Close() error {
	for _, conn := range append(p.idle, p.exporter) {
		disconnect(conn)
	}
	return nil
}

func (*snapshot) QuoteName(name string) string { return Quote(name) }

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// Literal gives no type, so the server reads the text as a value of the key's type.
func (*snapshot) Literal(bound string) string {
	return literal(strings.TrimPrefix(bound, database.TextBound))
}

func literal(text string) string { return "E'" + escapes.Replace(text) + "'" }

func (p *snapshot) Prepare(ctx context.Context, sql string) error {
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer p.release(conn)
	_, err = conn.Prepare(ctx, "", sql, nil)
	return err
}

// PrepareUnfiltered has the server refuse a query that it would otherwise filter.
func (p *snapshot) PrepareUnfiltered(ctx context.Context, sql string) error {
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer disconnect(conn) // the setting must not outlast the check
	if err := conn.Exec(ctx, "SET LOCAL row_security = off").Close(); err != nil {
		return err
	}
	_, err = conn.Prepare(ctx, "", sql, nil)
	return err
}

func (p *snapshot) Query(ctx context.Context, sql string) (database.SQLCursor, error) {
	conn, err := p.take(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	// Unlike Exec, ExecParams takes only one statement, so a query cannot COMMIT to leave
	// the read-only transaction and then write.
	c := &cursor{server: p, conn: conn, cancel: cancel, result: conn.ExecParams(ctx, sql, nil, nil, nil, nil)}
	var names []string
	for _, field := range c.result.FieldDescriptions() {
		names = append(names, field.Name)
		c.encoders = append(c.encoders, p.types.encoder(field.DataTypeOID))
	}
	if len(names) == 0 {
		_, err = c.result.Close() // the query may have failed
	}
	if err == nil {
		c.prefixes, err = rowjson.MemberPrefixes(names)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.names = names
	c.firstType = c.result.FieldDescriptions()[0].DataTypeOID
	return c, nil
}

type cursor struct {
	server    *snapshot
	conn      *pgconn.PgConn
	cancel    context.CancelFunc
	result    *pgconn.ResultReader
	names     []string
	firstType uint32
	prefixes  [][]byte
	encoders  []rowjson.Encoder
	complete  bool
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

func (c *cursor) Close() {
	c.cancel()
	if c.complete {
		c.server.release(c.conn)
		return
	}
	_, _ = c.result.Close() // its context is cancelled, so this does not read the remaining rows
	disconnect(c.conn)
}
