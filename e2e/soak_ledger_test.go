//go:build e2e && linux

package e2e

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// writers each change only their own people, so that batches of different writers
// commute. A generation is then described by how many batches of each it has.
const writers = 3

type version [writers]int

// batch is what is known of where some changes landed.
type batch struct {
	changes []plainscan.Change
	// absent is the newest generation known to lack it, and present the oldest
	// known to have it. Any between may have all of it or nothing. A batch that
	// changes nothing can be both absent from a generation and present in it.
	absent, present uint64
	acknowledged    time.Time
	// last is the generation of its last try, once that is acknowledged.
	last uint64
}

// ledger is the model of the index.
type ledger struct {
	mu      sync.Mutex
	batches [writers][]*batch
	newest  uint64 // of the generations seen
	first   *state
	recent  []*state
}

// state is the content of the index at a version.
type state struct {
	version
	corpus  *plainscan.Corpus
	scanner func() *plainscan.Scanner
}

func newState(v version, c *plainscan.Corpus) *state {
	return &state{v, c, sync.OnceValue(func() *plainscan.Scanner { return plainscan.New(c) })}
}

func newLedger(c *plainscan.Corpus) *ledger { return &ledger{first: newState(version{}, c)} }

// begin records a writer's next batch, before it is sent.
func (l *ledger) begin(writer int, changes []plainscan.Change) *batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := &batch{changes: changes, absent: l.newest, present: math.MaxUint64, last: math.MaxUint64}
	l.batches[writer] = append(l.batches[writer], b)
	return b
}

// acknowledge records a batch's generation. After a failed try it may be in
// earlier ones too.
func (l *ledger) acknowledge(b *batch, generation uint64, firstTry bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b.present, b.acknowledged, l.newest = generation, time.Now(), max(l.newest, generation)
	b.last = generation
	if firstTry {
		b.absent = generation - 1
	}
}

// see records that a generation exists, so that no later batch can be in it.
func (l *ledger) see(generation uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.newest = max(l.newest, generation)
}

// acknowledgedBy returns the newest generation that had been acknowledged at a time.
func (l *ledger) acknowledgedBy(then time.Time) (generation uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, batches := range l.batches {
		for _, b := range slices.Backward(batches) {
			if !b.acknowledged.IsZero() && b.acknowledged.Before(then) {
				generation = max(generation, b.present)
				break
			}
		}
	}
	return generation
}

// undoesDelete reports whether someone may have been deleted and put again since a
// generation, which ends its cursors.
func (l *ledger) undoesDelete(generation uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	deleted := map[string]bool{}
	for _, b := range slices.Concat(l.batches[:]...) {
		if b.last < generation {
			continue
		}
		for _, c := range b.changes {
			if c.Op == "put" && deleted[c.ID] {
				return true
			}
			if c.Op == "delete" {
				deleted[c.ID] = true
			}
		}
	}
	return false
}

// settled reports whether every batch that could be in a generation has been acknowledged.
func (l *ledger) settled(generation uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(l.batches[:], func(batches []*batch) bool {
		last := len(batches) - 1
		return last >= 0 && batches[last].acknowledged.IsZero() && batches[last].absent < generation
	})
}

// states returns all that a generation may hold, which is mostly one.
func (l *ledger) states(generation uint64) (states []*state) {
	l.mu.Lock()
	defer l.mu.Unlock()
	versions := []version{{}}
	for writer, batches := range l.batches {
		least, most := 0, 0
		for i, b := range batches {
			if b.present <= generation {
				least = i + 1
			}
			if min(b.absent, b.present-1) < generation {
				most = i + 1
			}
		}
		var longer []version
		for _, v := range versions {
			for v[writer] = least; v[writer] <= most; v[writer]++ {
				longer = append(longer, v)
			}
		}
		versions = longer
	}
	for _, v := range versions {
		states = append(states, l.stateAt(v))
	}
	return states
}

// narrow records that a generation holds one of some states. A batch in doubt
// that has been seen must then stay, and cannot turn up in earlier generations
// if it has been missed.
func (l *ledger) narrow(generation uint64, states []*state) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for writer, batches := range l.batches {
		least, most := len(batches), 0
		for _, s := range states {
			least, most = min(least, s.version[writer]), max(most, s.version[writer])
		}
		if least > 0 {
			batches[least-1].present = min(batches[least-1].present, generation)
		}
		if most < len(batches) {
			batches[most].absent = max(batches[most].absent, generation)
		}
	}
}

// latest returns the state after every batch.
func (l *ledger) latest() *state { return l.states(math.MaxUint64)[0] }

// stateAt works forward from the nearest state in hand.
func (l *ledger) stateAt(v version) *state {
	const kept = 32
	base, changes := l.first, l.between(l.first.version, v)
	for _, s := range l.recent {
		if s.version == v {
			return s
		}
		if fewer := l.between(s.version, v); fewer != nil && len(fewer) < len(changes) {
			base, changes = s, fewer
		}
	}
	l.recent = append(l.recent[max(0, len(l.recent)-kept):], newState(v, base.corpus.Apply(changes)))
	return l.recent[len(l.recent)-1]
}

// between returns the changes that lead from one version to another, or nil if none do.
func (l *ledger) between(from, to version) (changes []plainscan.Change) {
	for writer, batches := range l.batches {
		if from[writer] > to[writer] {
			return nil
		}
		for _, b := range batches[from[writer]:to[writer]] {
			changes = append(changes, b.changes...)
		}
	}
	return changes
}
