package job

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/retry"
)

// retries makes as many attempts as the state machine does, and waits about as long.
var retries = retry.Policy{FirstWait: time.Second, MaxWait: 2 * time.Second, Attempts: 3}

// RunLocally is the runner that works in this process. It returns the job's last Step,
// once the job is no longer Running. If ctx ends first, the job can be resumed.
func (b *Board) RunLocally(ctx context.Context, ref Ref) (*Step, error) {
	for {
		var step *Step
		err := retries.Do(ctx, func() (err error) {
			step, err = b.Step(ctx, ref)
			return err
		})
		if err != nil && ctx.Err() == nil {
			_ = b.Fail(ctx, ref, err.Error()) // it may be the store that fails
		}
		if err != nil || step.State != Running {
			return step, err
		}
		g, ctx := errgroup.WithContext(ctx)
		g.SetLimit(step.Workers)
		for _, number := range step.Tasks {
			g.Go(func() error { return b.runOrSetAside(ctx, Task{ref, step.Round, number}) })
		}
		if err := g.Wait(); err != nil {
			return nil, err
		}
	}
}

func (b *Board) runOrSetAside(ctx context.Context, t Task) error {
	err := retries.Do(ctx, func() error { return b.Task(ctx, t) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	return retries.Do(ctx, func() error { return b.SetAside(ctx, t, err.Error()) })
}
