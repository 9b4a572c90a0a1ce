package follow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/indexer"
	"github.com/tsute-search/tsute/internal/shardfmt"
	"github.com/tsute-search/tsute/internal/source"
)

// staleCheckPeriod is how often a follower with nothing to commit looks for a build.
const staleCheckPeriod = 2 * time.Second

// errStale ends a session when a build has replaced what the log feeds with input
// that may lack changes from before the position.
var errStale = errors.New("a build from files has replaced what this log feeds, and may lack changes that were already applied")

func (f *Follower) isStale(head *shardfmt.Manifest) bool {
	return slices.ContainsFunc(f.Feeds, func(kind source.Kind) bool {
		return slices.Contains(head.Logs[f.Source.Name()].Stale, kind.String())
	})
}

// repair brings the index into line with the log again.
func (f *Follower) repair(ctx context.Context) error {
	if f.Repair == nil {
		return f.rewind(ctx)
	}
	f.Notice(errStale.Error())
	return f.Repair(ctx)
}

// rewind has the log read again from its start. Changes that the build already has do no harm.
func (f *Follower) rewind(ctx context.Context) error {
	head, err := f.Index.Head(ctx)
	if err != nil {
		return err
	}
	name := f.Source.Name()
	if head.Logs[name].Shared {
		return Fatal(fmt.Errorf("%w\nthe index has also taken changes from elsewhere, which reading the log again could undo; "+
			"if the log has them too, run once with --start-over, and if the build was up to date, with --start-over --from-now", errStale))
	}
	f.Notice(errStale.Error() + ", so reading it again from its start")
	counts, err := f.countChanges(ctx, head.Schema)
	if err != nil {
		return err
	}
	if _, err := f.Index.Commit(ctx, indexer.Batch{Schema: head.Schema, Source: name, From: head.Positions[name], Restart: true}); err != nil {
		return err
	}
	f.rewound = counts
	return nil
}
