package webapp

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver pgx

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

type sqlDatabase struct {
	*sql.DB
	// placeholder stands for a statement's nth parameter.
	placeholder func(n int) string
}

func openPostgres(s *servers.Server) (database, error) {
	db, err := sql.Open("pgx", s.URLWithPassword())
	return sqlDatabase{db, func(n int) string { return fmt.Sprint("$", n) }}, err
}

func openMySQL(s *servers.Server) (database, error) {
	db, err := sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/%s?parseTime=true&interpolateParams=true", servers.User, servers.Password, s.Address(), servers.Database))
	return sqlDatabase{db, func(int) string { return "?" }}, err
}

func (d sqlDatabase) transact(ctx context.Context, work func(statements) error) error {
	tx, err := d.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails once there has been a commit
	if err := work(&sqlStatements{tx: tx, placeholder: d.placeholder}); err != nil {
		return err
	}
	return tx.Commit()
}

// isConflict goes by the standard classes of SQLSTATE for a broken constraint and for a deadlock.
func (sqlDatabase) isConflict(err error) bool {
	var state string
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		state = e.Code
	} else if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		state = string(e.SQLState[:])
	}
	return strings.HasPrefix(state, "23") || strings.HasPrefix(state, "40")
}

type sqlStatements struct {
	tx          *sql.Tx
	placeholder func(int) string
	// values are the parameters of the statement that is being written.
	values []any
}

func (s *sqlStatements) bind(value any) string {
	s.values = append(s.values, value)
	return s.placeholder(len(s.values))
}

func (s *sqlStatements) takeValues() []any {
	values := s.values
	s.values = nil
	return values
}

func (s *sqlStatements) equalities(row Row, separator string) string {
	var parts []string
	for _, column := range slices.Sorted(maps.Keys(row)) {
		parts = append(parts, column+" = "+s.bind(row[column]))
	}
	return strings.Join(parts, separator)
}

func (s *sqlStatements) where(condition Row) string {
	if len(condition) == 0 {
		return ""
	}
	return " WHERE " + s.equalities(condition, " AND ")
}

func (s *sqlStatements) exec(statement string) (int64, error) {
	result, err := s.tx.Exec(statement, s.takeValues()...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s *sqlStatements) find(table string, where Row) (found []Row, err error) {
	query := "SELECT * FROM " + table + s.where(where)
	rows, err := s.tx.Query(query, s.takeValues()...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		row, err := scanRow(rows)
		if err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

func scanRow(rows *sql.Rows) (Row, error) {
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	err = rows.Scan(targets...)
	row := Row{}
	for i, value := range values {
		if text, ok := value.([]byte); ok {
			value = string(text)
		}
		row[columns[i]] = value
	}
	return row, err
}

func (s *sqlStatements) insert(table string, rows []Row) error {
	columns := slices.Sorted(maps.Keys(rows[0]))
	var tuples []string
	for _, row := range rows {
		var placeholders []string
		for _, column := range columns {
			placeholders = append(placeholders, s.bind(row[column]))
		}
		tuples = append(tuples, "("+strings.Join(placeholders, ", ")+")")
	}
	_, err := s.exec("INSERT INTO " + table + " (" + strings.Join(columns, ", ") + ") VALUES " + strings.Join(tuples, ", "))
	return err
}

func (s *sqlStatements) update(table string, where, set Row) (int64, error) {
	return s.exec("UPDATE " + table + " SET " + s.equalities(set, ", ") + s.where(where))
}

func (s *sqlStatements) delete(table string, where Row) (int64, error) {
	return s.exec("DELETE FROM " + table + s.where(where))
}
