// Package cdc holds what the change logs of all databases share (change data capture): the
// choice of tables, where their columns lie, and the turning of a transaction's rows into
// change lines.
//
// Every log keeps two promises. It gives only what has been committed, in the order of the
// commits. And it stops with a fatal error, rather than go on, wherever the database has
// changed rows or the meaning of a column without logging it, if that could leave someone
// in search who should be hidden. The columns that this concerns are called guarded: the
// keys, and whatever the visibility rule or the retention reads.
package cdc

import (
	"context"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// SilenceLimit is how long a server may say nothing before its connection counts as lost.
const SilenceLimit = 2 * time.Minute

// IsRecent reports whether a commit is new enough for its reader to count as caught up.
// A server that is written to without a pause never says that it has nothing more.
func IsRecent(commit time.Time) bool { return time.Since(commit) < 2*time.Second }

// Server is the change log of one kind of database. End and Open are as in changelog.Source.
type Server interface {
	End(ctx context.Context) (string, error)
	Open(ctx context.Context, position string) (Log, error)
	// Explain rewrites a driver's error for the user, and marks it as fatal if reconnecting
	// cannot mend it.
	Explain(error) error
}

// Log is a Server's open log.
type Log interface {
	changelog.Log
	// FindEdges returns the rows with some ends that a table of weighted edges has at present. It
	// may return others too. It must not be called while Next runs.
	FindEdges(ctx context.Context, t Table, wanted []Ends) ([]FoundEdge, error)
}

// ForeignPositionError reports a position that another kind of log must have written.
func ForeignPositionError(position string) error {
	return changelog.Lostf("%q is no position in this kind of log", position)
}

// UnloggedChangeError reports something that changed rows without logging which. The verb
// completes "the table was".
func UnloggedChangeError(table, verb string) error {
	return changelog.Fatalf("%s was %s, and the log does not say which rows that changed; start again from a snapshot", table, verb)
}

// ColumnChangedError reports that a guarded column may hold other values than were logged.
func ColumnChangedError(t Table, column string) error {
	return UnloggedChangeError(t.Name+"."+column+", which decides who is shown,", "added, replaced or redefined")
}

// FirstColumnsError reports that the columns of a positional table have moved.
func FirstColumnsError(t Table) error {
	return changelog.Fatalf("the first two columns of %s may no longer be the ends of an edge; name those with the option EdgeColumns", t.Name)
}
