package follow

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// staleCheckPeriod is how often a follower with nothing to commit checks whether a build has happened.
const staleCheckPeriod = 2 * time.Second

// errStale ends a session when a build has marked the log as stale.
var errStale = errors.New("a build may have left the index without changes from this log")

func (f *Follower) isStale(head *shardfmt.Manifest) bool {
	return slices.ContainsFunc(f.Feeds, func(part string) bool { return slices.Contains(head.Logs[f.Source.Name()].Stale, part) })
}

// repair brings the index into line with the log again, and clears the stale mark.
func (f *Follower) repair(ctx context.Context) error {
	f.Notice(errStale.Error())
	if f.Repair != nil {
		return f.Repair(ctx)
	}
	head, err := f.Index.Head(ctx)
	if err != nil {
		return err
	}
	disputed, err := f.reconcile(ctx, head)
	if err != nil {
		return err
	}
	name := f.Source.Name()
	position := head.Positions[name]
	if _, err := f.Index.Commit(ctx, writer.Batch{Schema: head.Schema, Source: name, From: position, To: position, Repairs: head.Built}); err != nil {
		return err
	}
	f.dispute = nil
	if disputed == 0 {
		f.Notice("checked it against the whole log")
		return nil
	}
	f.dispute = fmt.Errorf("the files of the last build disagree with %s in the log, and whoever either hides is hidden; if the log is the one that is right, run once with the option StartOver",
		english.Plural(disputed, "change", ""))
	f.Notice("warning: " + f.dispute.Error())
	return nil
}

// reconcile hands the index the last change to each document, edge and block before the
// stored position. The index applies those that hide more than the build does, and
// reconcile returns how many others disagreed with the build.
//
// To keep only hashes in memory, it reads the log twice: once to find the last changes,
// and once to send them.
func (f *Follower) reconcile(ctx context.Context, head *shardfmt.Manifest) (disputed int, err error) {
	last, err := f.findLastChanges(ctx, head)
	if err != nil {
		return 0, err
	}
	var pending []shardfmt.Change
	size := 0
	flush := func() error {
		n, err := f.Index.Reconcile(ctx, writer.Batch{Schema: head.Schema, Changes: pending, Source: f.Source.Name()})
		disputed += n
		pending = nil
		size = 0
		return err
	}
	err = f.eachChange(ctx, head.Schema, "", func(c shardfmt.Change) error {
		if !last.take(c) {
			return nil
		}
		pending = append(pending, c)
		size += c.Size() + len(c.Line)
		if size < defaultBatchBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return 0, err
	}
	err = flush()
	return disputed, err
}

// eachChange reads the log from a position to its present end.
func (f *Follower) eachChange(ctx context.Context, s *schema.Schema, position string, use func(shardfmt.Change) error) error {
	log, err := f.Source.Open(ctx, position)
	if err != nil {
		return err
	}
	defer log.Close()
	parser := newLineParser(s, f.Source.Name(), journal.MaxBatchBytes)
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

// lastChanges knows the last change to each subject of a log (a document, an edge or
// a block). It keeps only hashes, since a log may have tens of millions.
type lastChanges struct {
	directed  bool
	seed      maphash.Seed
	bySubject map[uint64]digest
	// deletedAt has, by the hash of an id, the number of its last delete.
	deletedAt map[uint64]int
}

// digest stands for a change: its number, counting from 1 in the order of the log, and a hash of what it says.
type digest struct {
	number int
	sum    uint64
}

func (f *Follower) findLastChanges(ctx context.Context, head *shardfmt.Manifest) (*lastChanges, error) {
	last := &lastChanges{directed: head.Schema.Graph.Directed, seed: maphash.MakeSeed(), bySubject: map[uint64]digest{}, deletedAt: map[uint64]int{}}
	number := 0
	err := f.eachChange(ctx, head.Schema, "", func(c shardfmt.Change) error {
		number++
		last.bySubject[last.subjectOf(c)] = digest{number, last.sumOf(c)}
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

func (l *lastChanges) subjectOf(c shardfmt.Change) uint64 {
	s := c.Subject()
	if s.Pair == shardfmt.Link && !l.directed && s.To < s.ID {
		s.ID, s.To = s.To, s.ID
	}
	return maphash.Comparable(l.seed, s)
}

func (l *lastChanges) sumOf(c shardfmt.Change) uint64 {
	return maphash.Bytes(l.seed, c.Record) + uint64(c.Op) + uint64(c.EdgeWeight())<<8
}

// take reports whether a change says the same as the last one to its subject, and then
// forgets the subject. A link does not count if either end was deleted after it, since
// a delete takes a document's edges with it.
func (l *lastChanges) take(c shardfmt.Change) bool {
	subject := l.subjectOf(c)
	last, ok := l.bySubject[subject]
	if !ok || last.sum != l.sumOf(c) {
		return false
	}
	delete(l.bySubject, subject)
	deletedAt := max(l.deletedAt[maphash.String(l.seed, c.ID)], l.deletedAt[maphash.String(l.seed, c.To)])
	return c.Op != shardfmt.Link || deletedAt < last.number
}
