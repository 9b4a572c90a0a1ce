// Package connect chooses the database that an address names, and opens its snapshot or
// its change log. No other package imports postgres, mysql or mongodb. Their tests against
// real servers are here too, since most of those are shared.
//
// The choices are switches and not one table of drivers, so that the linker can leave
// the log readers out of a program that only takes snapshots, as the Lambda builder does.
package connect

import (
	"context"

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

func newLog(a database.Address, tables []cdc.Table, t cdc.Tables) (cdc.Server, error) {
	switch a.Protocol() {
	case database.Postgres:
		return postgres.NewLog(a, tables, t)
	case database.MySQL:
		return mysql.NewLog(a, tables, t.Notice)
	}
	return mongodb.NewLog(a, tables)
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
