package mysql

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// snapshot reads on one connection. Several could share a snapshot only by
// locking out every writer while they start.
type snapshot struct {
	conn conn
	// inUse is a mutex on the connection whose wait a context can end.
	inUse *semaphore.Weighted
}

// OpenSnapshot connects and takes a snapshot.
func OpenSnapshot(ctx context.Context, a database.Address) (database.Snapshot, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	c, err := connect(ctx, config, startSnapshot)
	if err != nil {
		return nil, err
	}
	return database.SQL{Dialect: &snapshot{conn: c, inUse: semaphore.NewWeighted(1)}}, nil
}

func (m *snapshot) Close() error { return m.conn.Close() }

func (*snapshot) QuoteName(name string) string { return Quote(name) }

func (*snapshot) Literal(bound string) string { return literal(bound) }

// literal is in hexadecimal, which means the same in every sql_mode.
func literal(bound string) string {
	if n, ok := numberOf(bound); ok {
		return fmt.Sprint(n)
	}
	if digits, ok := strings.CutPrefix(bound, database.BytesBound); ok {
		if data, err := hex.DecodeString(digits); err == nil {
			return fmt.Sprintf("_binary X'%x'", data)
		}
	}
	return textLiteral(strings.TrimPrefix(bound, database.TextBound))
}

func textLiteral(text string) string { return fmt.Sprintf("_utf8mb4 X'%x'", text) }

func (m *snapshot) Prepare(ctx context.Context, sql string) error {
	if err := m.inUse.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.inUse.Release(1)
	return m.conn.check(ctx, sql)
}

// PrepareUnfiltered has nothing to check, as there is no row-level security.
func (*snapshot) PrepareUnfiltered(context.Context, string) error { return nil }

func (m *snapshot) Query(ctx context.Context, sql string) (database.SQLCursor, error) {
	if err := m.inUse.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	release := func() {
		cancel()
		m.inUse.Release(1)
	}
	rows, err := m.conn.QueryContext(ctx, sql, nil)
	if err != nil {
		release()
		return nil, explainLoss(err)
	}
	return (&cursor{conn: m.conn, rows: rows, release: release}).start()
}
