// Package cdc says what a database must offer to be followed (change data capture), and holds
// what the SQL databases share of that.
//
// A database offers two things. Its Log says which rows have changed, by their keys alone. A View
// reads the present state of whatever those keys touch. Package requery joins the two.
//
// A log may report too much, such as a row that was rolled back, since that only costs a query. It
// must never report too little. Where rows have changed and it cannot tell which, as after a
// TRUNCATE, it fails with changelog.ErrUnlogged.
package cdc

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// SilenceLimit is how long a server may say nothing before its connection counts as lost.
const SilenceLimit = 2 * time.Minute

// Server is one kind of database, set up for a Plan. End and Open are as in changelog.Source.
// Both refuse a plan that cannot be followed.
type Server interface {
	End(ctx context.Context) (string, error)
	Open(ctx context.Context, position string) (Log, error)
	// Explain rewrites a driver's error for the user, and marks it as fatal if reconnecting
	// cannot mend it. It wraps a refusal of the user or the password in a LoginError instead.
	Explain(error) error
}

// LoginError is a refusal to let the user in. It ends a first attempt, but a follower that has
// been let in before waits, since its password may be in the middle of being rotated.
type LoginError struct{ Err error }

func (e LoginError) Error() string { return e.Err.Error() }

// Log is a Server's open log.
type Log interface {
	// Next waits for the next transaction, in the order of the commits. Once its context has
	// ended, the log can only be closed.
	Next(ctx context.Context) (Transaction, error)
	// View returns a view that sees the transactions with some Commits. A commit can reach the log
	// before other connections see it, so this may have to wait. Next may be running meanwhile,
	// or may have failed. One view is open at a time.
	View(ctx context.Context, commits []any) (View, error)
	// Acknowledge is as in changelog.Log.
	Acknowledge(ctx context.Context, position string) error
	// Close must not be called while another method runs.
	Close() error
}

// MaxRows is the number of rows at which a log passes a transaction on in parts.
const MaxRows = 10_000

// Transaction is a committed transaction, or a part of one. Without any rows it is a heartbeat.
type Transaction struct {
	Rows []Row
	// Cascades each have a watch of edges or blocks, and one id. Any rows with that id at either
	// end may have changed without being logged, as by a foreign key in MySQL.
	Cascades []Row
	// Commit is what Log.View needs to wait for this transaction.
	Commit any
	// Position is where to resume afterwards. Of several parts only the last has one.
	Position string
	// Offset grows along the log. Every transaction that ends at or before it has now been given.
	Offset uint64
	// At is the time of the commit, if that is known.
	At time.Time
	// CaughtUp is set in the heartbeat with which a log says that it has nothing more just now,
	// even straight after opening. It may also be set in any transaction that has reached the
	// end which the log had when it was opened, and is recent.
	CaughtUp bool
}

// IsRecent reports whether a commit is new enough for its reader to count as caught up.
// A server that is written to without a pause never says that it has nothing more.
func IsRecent(commit time.Time) bool { return time.Since(commit) < 2*time.Second }

// Row is a changed row as one watch sees it. An update gives a Row for the version before and
// another for the version after, and both may be the same.
type Row struct {
	// Watch is an index into Plan.Watches, and Values are those of that watch's Columns.
	Watch  int
	Values []Value
}

// Value is a value from a row. The zero Value is NULL.
type Value struct {
	// Text is the value as an id, exactly as a build would read it.
	Text string
	// Bound is the value in a form from which the database's own package can bind it as a
	// parameter, such as that of a bound of a database.Range. It is never empty.
	Bound string
}

// NewValue takes a value as the JSON that a snapshot has for it, and as a bound.
func NewValue(encoded []byte, bound string) Value { return Value{TextOf(encoded), bound} }

// TextOf returns the id that a build reads from some JSON. It is empty for null.
func TextOf(encoded []byte) string {
	var text string
	if json.Unmarshal(encoded, &text) == nil {
		return text
	}
	return string(encoded)
}

// IsNull reports whether there is no value.
func (v Value) IsNull() bool { return v.Bound == "" }

// View is the database at one moment. Its methods bind every Value as a parameter. A value that
// does not suit the type of what it is compared with matches nothing, and is no error. They are
// given at most a thousand values or rows at a time.
type View interface {
	// Offset is a Transaction.Offset at or after every transaction that the view sees. The log
	// must reach it promptly even if nothing more is written.
	Offset() uint64
	// Sees reports whether the view is sure to see the transaction with some Commit.
	Sees(commit any) bool
	// Touched gives the ids that a watch's Query finds for some rows, perhaps more than once.
	Touched(ctx context.Context, w Watch, rows [][]Value, use func(id Value)) error
	// Documents gives the documents with some ids, as the JSON that a snapshot has for them.
	// An object lasts until use returns.
	Documents(ctx context.Context, ids []Value, use func(id string, object []byte)) error
	// Pairs gives the rows of Edges or Blocks that meet the source's condition and have some
	// ends. An end that is NULL stands for any, which only Transaction.Cascades call for.
	Pairs(ctx context.Context, part Part, wanted [][2]Value, use func(Pair)) error
	Close()
}

// Pair is a row of edges or blocks.
type Pair struct {
	// Ends are as in Value.Text.
	Ends [2]string
	// Weight is JSON, or empty if the source has no weights.
	Weight string
}

// ForeignPositionError reports a position that another kind of log must have written.
func ForeignPositionError(position string) error {
	return changelog.Lostf("%q is no position in this kind of log", position)
}

// UnloggedChangeError reports something that changed rows without logging which. The verb
// completes "the table was".
func UnloggedChangeError(table, verb string) error {
	return changelog.Unloggedf("%s was %s", table, verb)
}

// UnwatchedError reports a table that the query of the documents reads, and that no watch covers.
func UnwatchedError(table string) error {
	return changelog.Fatalf("the query of the documents reads %s, so the index would miss its changes; "+
		"add it under watch, with the column or the query that gives the ids of the documents which its row touches", table)
}

// ForeignConditionError reports a condition on edges or blocks that reads another table.
func ForeignConditionError(pairs, other string) error {
	return changelog.Fatalf("the condition on %s reads %s, so the index would miss its changes; a condition may use only the row's own columns", pairs, other)
}
