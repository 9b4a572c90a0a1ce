package follow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/shardfmt"
)

// staleCheckPeriod is how often a follower with nothing to commit looks for a build.
const staleCheckPeriod = 2 * time.Second

// errStale ends a session when a build has left the index without some of what the
// log has already given it.
var errStale = errors.New("a build may have left the index without changes from this log")

func (f *Follower) isStale(head *shardfmt.Manifest) bool {
	return slices.ContainsFunc(f.Feeds, func(part string) bool { return slices.Contains(head.Logs[f.Source.Name()].Stale, part) })
}

// repair brings the index into line with the log again.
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
	if _, err := f.Index.Commit(ctx, indexer.Batch{Schema: head.Schema, Source: name, From: position, To: position, Repairs: head.Built}); err != nil {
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
