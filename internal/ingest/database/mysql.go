package database

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
)

var mysqlSetup = []string{
	MySQLSettings,
	// Set for the session, READ ONLY also stops statements that commit implicitly.
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
	"START TRANSACTION WITH CONSISTENT SNAPSHOT",
}

// mysqlConn is used without database/sql, whose pool could replace the
// connection, and with it the snapshot.
type mysqlConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

// mysqlServer reads on one connection. Several could share a snapshot only by
// locking out every writer while they start.
type mysqlServer struct {
	conn mysqlConn
	// turn holds a token while the connection is in use.
	turn chan struct{}
}

func openMySQL(ctx context.Context, a Address, _ Options) (server, error) {
	config, err := a.MySQL()
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// The driver's own timeout does not cover a server that never greets.
	greeting, cancel := context.WithTimeout(ctx, max(config.Timeout, connectTimeout))
	defer cancel()
	conn, err := connector.Connect(greeting)
	if err != nil {
		return nil, explainMySQL(err)
	}
	m := &mysqlServer{conn: conn.(mysqlConn), turn: make(chan struct{}, 1)}
	for _, statement := range mysqlSetup {
		if _, err := m.conn.ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(explainMySQL(err), conn.Close())
		}
	}
	return sqlServer{m}, nil
}

func explainMySQL(err error) error {
	if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) {
		return errors.New("the connection was lost")
	}
	return err
}

func (m *mysqlServer) close() error { return m.conn.Close() }

func (*mysqlServer) quoteName(name string) string { return QuoteMySQL(name) }

// literal is in hexadecimal, which means the same in every sql_mode.
func (*mysqlServer) literal(bound string) string {
	if digits, ok := strings.CutPrefix(bound, bytesBound); ok {
		if data, err := hex.DecodeString(digits); err == nil {
			return fmt.Sprintf("_binary X'%x'", data)
		}
	}
	return fmt.Sprintf("_utf8mb4 X'%x'", strings.TrimPrefix(bound, textBound))
}

func (m *mysqlServer) awaitTurn(ctx context.Context) error {
	select {
	case m.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *mysqlServer) prepare(ctx context.Context, sql string) error {
	if err := m.awaitTurn(ctx); err != nil {
		return err
	}
	defer func() { <-m.turn }()
	statement, err := m.conn.PrepareContext(ctx, sql)
	if err != nil {
		return explainMySQL(err)
	}
	return statement.Close()
}
