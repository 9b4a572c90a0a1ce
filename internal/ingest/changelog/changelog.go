// Package changelog says what a log of changes must offer to be followed. A file
// (follow/logfile) and each database (postgres, mysql, mongodb) implement it, and package
// follow applies it to an index.
//
// A position is a string that only its own log understands. Reading from a position
// gives every change after it. It may also give some from before it, which is harmless,
// since a change states the new state of its subject and replaying in order ends the same.
package changelog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// Source is a change log that can be opened again and again.
type Source interface {
	// Name is the key under which a manifest stores the log's position. It stays the
	// same from run to run, and holds no secret.
	Name() string
	// For returns the same log, set up for an index with the given schema. A database
	// needs the schema to know which columns it must watch.
	For(*schema.Schema) (Source, error)
	// End returns the present position and keeps it available, so that a snapshot
	// taken afterwards leaves no gap.
	End(ctx context.Context) (string, error)
	// Open starts reading after a position. Given "", it starts at the oldest change that
	// the source still has. The context must last for as long as the Log is read.
	Open(ctx context.Context, position string) (Log, error)
}

// Log is an open change log.
type Log interface {
	// Next waits for the next entry. Once its context has ended, the log can only be closed.
	Next(ctx context.Context) (Entry, error)
	// Acknowledge says that everything up to a position is durable in the index,
	// so the source may drop it. It may be called while another goroutine waits in Next.
	Acknowledge(ctx context.Context, position string) error
	// Close must not be called while Next or Acknowledge runs.
	Close() error
}

// Entry is a stretch of a log, such as a transaction.
type Entry struct {
	// Changes are those that no line can ask for, such as a shardfmt.Remove. They are
	// applied before Lines.
	Changes []shardfmt.Change
	// Lines are JSON change lines, which the caller may keep. An entry with neither these nor
	// Changes is a heartbeat, which only moves the position or reports CaughtUp.
	Lines [][]byte
	// Position is where to resume after this entry. It is empty where reading could
	// not resume, as in the middle of a transaction too large to hold in memory.
	Position string
	// Bulk says that the entry need not become searchable along with the rest of its transaction.
	// It has documents that one row has touched, of which there may be millions.
	Bulk bool
	// At is when the source committed the entry, if that is known.
	At time.Time
	// CaughtUp says that the source has nothing more just now. A Log says so
	// whenever it runs dry, even straight after opening, if need be in a heartbeat. It
	// says so again every HeartbeatPeriod or sooner, so that a quiet log differs from a stuck one.
	CaughtUp bool

	// File and Line say where the first of Lines is, if the log is a file.
	File string
	Line int
	// Behind is how many bytes of the log lie beyond the entry, if that is known.
	Behind int64
}

// HeartbeatPeriod is the longest that an idle log is silent.
const HeartbeatPeriod = time.Second

// ErrPositionLost is wrapped when the source has dropped a position that is
// still needed. It is never retried.
var ErrPositionLost = errors.New("the change log no longer reaches back to the index's position")

// ErrUnlogged is wrapped when rows have changed and the log cannot tell which. Only a new
// snapshot mends that.
var ErrUnlogged = errors.New("the log does not say which rows that changed")

// Fatal marks an error that reconnecting cannot mend. Any other is retried.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatal{err}
}

type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// IsFatal reports whether an error ends following.
func IsFatal(err error) bool {
	return errors.Is(err, ErrPositionLost) || errors.Is(err, ErrUnlogged) || errors.As(err, new(fatal))
}

// Fatalf formats an error that reconnecting cannot mend.
func Fatalf(format string, a ...any) error { return Fatal(fmt.Errorf(format, a...)) }

// Lostf formats the reason for an ErrPositionLost.
func Lostf(format string, a ...any) error {
	return fmt.Errorf("%w: %w", ErrPositionLost, fmt.Errorf(format, a...))
}

// Unloggedf formats what caused an ErrUnlogged, such as "members was truncated".
func Unloggedf(format string, a ...any) error {
	return fmt.Errorf("%w, and %w", fmt.Errorf(format, a...), ErrUnlogged)
}
