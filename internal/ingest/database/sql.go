package database

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// dialect is what differs between the servers that speak SQL.
type dialect interface {
	prepare(ctx context.Context, sql string) error
	query(ctx context.Context, sql string) (sqlCursor, error)
	quoteName(name string) string
	// literal is safe for any bound, as one may have been read back from a file.
	literal(bound string) string
	close() error
}

type sqlCursor interface {
	cursor
	// bound returns the first value of the current row, which is not NULL.
	bound() string
	// startsWithTime reports whether the first column is a date or a timestamp.
	startsWithTime() bool
}

// A bound is one of these, and then the server's text for a value or the
// hexadecimal of its bytes.
const (
	textBound  = "text:"
	bytesBound = "hex:"
)

// sqlServer reads ranges by wrapping the user's query, which planners see through.
type sqlServer struct{ dialect }

func (s sqlServer) column(name string) string { return "q." + s.quoteName(name) }

func (s sqlServer) conditions(r Range) (all []string) {
	key := s.column(r.Key)
	switch {
	case r.From != "" && r.To != "":
		all = append(all, key+" >= "+s.literal(r.From), key+" < "+s.literal(r.To))
	case r.From != "":
		all = append(all, key+" >= "+s.literal(r.From))
	case r.To != "":
		all = append(all, "("+key+" < "+s.literal(r.To)+" OR "+key+" IS NULL)")
	}
	if r.Since.Field != "" {
		all = append(all, s.column(r.Since.Field)+r.Since.Time.UTC().Format(" >= TIMESTAMP '2006-01-02 15:04:05.999999'"))
	}
	return all
}

func selectFrom(what, query string, conditions []string) string {
	// The line break ends a comment at the end of the query.
	sql := "SELECT " + what + " FROM (" + strings.TrimRight(query, "; \t\r\n") + "\n) AS q"
	if len(conditions) > 0 {
		sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	return sql
}

func (s sqlServer) rows(ctx context.Context, query string, r Range) (cursor, error) {
	if conditions := s.conditions(r); len(conditions) > 0 {
		query = selectFrom("*", query, conditions)
	}
	return s.query(ctx, query)
}

// value runs a query of at most one value, and returns that as a bound.
func (s sqlServer) value(ctx context.Context, sql string) (bound string, isTime bool, err error) {
	c, err := s.query(ctx, sql)
	if err != nil {
		return "", false, err
	}
	defer c.close()
	for {
		if _, err := c.appendNext(nil); err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return bound, c.startsWithTime(), nil
		} else if err != nil {
			return "", false, err
		}
		bound = c.bound()
	}
}

func (s sqlServer) count(ctx context.Context, query string, r Range) (int64, error) {
	bound, _, err := s.value(ctx, selectFrom("COUNT(*)", query, s.conditions(r)))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimPrefix(bound, textBound), 10, 64)
}

func (s sqlServer) keyAfter(ctx context.Context, query string, r Range, skip int64) (string, error) {
	key := s.column(r.Key)
	above := key + " IS NOT NULL"
	if r.From != "" {
		above = key + " > " + s.literal(r.From)
	}
	sql := selectFrom(key, query, append(s.conditions(Range{Since: r.Since}), above))
	bound, _, err := s.value(ctx, fmt.Sprintf("%s ORDER BY %s LIMIT 1 OFFSET %d", sql, key, skip))
	return bound, err
}

func (s sqlServer) holdsTimes(ctx context.Context, query, field string) (bool, error) {
	_, isTime, err := s.value(ctx, selectFrom(s.column(field), query, nil)+" LIMIT 0")
	return isTime, err
}
