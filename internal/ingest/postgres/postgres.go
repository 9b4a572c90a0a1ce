// Package postgres reads PostgreSQL: a snapshot (snapshot.go), and the change log by logical
// replication (log.go). Both have the server write values as text, under the same settings,
// and turn that into JSON with the same encoders (values.go).
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// settings returns a statement that fixes the format of values, and turns off whichever
// timeouts the server has that would end a long read. If local is set, the settings end with
// the transaction, and so do not leak to another client of a connection pooler.
// Floats come exact only if extra_float_digits is above 0.
func (c config) settings(local bool) string {
	var searchPath string
	if c.schema != "" {
		searchPath = ", ('search_path', " + literal(Quote(c.schema)) + ")"
	}
	return fmt.Sprintf(`SELECT pg_catalog.set_config(name, setting, %t) FROM (VALUES
		('TimeZone', 'UTC'), ('DateStyle', 'ISO'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
		('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('transaction_timeout', '0')%s
	) AS wanted (name, setting) WHERE pg_catalog.current_setting(name, true) IS NOT NULL;`, local, searchPath)
}

// Quote makes any name an identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// connect opens a connection and runs some statements on it.
func connect(ctx context.Context, c config, setup string) (*pgconn.PgConn, error) {
	conn, err := pgconn.ConnectConfig(ctx, c.Config)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == undefinedObject {
		return nil, fmt.Errorf("%w; that is from the URL, whose unknown parameters are sent to the server as settings", failure)
	}
	if err != nil {
		return nil, err
	}
	if err := conn.Exec(ctx, setup).Close(); err != nil {
		disconnect(conn)
		return nil, err
	}
	return conn, nil
}

func disconnect(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
	defer cancel()
	_ = conn.Close(ctx) // no write is pending, so nothing can be lost
}

// queryText returns every value as text, and NULL as "".
func queryText(ctx context.Context, conn *pgconn.PgConn, sql string, arguments ...string) ([][]string, error) {
	var values [][]byte
	for _, argument := range arguments {
		values = append(values, []byte(argument))
	}
	result := conn.ExecParams(ctx, sql, values, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, result.Err
}
