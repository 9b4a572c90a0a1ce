package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// DefaultKeep is the usual CollectOptions.Keep: enough for one rollback.
const DefaultKeep = 1

const (
	// CursorGrace is how long a replaced generation may still be read. The extra
	// minute covers servers that notice late, and clocks that disagree.
	CursorGrace = search.CursorLifetime + time.Minute
	// jobRecordTime is how long a job can be listed after its end.
	jobRecordTime = 7 * 24 * time.Hour
	// journalTime is how long a batch is kept for a build from an export that lacks it.
	journalTime = 24 * time.Hour
	// maxReplay is the most batches that the journal keeps for that or for a rollback.
	maxReplay = 100_000
)

// CollectOptions steer garbage collection.
type CollectOptions struct {
	// Keep is how many rollbacks in a row are to stay possible.
	Keep int
	// KeepFor, unless 0, gives up a build that was replaced longer ago than that.
	KeepFor time.Duration
	// ExpireCursors spares nothing for the sake of cursors, or of exports.
	ExpireCursors bool
	// DryRun reports what would happen, and changes nothing.
	DryRun bool
}

// Collection reports what garbage collection freed and spared.
type Collection struct {
	// Removed and Spared list generations, newest first.
	Removed []uint64
	Spared  []Spared
	Freed   Usage
	// Pending counts the files of work that is running or was interrupted. They
	// are spared until it can no longer be published.
	Pending Usage
}

// Spared is a generation that was kept.
type Spared struct {
	Generation uint64
	Reason     string
}

// Usage is an amount of storage.
type Usage struct {
	Files int
	Bytes int64
}

func (u *Usage) add(object store.Object) {
	u.Files++
	u.Bytes += object.Size
}

// Collect deletes the generations that nobody can need any more, and the blobs
// and batches that no other generation uses. It may run beside any other work on
// the index.
func (x *Index) Collect(ctx context.Context, o CollectOptions) (*Collection, error) {
	if o.Keep < 0 {
		return nil, fmt.Errorf("cannot keep %d generations", o.Keep)
	}
	head, err := x.Head(ctx)
	if err != nil {
		return nil, err
	}
	for known := map[uint64]Generation{}; ; {
		plan, err := x.planCollection(ctx, head, known, o)
		if err != nil {
			return nil, err
		}
		if o.DryRun || len(plan.garbage) == 0 {
			return &plan.Collection, nil
		}
		// The swap is made even when the upkeep stays, to prove that no other
		// collection took a manifest from under the plan.
		if head, err = x.updateUpkeep(ctx, plan.record); errors.Is(err, errStalePlan) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := x.store.Delete(ctx, plan.garbage...); err != nil {
			return nil, err
		}
		return &plan.Collection, nil
	}
}
