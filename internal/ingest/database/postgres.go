package database

import (
	"context"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// postgres reads on any number of connections, which import one snapshot.
type postgres struct {
	config *pgconn.Config
	// holder keeps the snapshot alive. It runs none of the user's queries, as a failed one would end it.
	holder   *pgconn.PgConn
	snapshot string
	types    PostgresTypes

	mu   sync.Mutex
	idle []*pgconn.PgConn
}

func openPostgres(ctx context.Context, a Address, _ Options) (server, error) {
	config, err := a.Postgres()
	if err != nil {
		return nil, err
	}
	p := &postgres{config: config}
	holder, results, err := p.connect(ctx, PostgresSettings(true)+"SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		return nil, err
	}
	p.holder, p.snapshot = holder, string(results[len(results)-1].Rows[0][0])
	if p.types, err = ReadPostgresTypes(ctx, holder); err != nil {
		HangUp(holder)
		return nil, err
	}
	return sqlServer{p}, nil
}

// connect opens a connection and a transaction, and runs statements in it.
func (p *postgres) connect(ctx context.Context, statements string) (*pgconn.PgConn, []*pgconn.Result, error) {
	conn, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, nil, err
	}
	results, err := conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"+statements).ReadAll()
	if err != nil {
		HangUp(conn)
		return nil, nil, err
	}
	return conn, results, nil
}

func (p *postgres) take(ctx context.Context) (conn *pgconn.PgConn, err error) {
	p.mu.Lock()
	if n := len(p.idle); n > 0 {
		conn, p.idle = p.idle[n-1], p.idle[:n-1]
	}
	p.mu.Unlock()
	if conn == nil {
		conn, _, err = p.connect(ctx, "SET TRANSACTION SNAPSHOT "+p.literal(textBound+p.snapshot)+";"+PostgresSettings(true))
	}
	return conn, err
}

func (p *postgres) release(conn *pgconn.PgConn) {
	const inTransaction = 'T'
	if conn.IsClosed() || conn.TxStatus() != inTransaction {
		HangUp(conn)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, conn)
}

func (p *postgres) close() error {
	for _, conn := range append(p.idle, p.holder) {
		HangUp(conn)
	}
	return nil
}

func (*postgres) quoteName(name string) string { return QuotePostgres(name) }

var postgresEscapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// literal has no type, so the server reads it as that of the key.
func (*postgres) literal(bound string) string {
	return "E'" + postgresEscapes.Replace(strings.TrimPrefix(bound, textBound)) + "'"
}

func (p *postgres) prepare(ctx context.Context, sql string) error {
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer p.release(conn)
	_, err = conn.Prepare(ctx, "", sql, nil)
	return err
}

// prepareUnfiltered has the server refuse a query that it would otherwise filter.
func (p *postgres) prepareUnfiltered(ctx context.Context, sql string) error {
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer HangUp(conn) // the setting must not outlast the check
	if err := conn.Exec(ctx, "SET LOCAL row_security = off").Close(); err != nil {
		return err
	}
	_, err = conn.Prepare(ctx, "", sql, nil)
	return err
}
