package follow

import (
	"context"
	"errors"
	"fmt"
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
// To keep little in memory, it reads the log twice: once to find the last changes,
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
		c, isLast, err := last.take(c)
		if !isLast || err != nil {
			return err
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
