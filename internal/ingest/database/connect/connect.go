// Package connect chooses the database that an address names, and opens its snapshot or
// its change log. No other package imports postgres, mysql or mongodb. Their tests against
// real servers are here too, since most of those are shared.
//
// The choices are switches and not one table of drivers, so that the linker can leave
// the log readers out of a program that only takes snapshots, as the Lambda builder does.
package connect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/mongodb"
	"github.com/tsute-search/tsute/internal/ingest/mysql"
	"github.com/tsute-search/tsute/internal/ingest/postgres"
)

// Snapshot connects to the database at a URL and takes a snapshot of it.
func Snapshot(ctx context.Context, location string, o database.Options) (*database.Session, error) {
	return database.NewSession(ctx, location, o, openSnapshot)
}

func openSnapshot(ctx context.Context, a database.Address, o database.Options) (database.Snapshot, error) {
	switch a.Protocol() {
	case database.Postgres:
		return postgres.OpenSnapshot(ctx, a)
	case database.MySQL:
		return mysql.OpenSnapshot(ctx, a)
	}
	return mongodb.OpenSnapshot(ctx, a, o)
}

// Queries returns the query that reads each of the tables whole, or "" for one that is left out.
func Queries(location string, t cdc.Tables) (docs, edges, blocks string) {
	a, _ := database.ParseAddress(location) // Snapshot reports a bad one
	switch a.Protocol() {
	case database.Postgres:
		return t.Queries(postgres.Quote)
	case database.MySQL:
		return t.Queries(mysql.Quote)
	}
	return t.Docs, t.Edges, t.Blocks
}

// Log returns the change log of the database at a URL. It does not yet connect.
func Log(location string, t cdc.Tables) (changelog.Source, error) {
	a, err := database.ParseAddress(location)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", database.Redact(location), err)
	}
	if t.Notice == nil {
		t.Notice = func(string) {}
	}
	return newSource(a, t)
}

func newSource(a database.Address, t cdc.Tables) (changelog.Source, error) {
	tables, err := t.List()
	if err != nil {
		return nil, err
	}
	var server cdc.Server
	switch a.Protocol() {
	case database.Postgres:
		server, err = postgres.NewLog(a, tables, t)
	case database.MySQL:
		server, err = mysql.NewLog(a, tables, t.Notice)
	default:
		server, err = mongodb.NewLog(a, tables)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a, err)
	}
	s := source{address: a, tables: t, server: server}
	if i := slices.IndexFunc(tables, func(table cdc.Table) bool { return table.Weight != "" }); i >= 0 && !t.Directed {
		s.twoRowEdges = &tables[i]
	}
	return s, nil
}

// source makes a changelog.Source of a database's log, and explains all its errors.
type source struct {
	address database.Address
	tables  cdc.Tables
	server  cdc.Server
	// twoRowEdges is the table of edges, if an edge's weight may come from either of two rows.
	twoRowEdges *cdc.Table
}

// Name includes the tables. A position says nothing of a table that was not followed,
// so each choice of tables is a log of its own. The same goes for a column of weights.
func (s source) Name() string {
	parts := []string{s.tables.Docs, s.tables.Edges, s.tables.Blocks, s.tables.EdgeWeight}
	return s.address.String() + "#" + strings.TrimRight(strings.Join(parts, ","), ",")
}

func (s source) For(index *schema.Schema) (changelog.Source, error) {
	return newSource(s.address, s.tables.WithSchema(index))
}

func (s source) End(ctx context.Context) (string, error) {
	position, err := s.server.End(ctx)
	return position, s.failure(ctx, err)
}

func (s source) Open(ctx context.Context, position string) (changelog.Log, error) {
	log, err := s.server.Open(ctx, position)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	if s.twoRowEdges != nil {
		return explainedLog{cdc.JoinOpposites(log, *s.twoRowEdges), s}, nil
	}
	return explainedLog{log, s}, nil
}

func (s source) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case changelog.IsFatal(err):
		return err
	}
	return s.address.ExplainRefusal(s.server.Explain(err))
}

type explainedLog struct {
	changelog.Log
	source source
}

func (l explainedLog) Next(ctx context.Context) (changelog.Entry, error) {
	entry, err := l.Log.Next(ctx)
	return entry, l.source.failure(ctx, err)
}
