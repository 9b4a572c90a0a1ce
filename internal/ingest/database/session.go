// Package database reads PostgreSQL, MySQL, MariaDB and MongoDB in one
// read-only snapshot, and streams their rows as JSON objects.
//
// It judges no value. One that JSON or RFC 3339 has no form for, such as NaN or
// a zero date, is passed on as a string, for the schema to reject with its row.
//
// Its addresses, settings and encoders also serve the readers of change logs, so
// that a row looks the same whichever way it comes.
package database

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	ConnectTimeout = 10 * time.Second
	// CloseTimeout bounds the farewell to a server that may be gone.
	CloseTimeout = time.Second
)

// Options adjust a read.
type Options struct {
	// Query is what the holder of these options passes to a Session: SQL, or
	// for MongoDB a collection, optionally followed by a filter in extended JSON.
	Query string
	// RowsPerSecond limits all of a session's reads together. Zero is no limit.
	RowsPerSecond float64
	// Notice is told if the server cannot give a snapshot. It may be nil.
	Notice func(string)
}

// server is a snapshot of one kind of database.
type Snapshot interface {
	// prepare finds the faults of a query that show without running it.
	Prepare(ctx context.Context, query string) error
	Rows(ctx context.Context, query string, r Range) (Cursor, error)
	Count(ctx context.Context, query string, r Range) (int64, error)
	// keyAfter passes over skip of the keys above r.From, in order, and returns
	// the next as a bound, or "" if there is none.
	KeyAfter(ctx context.Context, query string, r Range, skip int64) (string, error)
	HoldsTimes(ctx context.Context, query, field string) (bool, error)
	Close() error
}

// cursor is a result that is being read.
type Cursor interface {
	// appendNext appends the next row. It returns io.EOF itself, unwrapped,
	// only when the server has said that the result is complete.
	AppendNext(dst []byte) ([]byte, error)
	Close()
}

// Session is one snapshot of a database. Its methods may be called in parallel.
// MySQL cannot share a snapshot between connections, so there each call waits
// until the Rows before it have ended.
type Session struct {
	name, protocol string
	server         Snapshot
	limiter        *rate.Limiter // nil for none
	// counts spares Split a scan that its caller has already paid for.
	counts sync.Map
}

// NewSession takes a snapshot, by calling open with the address of a location.
func NewSession(ctx context.Context, location string, o Options, open func(context.Context, Address, Options) (Snapshot, error)) (*Session, error) {
	s := &Session{name: Redact(location), limiter: NewLimiter(o.RowsPerSecond)}
	if !(o.RowsPerSecond >= 0) {
		return nil, fmt.Errorf("%v is not a number of rows per second", o.RowsPerSecond)
	}
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	a, err := ParseAddress(location)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	s.protocol = a.Protocol()
	if s.server, err = open(ctx, a, o); err != nil {
		return nil, s.failure(ctx, a.ExplainRefusal(err))
	}
	return s, nil
}

// Close ends the snapshot. Close its Rows first.
func (s *Session) Close() error { return s.server.Close() }

// failure names the database.
func (s *Session) failure(ctx context.Context, err error) error { return flatten(ctx, s.name, err) }

// flatten puts an error on one line. It does not wrap, so that a driver's io.EOF
// from a broken connection can never pass for the end of the rows.
func flatten(ctx context.Context, prefix string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.New(prefix + ": " + strings.Join(strings.Fields(err.Error()), " "))
}

// Check finds what faults it can in a query without reading its rows.
// It comes first, as the other methods may take such a fault for a lack of rows.
func (s *Session) Check(ctx context.Context, query string, since Since) error {
	if err := s.check(ctx, query, since); err != nil {
		return s.failure(ctx, err)
	}
	return nil
}

func (s *Session) check(ctx context.Context, query string, since Since) error {
	if strings.TrimSpace(query) == "" {
		return errors.New("a query is needed: a SELECT, or for MongoDB the name of a collection")
	}
	if err := s.server.Prepare(ctx, query); err != nil || since.Field == "" {
		return err
	}
	// MySQL and MongoDB would compare anything with a time, and match nothing.
	ok, err := s.server.HoldsTimes(ctx, query, since.Field)
	if err == nil && !ok {
		return fmt.Errorf("%q does not hold the database's own dates or timestamps", since.Field)
	}
	return err
}

// CheckUnfiltered fails if row-level security would keep rows from a query. Only
// PostgreSQL has that.
func (s *Session) CheckUnfiltered(ctx context.Context, query string) error {
	sql, _ := s.server.(SQL)
	p, ok := sql.Dialect.(RowSecurity)
	if !ok {
		return nil
	}
	if err := p.PrepareUnfiltered(ctx, query); err != nil {
		return s.failure(ctx, err)
	}
	return nil
}

// Count returns the number of rows that Rows gives.
func (s *Session) Count(ctx context.Context, query string, r Range) (int64, error) {
	n, err := s.server.Count(ctx, query, r)
	if err != nil {
		return 0, s.failure(ctx, err)
	}
	s.counts.Store(selection{query, r}, n)
	return n, nil
}

type selection struct {
	query string
	Range
}
