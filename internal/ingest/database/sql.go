package database

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Dialect is what differs between the servers that speak SQL.
type Dialect interface {
	// Prepare and PrepareUnfiltered are as in Snapshot.
	Prepare(ctx context.Context, sql string) error
	PrepareUnfiltered(ctx context.Context, sql string) error
	Query(ctx context.Context, sql string) (SQLCursor, error)
	QuoteName(name string) string
	// Literal returns a bound as SQL. It must escape anything, since an export that is
	// resumed reads its bounds from a file.
	Literal(bound string) string
	Close() error
}

// SQLCursor is a Cursor that also tells of its first column.
type SQLCursor interface {
	Cursor
	// Columns returns the names of the columns.
	Columns() []string
	// Bound returns the first value of the current row, which is not NULL.
	Bound() string
	// StartsWithTime reports whether the first column is a date or a timestamp.
	StartsWithTime() bool
}

// A bound of a Range begins with one of these prefixes. TextBound is followed by the
// server's text for a value, and BytesBound by the hexadecimal of its bytes.
const (
	TextBound  = "text:"
	BytesBound = "hex:"
)

// SQL makes a Snapshot of a Dialect. It reads a range by wrapping the user's query in
// another with a WHERE clause, which query planners push down into it.
type SQL struct{ Dialect }

func (s SQL) column(name string) string { return "q." + s.QuoteName(name) }

func (s SQL) conditions(r Range) (all []string) {
	key := s.column(r.Key)
	switch {
	case r.From != "" && r.To != "":
		all = append(all, key+" >= "+s.Literal(r.From), key+" < "+s.Literal(r.To))
	case r.From != "":
		all = append(all, key+" >= "+s.Literal(r.From))
	case r.To != "":
		all = append(all, "("+key+" < "+s.Literal(r.To)+" OR "+key+" IS NULL)")
	}
	if r.Since.Field != "" {
		all = append(all, s.column(r.Since.Field)+r.Since.Time.UTC().Format(" >= TIMESTAMP '2006-01-02 15:04:05.999999'"))
	}
	return all
}

// endPattern matches the semicolon that ends a query, and any comments after it. A comment with a
// quote is left alone, since that may be the end of a string.
var endPattern = regexp.MustCompile(`;(?:[;\s]|--[^'"\n]*|/\*[^'"]*?\*/)*$`)

// Subquery returns a user's query as a table named q, to follow FROM.
func Subquery(query string) string {
	// The line break ends a comment at the end of the query.
	return "(" + endPattern.ReplaceAllString(query, "") + "\n) AS q"
}

func selectFrom(what, query string, conditions []string) string {
	sql := "SELECT " + what + " FROM " + Subquery(query)
	if len(conditions) > 0 {
		sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	return sql
}

// Rows implements Snapshot.
func (s SQL) Rows(ctx context.Context, query string, r Range) (Cursor, error) {
	if conditions := s.conditions(r); len(conditions) > 0 {
		query = selectFrom("*", query, conditions)
	}
	return s.Query(ctx, query)
}

// value runs a query of at most one value, and returns that as a bound.
func (s SQL) value(ctx context.Context, sql string) (bound string, isTime bool, err error) {
	c, err := s.Query(ctx, sql)
	if err != nil {
		return "", false, err
	}
	defer c.Close()
	for {
		_, err := c.AppendNext(nil)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return bound, c.StartsWithTime(), nil
		} else if err != nil {
			return "", false, err
		}
		bound = c.Bound()
	}
}

// Count implements Snapshot.
func (s SQL) Count(ctx context.Context, query string, r Range) (int64, error) {
	bound, _, err := s.value(ctx, selectFrom("COUNT(*)", query, s.conditions(r)))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimPrefix(bound, TextBound), 10, 64)
}

// KeyAfter implements Snapshot.
func (s SQL) KeyAfter(ctx context.Context, query string, r Range, skip int64) (string, error) {
	key := s.column(r.Key)
	above := key + " IS NOT NULL"
	if r.From != "" {
		above = key + " > " + s.Literal(r.From)
	}
	sql := selectFrom(key, query, append(s.conditions(Range{Since: r.Since}), above))
	bound, _, err := s.value(ctx, fmt.Sprintf("%s ORDER BY %s LIMIT 1 OFFSET %d", sql, key, skip))
	return bound, err
}

// HoldsTimes implements Snapshot.
func (s SQL) HoldsTimes(ctx context.Context, query, field string) (bool, error) {
	_, isTime, err := s.value(ctx, selectFrom(s.column(field), query, nil)+" LIMIT 0")
	return isTime, err
}
