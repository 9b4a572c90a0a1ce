package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

const (
	// Set for the session, READ ONLY also stops statements that commit implicitly.
	readOnly      = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
	startSnapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
)

type driverConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

// conn is used without database/sql, whose pool could replace the connection, and with it
// a snapshot or even the server.
type conn struct{ driverConn }

// connect returns a read-only connection on which some statements have run.
func connect(ctx context.Context, config *mysql.Config, statements ...string) (conn, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return conn{}, err
	}
	// The driver's own timeout does not cover a server that never greets.
	greeting, cancel := context.WithTimeout(ctx, max(config.Timeout, database.ConnectTimeout))
	defer cancel()
	connected, err := connector.Connect(greeting)
	if err != nil {
		return conn{}, explainLoss(err)
	}
	c := conn{connected.(driverConn)}
	for _, statement := range slices.Concat([]string{settings, readOnly}, statements) {
		if err := c.exec(ctx, statement); err != nil {
			return conn{}, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

func (c conn) exec(ctx context.Context, sql string) error {
	_, err := c.ExecContext(ctx, sql, nil)
	return explainLoss(err)
}

// check has the server parse a query and look up its names.
func (c conn) check(ctx context.Context, sql string) error {
	statement, err := c.PrepareContext(ctx, sql)
	if err != nil {
		return explainLoss(err)
	}
	return statement.Close()
}

// rows returns all of a result as text, with NULL as "".
func (c conn) rows(ctx context.Context, sql string) ([][]string, error) {
	rows, err := c.QueryContext(ctx, sql, nil)
	if err != nil {
		return nil, explainLoss(err)
	}
	defer rows.Close()
	var all [][]string
	values := make([]driver.Value, len(rows.Columns()))
	for {
		if err := rows.Next(values); err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return all, nil
		} else if err != nil {
			return nil, explainLoss(err)
		}
		row := make([]string, len(values))
		for i, value := range values {
			if text, ok := value.([]byte); ok {
				row[i] = string(text)
			} else if value != nil {
				row[i] = fmt.Sprint(value)
			}
		}
		all = append(all, row)
	}
}

// value returns the first value of a result, or "".
func (c conn) value(ctx context.Context, sql string) (string, error) {
	rows, err := c.rows(ctx, sql)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], nil
}

// variables returns the first two columns of a SHOW, by the first in lower case.
func (c conn) variables(ctx context.Context, show string) (map[string]string, error) {
	rows, err := c.rows(ctx, show)
	values := map[string]string{}
	for _, row := range rows {
		values[strings.ToLower(row[0])] = row[1]
	}
	return values, err
}
