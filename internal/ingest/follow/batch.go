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
	// from is the position before the batch, and to the one after its last complete transaction.
	from, to string
	// complete and completeBytes measure the steps that lie before to.
	complete, completeBytes int
	// partial is set while the last transaction is unfinished.
	partial bool
	// bulk is that of the last entry.
	bulk bool
	// at is when the source committed the last entry that had changes.
	at time.Time
	// caughtUp and behind are as of the last entry, which came at heard.
	heard    time.Time
	caughtUp bool
	behind   int64
}

func (b *batch) empty() bool { return len(b.steps) == 0 }

// canCommit reports whether the batch has a complete transaction, or at least a new position.
func (b *batch) canCommit() bool { return b.complete > 0 || b.to != b.from }

func (b *batch) add(e changelog.Entry, steps []step) {
	if b.empty() {
		b.began = time.Now()
	}
	b.steps = append(b.steps, steps...)
	for i := range steps {
		b.bytes += steps[i].size()
	}
	if len(e.Changes)+len(e.Lines) > 0 {
		b.at = e.At
		b.partial = true
	}
	if e.Position != "" {
		b.to = e.Position
		b.partial = false
		b.complete = len(b.steps)
		b.completeBytes = b.bytes
	}
	b.caughtUp = e.CaughtUp && !b.partial
	b.behind = e.Behind
	b.bulk = e.Bulk
	b.heard = time.Now()
}

// cut leaves b with its complete transactions, and returns the next batch, which starts
// with the rest. A batch that is full of one unfinished transaction keeps it all, to be
// committed without moving the position.
func (b *batch) cut() *batch {
	rest := &batch{from: b.to, to: b.to, partial: b.partial, bulk: b.bulk, caughtUp: b.caughtUp, behind: b.behind, heard: b.heard}
	if !b.canCommit() {
		return rest
	}
	rest.began = b.began
	rest.at = b.at
	rest.steps = slices.Clone(b.steps[b.complete:])
	b.steps = b.steps[:b.complete]
	rest.bytes = b.bytes - b.completeBytes
	return rest
}

func (b *batch) reportProgress(status *Status) {
	status.CaughtUp = b.caughtUp
	status.Behind = b.behind
}
