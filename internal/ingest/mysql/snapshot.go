package mysql

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

var snapshotSetup = []string{
	settings,
	// Set for the session, READ ONLY also stops statements that commit implicitly.
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
	"START TRANSACTION WITH CONSISTENT SNAPSHOT",
}

// mysqlConn is used without database/sql, whose pool could replace the
// connection, and with it the snapshot.
type snapshotConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

// mysqlServer reads on one connection. Several could share a snapshot only by
// locking out every writer while they start.
type snapshot struct {
	conn snapshotConn
	// turn holds a token while the connection is in use.
	turn chan struct{}
}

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
		return nil, explainSnapshot(err)
	}
	m := &snapshot{conn: conn.(snapshotConn), turn: make(chan struct{}, 1)}
	for _, statement := range snapshotSetup {
		if _, err := m.conn.ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(explainSnapshot(err), conn.Close())
		}
	}
	return database.SQL{Dialect: m}, nil
}

func explainSnapshot(err error) error {
	if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) {
		return errors.New("the connection was lost")
	}
	return err
}

func (m *snapshot) Close() error { return m.conn.Close() }

func (*snapshot) QuoteName(name string) string { return Quote(name) }

// literal is in hexadecimal, which means the same in every sql_mode.
func (*snapshot) Literal(bound string) string {
	if digits, ok := strings.CutPrefix(bound, database.BytesBound); ok {
		if data, err := hex.DecodeString(digits); err == nil {
			return fmt.Sprintf("_binary X'%x'", data)
		}
	}
	return fmt.Sprintf("_utf8mb4 X'%x'", strings.TrimPrefix(bound, database.TextBound))
}

func (m *snapshot) awaitTurn(ctx context.Context) error {
	select {
	case m.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *snapshot) Prepare(ctx context.Context, sql string) error {
	if err := m.awaitTurn(ctx); err != nil {
		return err
	}
	defer func() { <-m.turn }()
	statement, err := m.conn.PrepareContext(ctx, sql)
	if err != nil {
		return explainSnapshot(err)
	}
	return statement.Close()
}
