package postgres

import (
	"context"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// postgres reads on any number of connections, which import one snapshot.
type snapshot struct {
	config *pgconn.Config
	// holder keeps the snapshot alive. It runs none of the user's queries, as a failed one would end it.
	holder   *pgconn.PgConn
	snapshot string
	types    types

	mu   sync.Mutex
	idle []*pgconn.PgConn
}

func OpenSnapshot(ctx context.Context, a database.Address) (database.Snapshot, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	p := &snapshot{config: config}
	holder, results, err := p.connect(ctx, settings(true)+"SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		return nil, err
	}
	p.holder, p.snapshot = holder, string(results[len(results)-1].Rows[0][0])
	if p.types, err = readTypes(ctx, holder); err != nil {
		disconnect(holder)
		return nil, err
	}
	return database.SQL{Dialect: p}, nil
}

// connect opens a connection and a transaction, and runs statements in it.
func (p *snapshot) connect(ctx context.Context, statements string) (*pgconn.PgConn, []*pgconn.Result, error) {
	conn, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, nil, err
	}
	results, err := conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"+statements).ReadAll()
	if err != nil {
		disconnect(conn)
		return nil, nil, err
	}
	return conn, results, nil
}

func (p *snapshot) take(ctx context.Context) (conn *pgconn.PgConn, err error) {
	p.mu.Lock()
	if n := len(p.idle); n > 0 {
		conn, p.idle = p.idle[n-1], p.idle[:n-1]
	}
	p.mu.Unlock()
	if conn == nil {
		conn, _, err = p.connect(ctx, "SET TRANSACTION SNAPSHOT "+p.Literal(database.TextBound+p.snapshot)+";"+settings(true))
	}
	return conn, err
}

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
	for _, conn := range append(p.idle, p.holder) {
		disconnect(conn)
	}
	return nil
}

func (*snapshot) QuoteName(name string) string { return Quote(name) }

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// literal has no type, so the server reads it as that of the key.
func (*snapshot) Literal(bound string) string {
	return "E'" + escapes.Replace(strings.TrimPrefix(bound, database.TextBound)) + "'"
}

func (p *snapshot) Prepare(ctx context.Context, sql string) error {
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer p.release(conn)
	_, err = conn.Prepare(ctx, "", sql, nil)
	return err
}

// prepareUnfiltered has the server refuse a query that it would otherwise filter.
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
