package job

import (
	"context"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/pause"
)

const (
	// attempts and firstPause are those of the state machine too.
	attempts   = 3
	firstPause = 2 * time.Second
)

// RunLocally runs a job in this process, until it is no longer Running. If ctx ends
// first, the job can be resumed.
func (b *Board) RunLocally(ctx context.Context, ref Ref) (*Step, error) {
	for {
		var step *Step
		err := retry(ctx, func() (err error) {
			step, err = b.Step(ctx, ref)
			return err
		})
		if err != nil && ctx.Err() == nil {
			_ = b.Fail(ctx, ref, err.Error()) // the store may be what fails
		}
		if err != nil || step.State != Running {
			return step, err
		}
		g, ctx := errgroup.WithContext(ctx)
		g.SetLimit(step.Workers)
		for _, number := range step.Tasks {
			g.Go(func() error {
				t := Task{ref, step.Round, number}
				err := retry(ctx, func() error { return b.Task(ctx, t) })
				if err == nil || ctx.Err() != nil {
					return err
				}
				return retry(ctx, func() error { return b.SetAside(ctx, t, err.Error()) })
			})
		}
		if err := g.Wait(); err != nil {
			return nil, err
		}
	}
}

func retry(ctx context.Context, try func() error) (err error) {
	for attempt := 0; ctx.Err() == nil; attempt++ {
		if err = try(); err == nil || attempt+1 == attempts {
			return err
		}
		_ = pause.For(ctx, rand.N(firstPause<<attempt)) // the loop looks at ctx
	}
	return ctx.Err()
}
