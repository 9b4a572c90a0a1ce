// Package follow keeps an index up to date with a log of changes.
//
// The position in the log is committed in the same manifest as the changes up to
// it, so a follower that is killed at any moment resumes with nothing lost.
package changelog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Source is a change log that can be opened again and again.
type Source interface {
	// Name is the key of the log's position in a manifest. It is stable and holds
	// no secret.
	Name() string
	// For returns the same log, as it must be read for an index with a schema.
	For(*schema.Schema) (Source, error)
	// End returns the present position and keeps it available, so that a snapshot
	// taken afterwards leaves no gap.
	End(ctx context.Context) (string, error)
	// Open reads from a position on, or with none from the oldest change that the
	// source still has. The context lasts for as long as the Log is read.
	Open(ctx context.Context, position string) (Log, error)
}

// Log is an open change log.
type Log interface {
	// Next waits for the next entry. Its context ends only when reading does.
	Next(ctx context.Context) (Entry, error)
	// Acknowledge says that everything up to a position is durable in the index,
	// so the source may drop it. It is called while Next waits.
	Acknowledge(ctx context.Context, position string) error
	// Close is called once the other two have returned.
	Close() error
}

// Entry is a stretch of a log, such as a transaction.
type Entry struct {
	// Lines are JSON change lines, the caller's to keep. A heartbeat has none.
	Lines [][]byte
	// Position is where to resume after this entry. It is empty in the middle of
	// a transaction too large to hold.
	Position string
	// At is when the source committed the entry, if that is known.
	At time.Time
	// CaughtUp says that the source has nothing more just now. A Log says so
	// whenever it runs dry, even straight after opening, if need be in a heartbeat.
	CaughtUp bool

	// File and Line place the first of Lines, in a log that is a file.
	File string
	Line int
	// Behind is how many bytes of the log lie beyond the entry, if that is known.
	Behind int64
}

// ErrPositionLost is wrapped when the source has dropped a position that is
// still needed. It is never retried.
var ErrPositionLost = errors.New("the change log no longer reaches back to the index's position")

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
	return errors.Is(err, ErrPositionLost) || errors.As(err, new(fatal))
}

func Fatalf(format string, a ...any) error { return Fatal(fmt.Errorf(format, a...)) }

func Lostf(format string, a ...any) error {
	return fmt.Errorf("%w: %w", ErrPositionLost, fmt.Errorf(format, a...))
}
