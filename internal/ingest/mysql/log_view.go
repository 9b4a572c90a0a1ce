package mysql

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// viewSettings keep a view that waits for one ALTER TABLE from holding up another for long. They
// also keep MariaDB from making a subquery of a long list of ids, which it could not push down.
const viewSettings = "SET lock_wait_timeout = 5 /*M!100318 , in_predicate_conversion_threshold = 0 */"

// viewer opens the views of a log, one at a time.
type viewer struct {
	conn   conn
	server *server
	plan   *cdc.Plan
}

// View implements cdc.Log.
func (v viewer) View(ctx context.Context, commits []any) (cdc.View, error) {
	seen := make([]commit, len(commits))
	for i, c := range commits {
		seen[i] = c.(commit)
	}
	begin := v.beginInMySQL
	if v.server.isMariaDB() {
		begin = v.beginInMariaDB
	}
	end, err := begin(ctx, seen)
	if err != nil {
		return nil, err
	}
	return view{cdc.SQLView{Conn: boundConn{v.conn}, Plan: v.plan}, v.conn, end, v.server.isMariaDB()}, nil
}

type view struct {
	cdc.SQLView
	conn conn
	// end is at or after every transaction that it sees.
	end place
	// isExact is set if it also sees all before end, but for an XA COMMIT. Only MariaDB tells such a place.
	isExact bool
}

func (v view) Offset() uint64 { return v.end.order() }

func (v view) Sees(logged any) bool {
	c := logged.(commit)
	return v.isExact && c.xid == "" && v.end.reaches(c.place)
}

func (v view) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), cdc.SilenceLimit)
	defer cancel()
	if v.conn.exec(ctx, "COMMIT") != nil {
		_ = v.conn.Close() // which ends the transaction too
	}
}

// boundConn implements cdc.SQLConn with prepared statements.
//
// Every value but a BIT is bound as text. The server converts that exactly to the type of a column, and
// uses the column's index. It would compare a number with a column of text by reading every row.
type boundConn struct{ conn }

// unsuitedErrors are what a server says of a value that a column's character set or type cannot hold.
var unsuitedErrors = []uint16{
	mysql.ER_CANT_AGGREGATE_2COLLATIONS, mysql.ER_CANT_AGGREGATE_3COLLATIONS, mysql.ER_CANT_AGGREGATE_NCOLLATIONS,
	mysql.ER_WRONG_VALUE, errCannotConvert,
}

func (c boundConn) Query(ctx context.Context, sql string, values []cdc.Value) (database.SQLCursor, error) {
	prepared, err := c.PrepareContext(ctx, sql)
	if err != nil {
		return nil, explainLoss(err)
	}
	release := func() { _ = prepared.Close() } // a broken connection fails its next query
	if prepared.NumInput() != len(values) {
		release()
		return nil, changelog.Fatalf("the query has a ? for a parameter; only that of a watch has parameters, and names them as :column")
	}
	arguments := make([]driver.NamedValue, len(values))
	for i, value := range values {
		arguments[i].Ordinal = i + 1
		if n, ok := numberOf(value.Bound); ok {
			arguments[i].Value = n
		} else if !value.IsNull() {
			_, arguments[i].Value, _ = strings.Cut(value.Bound, ":")
		}
	}
	query := func(arguments []driver.NamedValue) (driver.Rows, error) {
		return prepared.(driver.StmtQueryContext).QueryContext(ctx, arguments)
	}
	rows, err := query(arguments)
	if slices.Contains(unsuitedErrors, codeOf(err)) {
		if err = dropUnsuited(query, arguments, 0, len(arguments)); err == nil {
			rows, err = query(arguments)
		}
	}
	if err != nil {
		release()
		return nil, explainLoss(err)
	}
	cursor, err := (&cursor{conn: c.conn, rows: rows, isPrepared: true, release: release}).start()
	return cursor, changelog.Fatal(err)
}

// dropUnsuited makes NULL, which matches nothing, of each argument from start up to end that the
// server refuses. Its error does not say which, so this tries ever smaller parts with NULL for the rest.
func dropUnsuited(query func([]driver.NamedValue) (driver.Rows, error), arguments []driver.NamedValue, start, end int) error {
	trial := slices.Clone(arguments)
	for i := range trial {
		if i < start || i >= end {
			trial[i].Value = nil
		}
	}
	rows, err := query(trial)
	switch {
	case err == nil:
		return rows.Close()
	case start == end || !slices.Contains(unsuitedErrors, codeOf(err)):
		return err
	case start+1 == end:
		arguments[start].Value = nil
		return nil
	}
	middle := (start + end) / 2
	if err := dropUnsuited(query, arguments, start, middle); err != nil {
		return err
	}
	return dropUnsuited(query, arguments, middle, end)
}
