// Package database holds what the snapshots of all databases share: addresses, and the
// Session, which reads a query's rows as JSON objects and can split them into ranges.
//
// Packages postgres, mysql and mongodb each implement a Snapshot for a Session, and a
// change log. Package connect chooses among them. What the change logs share is in package
// cdc, and both write values with package rowjson, so a row looks the same either way.
package database

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// ConnectTimeout applies where the URL sets none.
	ConnectTimeout = 10 * time.Second
	// CloseTimeout bounds the wait for closing a connection, since the server may be gone.
	CloseTimeout = time.Second
)

// Options adjust a read.
type Options struct {
	// Query is SQL or, for MongoDB, a collection and optionally a filter or a pipeline in extended JSON.
	// A Session does not read this field: its caller passes the query to each method.
	Query string
	// RowsPerSecond limits all of a session's reads together. Zero is no limit.
	RowsPerSecond float64
	// Notice is told if the server cannot give a snapshot. It may be nil.
	Notice func(string)
}

// Snapshot is what a Session needs from one kind of database.
type Snapshot interface {
	// Prepare finds the faults of a query that show without running it.
	Prepare(ctx context.Context, query string) error
	// PrepareUnfiltered fails if row-level security would keep rows from a query.
	PrepareUnfiltered(ctx context.Context, query string) error
	Rows(ctx context.Context, query string, r Range) (Cursor, error)
	Count(ctx context.Context, query string, r Range) (int64, error)
	// KeyAfter passes over skip of the keys above r.From, in order, and returns
	// the next as a bound, or "" if there is none.
	KeyAfter(ctx context.Context, query string, r Range, skip int64) (string, error)
	// HoldsTimes reports whether a field has the database's own type for dates or timestamps.
	HoldsTimes(ctx context.Context, query, field string) (bool, error)
	Close() error
}

// Cursor is a result that is being read.
type Cursor interface {
	// AppendNext appends the next row. It returns io.EOF itself, unwrapped,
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
	// counts remembers the result of Count for each selection, so that Split need not count again.
	counts sync.Map
}

// NewSession takes a snapshot, by calling open with the address of a location.
func NewSession(ctx context.Context, location string, o Options, open func(context.Context, Address, Options) (Snapshot, error)) (*Session, error) {
	s := &Session{name: Redact(location), limiter: NewLimiter(o.RowsPerSecond)}
	if o.RowsPerSecond < 0 || math.IsNaN(o.RowsPerSecond) {
		return nil, fmt.Errorf("%v is not a number of rows per second", o.RowsPerSecond)
	}
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	a, err := ParseAddress(location)
	if err == nil {
		a, err = a.WithPasswordFile()
	}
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

// failure adds the name of the database to an error. It returns nil for nil.
func (s *Session) failure(ctx context.Context, err error) error { return flatten(ctx, s.name, err) }

// flatten puts an error on one line. It does not wrap, so that a driver's io.EOF
// from a broken connection can never pass for the end of the rows.
func flatten(ctx context.Context, prefix string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return errors.New(prefix + ": " + strings.Join(strings.Fields(err.Error()), " "))
}

// Check finds what faults it can in a query without reading its rows.
// Call it first, since to the other methods such a fault may look like an empty result.
func (s *Session) Check(ctx context.Context, query string, since Since) error {
	return s.failure(ctx, s.check(ctx, query, since))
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
	return s.failure(ctx, s.server.PrepareUnfiltered(ctx, query))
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
