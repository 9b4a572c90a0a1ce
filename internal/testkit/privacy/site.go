package privacy

import (
	"errors"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// ErrInterrupted is the error of a build that a kill or a fault ended after it had
// called meanwhile, and before it had published. Any other work is tried again.
var ErrInterrupted = errors.New("interrupted")

// Site is a store with tsute's commands and a server. A method returns once searches
// see what it did. Any error but ErrInterrupted is tsute's refusal.
//
// Unless meanwhile is nil, a method may call it once, after its work has begun and
// before that is published.
type Site interface {
	// WithClock runs a part of a test in which commands have a clock that is ahead by so much.
	WithClock(t *testing.T, ahead time.Duration, part func(*testing.T))
	// Now is the true time.
	Now() time.Time

	Build(b Build, meanwhile func()) error
	// Rollback returns to a generation or, for 0, to the one that the last build replaced.
	Rollback(index string, to uint64, meanwhile func()) error
	SetAlias(shares []Share) error
	Apply(name, lines string) error
	// Follow reads a log to its end.
	Follow(index, log string) error
	Export(index, dir string) error
	// Compact is a full compaction.
	Compact(index string) error
	Collect(index string, expireCursors bool) error
	// Tidy does the compaction and the collection that are due, and may first let a day pass.
	Tidy(index string) error

	// Search gives the values of its answer the types that they have in a corpus.
	Search(name string, r search.Request, c *plainscan.Corpus) (*search.Result, error)
	// Path does likewise.
	Path(name string, r search.PathRequest, c *plainscan.Corpus) (*search.Path, error)
}

// Build is a build or, if it has no input, a rebuild.
type Build struct {
	Index string
	// These are paths.
	Schema, Docs, Edges, Blocks string
	// EdgeWeight is the column of Edges that has the weights, if one is to be named.
	EdgeWeight string
	// Shards is 0 to keep as many as there are.
	Shards int
	AsJob  bool
}

// IsRebuild reports whether b has no input.
func (b Build) IsRebuild() bool { return b.Docs == "" && b.Edges == "" && b.Blocks == "" }

// Share is an index's part of the alias's viewers.
type Share struct {
	Index   string
	Percent int
}
