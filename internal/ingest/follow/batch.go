package follow

import (
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// batch gathers entries for one commit.
type batch struct {
	steps []step
	bytes int
	// began is when the first step arrived.
	began time.Time
	// from is the position before the batch, and to the one after its last whole
	// transaction, up to which it has so many steps and bytes.
	from, to          string
	whole, wholeBytes int
	// partial is set while the last transaction is unfinished.
	partial bool
	// at is that of the last entry with lines; the others are of the last entry.
	at       time.Time
	caughtUp bool
	behind   int64
}

// next returns the batch that comes after b.
func (b *batch) next() *batch {
	return &batch{from: b.to, to: b.to, partial: b.partial, caughtUp: b.caughtUp, behind: b.behind}
}

func (b *batch) empty() bool { return len(b.steps) == 0 }

// moves reports whether the batch has a whole transaction, or at least a new position.
func (b *batch) moves() bool { return b.whole > 0 || b.to != b.from }

func (b *batch) add(e changelog.Entry, steps []step) {
	if b.empty() {
		b.began = time.Now()
	}
	b.steps = append(b.steps, steps...)
	for i := range steps {
		b.bytes += steps[i].size()
	}
	if len(e.Lines) > 0 {
		b.at, b.partial = e.At, true
	}
	if e.Position != "" {
		b.to, b.partial = e.Position, false
		b.whole, b.wholeBytes = len(b.steps), b.bytes
	}
	b.caughtUp, b.behind = e.CaughtUp && !b.partial, e.Behind
}

// cut leaves b with its whole transactions, and returns a batch with the rest.
// If it has none, it keeps the part of one that it has.
func (b *batch) cut() *batch {
	rest := b.next()
	if !b.moves() {
		return rest
	}
	rest.began, rest.at = b.began, b.at
	rest.steps = slices.Clone(b.steps[b.whole:])
	b.steps = b.steps[:b.whole]
	rest.bytes = b.bytes - b.wholeBytes
	return rest
}
