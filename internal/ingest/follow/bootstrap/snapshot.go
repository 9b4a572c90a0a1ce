package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// maxFailedBuilds bounds the attempts at a snapshot, each of which may read the whole database.
// Those at which the database or the store is away from the start do not count.
const maxFailedBuilds = 5

// snapshotAgain mends an index that the log alone cannot bring up to date. The whole of a file could
// be read again for that, but the log of a database does not reach far enough back.
func (f *Follower) snapshotAgain(ctx context.Context, cause error) error {
	switch {
	case !f.Snapshot && errors.Is(cause, changelog.ErrUnlogged):
		return fmt.Errorf("%w\nrun again with the option Snapshot, which takes a new snapshot whenever one is needed", cause)
	case !f.Snapshot:
		return changelog.Fatalf("%w\nthe index may have missed changes; run with the option Snapshot or, if that build was up to date, once with the option StartOver and the option FromNow", cause)
	}
	f.Notice(fmt.Sprintf("taking a new snapshot, because %v", cause))
	err := f.takeSnapshot(ctx)
	if errors.As(err, new(guard.Refusal)) || f.failedBuilds >= maxFailedBuilds {
		return changelog.Fatalf("the new snapshot failed, and the index is as it was: %w", err)
	}
	return err
}

// takeSnapshot builds the index from the database, at a position that is taken before any row
// is read, so that no change falls between the two.
func (f *Follower) takeSnapshot(ctx context.Context) error {
	s, err := f.snapshotSchema(ctx)
	if err != nil {
		return err
	}
	position, err := f.endFor(ctx, s)
	if err != nil {
		return err
	}
	err = f.follower.WatchSnapshot(func() (int, error) { return f.build(ctx, position) })
	if err != nil {
		f.failedBuilds++
		return err
	}
	f.failedBuilds = 0
	f.appliesSchema = false
	return nil
}

func (f *Follower) snapshotSchema(ctx context.Context) (*schema.Schema, error) {
	if f.appliesSchema {
		return f.given, nil
	}
	w, err := f.writers.Writer(ctx, f.Index)
	if err != nil {
		return nil, err
	}
	head, err := w.Head(ctx)
	if err != nil {
		return nil, err
	}
	return head.Schema, nil
}

// build publishes the rows, the position and the setup at once. Rows that do not fit are not in
// the format of changes, so they go to a file of their own beside the dead letters.
func (f *Follower) build(ctx context.Context, position string) (rejected int, err error) {
	o := pipeline.Options{
		Shards: f.Shards, AllowEmpty: f.AllowEmpty, AllowShrink: f.AllowShrink, AllowExposure: f.AllowExposure,
		Rejects: f.DeadLetters + ".snapshot", MaxRejects: math.MaxInt, Notice: f.Notice, Progress: f.Progress,
	}
	o.ReadFrom(f.Changes, f.source)
	snapshot := &pipeline.Snapshot{Index: f.Index, Log: f.log.Name(), Position: position, Setup: f.setup}
	if f.appliesSchema {
		o.Schema = f.Schema
		snapshot.Schema = f.given
	}
	began := time.Now()
	report, err := pipeline.BuildIn(ctx, f.writers.Store(), o, snapshot)
	if rejects, statErr := os.Stat(o.Rejects); statErr == nil && rejects.Size() == 0 {
		_ = os.Remove(o.Rejects) // an empty file does no harm
	}
	if err != nil {
		return 0, err
	}
	f.Built(o, report, time.Since(began))
	return report.Rejected, nil
}
