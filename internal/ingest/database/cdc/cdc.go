// Package tail reads the change logs of PostgreSQL, MySQL, MariaDB and MongoDB
// as change lines. It gives committed transactions only, and writes every value
// as a snapshot of package database does.
package cdc

import (
	"context"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// silenceLimit is how long a server may say nothing before it is given up.
const SilenceLimit = 2 * time.Minute

// isRecent stands in for a server's word that it has nothing more, which one that
// is written to without a pause never gives.
func IsRecent(commit time.Time) bool { return time.Since(commit) < 2*time.Second }

// server is what differs between the kinds of database.
type Server interface {
	End(ctx context.Context) (string, error)
	Open(ctx context.Context, position string) (changelog.Log, error)
	// explain marks those of a driver's errors that reconnecting cannot mend.
	Explain(error) error
}

func ForeignPosition(position string) error {
	return changelog.Lostf("%q is no position in this kind of log", position)
}

// errWholesale is for what changes a table's rows without saying which.
func BulkChange(table, verb string) error {
	return changelog.Fatalf("%s was %s, and the log does not say which rows that changed; start again from a snapshot", table, verb)
}
