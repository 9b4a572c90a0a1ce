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
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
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

// Queries returns the queries that read all of a source, or "" for a part that is left out.
func Queries(location string, s sourcefile.Source) (docs, edges, blocks string) {
	a, _ := database.ParseAddress(location) // Snapshot reports a bad one
	return cdc.Queries(a.Protocol(), s)
}

func newServer(a database.Address, plan cdc.Plan) (cdc.Server, error) {
	switch a.Protocol() {
	case database.Postgres:
		return postgres.NewLog(a, plan)
	case database.MySQL:
		return mysql.NewLog(a, plan)
	}
	return mongodb.NewLog(a, plan)
}
