package follow

import (
	"context"
	"hash/maphash"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// reconcile checks a build from files against the last word that the log has on each
// document, edge and block. Nobody can tell which of the two is newer, so whichever
// hides more wins. It returns how many of the log's changes were left out for that.
func (f *Follower) reconcile(ctx context.Context, head *shardfmt.Manifest) (disputed int, err error) {
	last, err := f.findLastWords(ctx, head)
	if err != nil {
		return 0, err
	}
	var run []shardfmt.Change
	size := 0
	flush := func() error {
		n, err := f.Index.Reconcile(ctx, indexer.Batch{Schema: head.Schema, Changes: run, Source: f.Source.Name()})
		disputed += n
		run, size = nil, 0
		return err
	}
	err = f.eachChange(ctx, head.Schema, "", func(c shardfmt.Change) error {
		if !last.take(c) {
			return nil
		}
		run = append(run, c)
		if size += c.Size() + len(c.Line); size < defaultBatchBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return 0, err
	}
	return disputed, flush()
}

// eachChange reads the log from a position to its present end.
func (f *Follower) eachChange(ctx context.Context, s *schema.Schema, position string, use func(shardfmt.Change) error) error {
	log, err := f.Source.Open(ctx, position)
	if err != nil {
		return err
	}
	defer log.Close()
	parser := newLineParser(s, f.Source.Name(), indexer.MaxBatchBytes)
	for {
		e, err := log.Next(ctx)
		if err != nil {
			return err
		}
		for _, c := range changesOf(parser.steps(e)) {
			if err := use(c); err != nil {
				return err
			}
		}
		if e.CaughtUp {
			return nil
		}
	}
}

// lastWords knows the last change to each subject of a log. It keeps only hashes,
// since a log may have tens of millions.
type lastWords struct {
	directed  bool
	seed      maphash.Seed
	bySubject map[uint64]word
	// deletedAt has, by the hash of an id, the number of its last delete.
	deletedAt map[uint64]int
}

// word is a change, numbered from 1 in the order of the log.
type word struct {
	number int
	sum    uint64
}

func (f *Follower) findLastWords(ctx context.Context, head *shardfmt.Manifest) (*lastWords, error) {
	last := &lastWords{directed: head.Schema.Graph.Directed, seed: maphash.MakeSeed(), bySubject: map[uint64]word{}, deletedAt: map[uint64]int{}}
	number := 0
	err := f.eachChange(ctx, head.Schema, "", func(c shardfmt.Change) error {
		number++
		last.bySubject[last.subjectOf(c)] = word{number, last.sumOf(c)}
		if c.Op == shardfmt.Delete {
			last.deletedAt[maphash.String(last.seed, c.ID)] = number
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// What lies beyond the position is newer than the build, and is followed as usual.
	err = f.eachChange(ctx, head.Schema, head.Positions[f.Source.Name()], func(c shardfmt.Change) error {
		delete(last.bySubject, last.subjectOf(c))
		return nil
	})
	return last, err
}

func (l *lastWords) subjectOf(c shardfmt.Change) uint64 {
	s := c.Subject()
	if s.Pair == shardfmt.Link && !l.directed && s.To < s.ID {
		s.ID, s.To = s.To, s.ID
	}
	return maphash.Comparable(l.seed, s)
}

func (l *lastWords) sumOf(c shardfmt.Change) uint64 {
	return maphash.Bytes(l.seed, c.Record) + uint64(c.Op)
}

// take reports, once for each subject, that a change is the same as its last.
func (l *lastWords) take(c shardfmt.Change) bool {
	subject := l.subjectOf(c)
	last, ok := l.bySubject[subject]
	if !ok || last.sum != l.sumOf(c) {
		return false
	}
	delete(l.bySubject, subject)
	deletedAt := max(l.deletedAt[maphash.String(l.seed, c.ID)], l.deletedAt[maphash.String(l.seed, c.To)])
	return c.Op != shardfmt.Link || deletedAt < last.number
}
