package follow

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"

	"github.com/tsute-search/tsute/internal/indexer"
	"github.com/tsute-search/tsute/internal/schema"
	"github.com/tsute-search/tsute/internal/shardfmt"
)

// superseded lets a log be read again without the index passing through its past. A
// put whose person was deleted further on would otherwise show them for a while.
type superseded struct {
	// firstLine tells whether a second reading starts where the count did.
	firstLine []byte
	// left counts, for each document, edge and block, the changes yet to be read.
	left map[uint64]int32
}

// countChanges reads a log from its start to its present end.
func (f *Follower) countChanges(ctx context.Context, s *schema.Schema) (*superseded, error) {
	log, err := f.Source.Open(ctx, "")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	counts := &superseded{left: map[uint64]int32{}}
	parser := newLineParser(s, f.Source.Name(), indexer.MaxBatchBytes)
	for {
		e, err := log.Next(ctx)
		if err != nil {
			return nil, err
		}
		if counts.firstLine == nil && len(e.Lines) > 0 {
			counts.firstLine = e.Lines[0]
		}
		for _, c := range changesOf(parser.steps(e)) {
			counts.left[subjectOf(c)]++
		}
		if e.CaughtUp {
			return counts, nil
		}
	}
}

// subjectOf hashes a change's Subject, since a log may have tens of millions.
func subjectOf(c shardfmt.Change) uint64 { return maphash.Comparable(subjectSeed, c.Subject()) }

var subjectSeed = maphash.MakeSeed()

// skip returns the steps of an entry without the puts, links and unblocks that a
// later change overrides. A nil superseded skips nothing.
func (s *superseded) skip(e Entry, steps []step) []step {
	if s == nil || len(s.left) == 0 || len(e.Lines) == 0 {
		return steps
	}
	if s.firstLine != nil && !bytes.Equal(s.firstLine, e.Lines[0]) {
		s.left = nil // the oldest file has gone meanwhile
		return steps
	}
	s.firstLine = nil
	return slices.DeleteFunc(steps, func(one step) bool {
		if one.misfit != nil {
			for _, c := range one.misfit.standIns {
				s.pass(c)
			}
			return false
		}
		return s.pass(one.change) && one.change.MayShow()
	})
}

// pass counts a change as read, and reports whether a later one has the same subject.
func (s *superseded) pass(c shardfmt.Change) bool {
	subject := subjectOf(c)
	if s.left[subject] <= 1 {
		delete(s.left, subject)
		return false
	}
	s.left[subject]--
	return true
}
