package follow

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"sync"
	"time"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Index is the part of an indexer.Writer that following needs.
type Index interface {
	Head(context.Context) (*shardfmt.Manifest, error)
	Commit(context.Context, indexer.Batch) (*indexer.Applied, error)
	Reconcile(context.Context, indexer.Batch) (disputed int, err error)
	Tidy(context.Context) error
	Maintain(ctx context.Context, failed func(error))
}

// Follower applies a log to an index, from the position stored there or else from
// the log's start. Its fields are set before Run.
type Follower struct {
	Index  Index
	Source changelog.Source
	// Feeds names the parts of the index that the log keeps up, as shardfmt.Log does.
	Feeds []string
	// Repair is called when a build has made one of those stale, and has to leave it
	// fresh. The default checks the index against the whole log.
	Repair func(context.Context) error
	// DeadLetters is the path of the file for lines that do not fit.
	DeadLetters string
	// Interval is the least time between commits, unless a batch is full.
	Interval time.Duration
	// UntilCaughtUp ends the run once the log has nothing more. A fault that lasts
	// then ends it too.
	UntilCaughtUp bool
	// Notice is told of faults that will be retried, and of what may be unintended.
	Notice func(string)

	// batchBytes is how much a batch may hold, if not the default.
	batchBytes int
	// commitBytes is how much the index takes at once, if not the default.
	commitBytes int

	// dispute is what the last repair could not settle. A run that was to catch up ends with it.
	dispute error

	mu     sync.Mutex
	status Status
}

// Status is how far a run has come.
type Status struct {
	// Changes and Misfits count the lines that were applied, and the dead letters.
	Changes, Misfits int64
	// Generation is the last that the run published.
	Generation string
	CaughtUp   bool
	// Lag is the time from the source's commit to the index's, for the last change.
	// Behind is the bytes of the log still to apply. Each is 0 where it is not known.
	Lag    time.Duration
	Behind int64
}

const (
	defaultBatchBytes = 64 << 20
	firstPause        = 250 * time.Millisecond
	longestPause      = 30 * time.Second
	// maxAttempts is for a run that someone is waiting for.
	maxAttempts = 7
)

// Status may be called at any time.
func (f *Follower) Status() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

// Run follows until the context ends or a fault cannot be mended.
func (f *Follower) Run(ctx context.Context) error {
	if err := deadLetters(f.DeadLetters).check(); err != nil {
		return err
	}
	if err := f.followMaintained(ctx); err != nil {
		return err
	}
	return errors.Join(f.Index.Tidy(ctx), f.dispute)
}

func (f *Follower) followMaintained(ctx context.Context) error {
	var maintenance sync.WaitGroup
	defer maintenance.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	maintenance.Go(func() {
		f.Index.Maintain(ctx, func(err error) { f.Notice("warning: compaction failed, and will be tried again: " + err.Error()) })
	})

	for failures := 0; ; failures++ {
		s := &session{Follower: f}
		began := time.Now()
		err := s.run(ctx)
		if s.advanced || s.opened && time.Since(began) > longestPause {
			failures = 0
		}
		if errors.Is(err, errStale) {
			if err = f.repair(ctx); err == nil {
				continue
			}
		}
		switch {
		case err == nil:
			return nil
		case errors.Is(err, errSchemaChanged), changelog.IsFatal(err) && f.hasOtherSchema(ctx, s.schema):
			// A column that the old schema needed may be gone for good reason.
			f.Notice(errSchemaChanged.Error())
		default:
			if err := f.pause(ctx, failures, err); err != nil {
				return err
			}
		}
	}
}

func (f *Follower) hasOtherSchema(ctx context.Context, s *schema.Schema) bool {
	head, err := f.Index.Head(ctx)
	return err == nil && s != nil && !reflect.DeepEqual(head.Schema, s)
}

// pause waits before another attempt, longer for each earlier failure. It returns
// an error if there should be none.
func (f *Follower) pause(ctx context.Context, earlier int, cause error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case changelog.IsFatal(cause), errors.Is(cause, shardfmt.ErrTooNew):
		return changelog.Fatal(cause)
	case f.UntilCaughtUp && earlier+1 >= maxAttempts:
		return changelog.Fatal(fmt.Errorf("gave up after %d attempts: %w", maxAttempts, cause))
	}
	wait := min(firstPause<<min(earlier, 10), longestPause)
	wait -= rand.N(wait / 4)
	f.Notice(fmt.Sprintf("warning: trying again in %s: %v", wait.Round(time.Millisecond), cause))
	return pause.For(ctx, wait)
}
