package postgres

import (
	"context"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// snapshot reads on any number of connections. One exports its transaction's snapshot,
// and the others import it, so all see the same rows.
type snapshot struct {
	config config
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
	if p.exporter, err = connect(ctx, config, begin+config.settings(true)); err != nil {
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
	return connect(ctx, p.config, begin+"SET TRANSACTION SNAPSHOT "+p.Literal(database.TextBound+p.id)+";"+p.config.settings(true))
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
	c, err := openCursor(ctx, conn, p.types, sql, nil)
	if err != nil {
		p.release(conn)
		return nil, err
	}
	return pooledCursor{c, p, conn}, nil
}

// pooledCursor gives its connection back when it is closed.
type pooledCursor struct {
	*cursor
	pool *snapshot
	conn *pgconn.PgConn
}

func (c pooledCursor) Close() {
	c.cursor.Close()
	if c.complete {
		c.pool.release(c.conn)
	} else {
		disconnect(c.conn)
	}
}
