// Package tail reads the change logs of PostgreSQL, MySQL, MariaDB and MongoDB
// as change lines. It gives committed transactions only, and writes every value
// as a snapshot of package database does.
package tail

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/follow"
)

// silenceLimit is how long a server may say nothing before it is given up.
const silenceLimit = 2 * time.Minute

// isRecent stands in for a server's word that it has nothing more, which one that
// is written to without a pause never gives.
func isRecent(commit time.Time) bool { return time.Since(commit) < 2*time.Second }

// server is what differs between the kinds of database.
type server interface {
	end(ctx context.Context) (string, error)
	open(ctx context.Context, position string) (follow.Log, error)
	// explain marks those of a driver's errors that reconnecting cannot mend.
	explain(error) error
}

// Open returns the change log of the database at a URL. It does not yet connect.
func Open(location string, t Tables) (follow.Source, error) {
	a, err := database.ParseAddress(location)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", database.Redact(location), err)
	}
	tables, err := t.list()
	if err != nil {
		return nil, err
	}
	if t.Notice == nil {
		t.Notice = func(string) {}
	}
	// A position says nothing of a table that was not followed, so each choice of
	// tables is a log of its own.
	s := changeLog{location: location, tables: t, address: a, name: a.String() + "#" + strings.TrimRight(t.Docs+","+t.Edges+","+t.Blocks, ",")}
	switch a.Protocol() {
	case database.Postgres:
		s.server, err = newPostgres(a, tables, t)
	case database.MySQL:
		s.server, err = newMySQL(a, tables, t.Notice)
	default:
		s.server, err = newMongo(a, tables)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a, err)
	}
	return s, nil
}

type changeLog struct {
	location string
	tables   Tables
	address  database.Address
	name     string
	server   server
}

func (s changeLog) Name() string { return s.name }

func (s changeLog) For(index *schema.Schema) (follow.Source, error) {
	return Open(s.location, s.tables.withSchema(index))
}

func (s changeLog) End(ctx context.Context) (string, error) {
	position, err := s.server.end(ctx)
	return position, s.failure(ctx, err)
}

func (s changeLog) Open(ctx context.Context, position string) (follow.Log, error) {
	log, err := s.server.open(ctx, position)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	return explainedLog{log, s}, nil
}

func (s changeLog) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case follow.IsFatal(err):
		return err
	}
	return s.address.ExplainRefusal(s.server.explain(err))
}

type explainedLog struct {
	follow.Log
	source changeLog
}

func (l explainedLog) Next(ctx context.Context) (follow.Entry, error) {
	entry, err := l.Log.Next(ctx)
	return entry, l.source.failure(ctx, err)
}

func fatalf(format string, a ...any) error { return follow.Fatal(fmt.Errorf(format, a...)) }

func lostf(format string, a ...any) error {
	return fmt.Errorf("%w: %w", follow.ErrPositionLost, fmt.Errorf(format, a...))
}

func errForeignPosition(position string) error {
	return lostf("%q is no position in this kind of log", position)
}

// errWholesale is for what changes a table's rows without saying which.
func errWholesale(table, verb string) error {
	return fatalf("%s was %s, and the log does not say which rows that changed; start again from a snapshot", table, verb)
}
