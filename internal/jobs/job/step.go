package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

const (
	// A step hands out a window of tasks, and the next window only when those have ended.
	// maxWindow keeps their numbers well within the 256 KB that a Step Functions state holds.
	maxWindow = 10_000
	// An ordered stage has small windows, of tasksPerWorker for each worker. They grow if
	// the stage would take over maxSteps, which is what an execution's history has room for.
	tasksPerWorker = 8
	maxSteps       = 1000
	// A stage is given up early once manyAside tasks are set aside, if they are most of
	// those handed out so far, and in any case at maxAside.
	manyAside = 8
	maxAside  = 1000
)

// Step is what a runner is to do next.
type Step struct {
	State State `json:"state"`
	// Outcome is that of a job that is no longer Running.
	Outcome string `json:"outcome"`
	Round   int    `json:"round"`
	Tasks   []int  `json:"tasks"`
	Workers int    `json:"workers"`
}

// Step absorbs the tasks that have ended, and names the next. When a stage has
// none left it plans another, or ends the job.
func (b *Board) Step(ctx context.Context, ref Ref) (*Step, error) {
	var absorbed []string
	j, err := b.update(ctx, ref, func(j *Job) (err error) {
		if j.State != Running {
			absorbed = nil // an attempt that lost its race has absorbed nothing
			return nil
		}
		absorbed, err = b.absorb(ctx, j)
		if err == nil {
			err = b.handOut(ctx, j)
		}
		if errors.As(err, new(permanent)) {
			j.State = Failed
			j.Outcome = err.Error()
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := b.Store.Delete(ctx, absorbed...); err != nil {
		return nil, err
	}
	step := &Step{State: j.State, Outcome: j.Outcome, Round: j.Round, Tasks: []int{}, Workers: j.Workers}
	if j.State == Running {
		step.Tasks = j.Pending
	}
	return step, b.cleanUp(ctx, j)
}

// handOut refills an empty Pending from this stage or, once that is complete, from the next.
func (b *Board) handOut(ctx context.Context, j *Job) error {
	for len(j.Pending) == 0 {
		if j.stageHasFailed() {
			return Permanent(fmt.Errorf("%s: %s of %s set aside; the first, task %d: %s", j.Stage.Name,
				humanize.Comma(int64(len(j.Aside))), english.Plural(j.Stage.Tasks, "task was", "tasks were"), j.Aside[0].Task, j.Aside[0].Cause))
		}
		if j.Next < j.Stage.Tasks {
			for end := min(j.Stage.Tasks, j.Next+j.window()); j.Next < end; j.Next++ {
				j.Pending = append(j.Pending, j.Next)
			}
			return nil
		}
		stage, err := b.Work.Advance(ctx, j)
		if err != nil {
			return err
		}
		if stage == nil {
			j.State = Done
			j.Plan = nil
			return nil
		}
		j.Stage = *stage
		j.Round++
		j.Next = 0
	}
	return nil
}

// stageHasFailed is for a stage that has no pending tasks.
func (j *Job) stageHasFailed() bool {
	aside := len(j.Aside)
	return aside > 0 && j.Next == j.Stage.Tasks || aside >= manyAside && 2*aside > j.Next || aside >= maxAside
}

func (j *Job) window() int {
	if !j.Stage.Ordered {
		return maxWindow
	}
	return min(maxWindow, max(tasksPerWorker*j.Workers, j.Stage.Tasks/maxSteps+1))
}

// cleanUp suspends a failed job, and deletes all but the record of one that will not
// run again.
func (b *Board) cleanUp(ctx context.Context, j *Job) error {
	if j.State == Failed {
		_ = b.Work.Suspend(ctx, j) // if the store fails, the job soon counts as idle anyway
	}
	if !j.State.final() {
		return nil
	}
	objects, err := b.Store.List(ctx, j.folder())
	var keys []string
	for _, object := range objects {
		if object.Key != j.key() {
			keys = append(keys, object.Key)
		}
	}
	return errors.Join(err, b.Store.Delete(ctx, keys...))
}

// Fail stops a job whose Step keeps failing.
func (b *Board) Fail(ctx context.Context, ref Ref, cause string) error {
	j, err := b.update(ctx, ref, func(j *Job) error {
		if j.State == Running {
			j.State = Failed
			j.Outcome = clip(cause)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.cleanUp(ctx, j)
}

// Cancel ends a job for good. Tasks that are under way may still finish.
func (b *Board) Cancel(ctx context.Context, ref Ref) error {
	// The state is saved before the work is abandoned. In the other order, a runner could
	// find the job's lease gone, and record the job as Failed. The plan stays until the
	// second update, so that a Cancel that was interrupted can be repeated.
	_, err := b.update(ctx, ref, func(j *Job) error {
		if j.Plan == nil {
			return fmt.Errorf("job %s is already %s", j.ID, j.State)
		}
		j.State = Cancelled
		j.Outcome = ""
		return nil
	})
	if err != nil {
		return err
	}
	j, err := b.update(ctx, ref, func(j *Job) (err error) {
		if j.Plan == nil {
			return nil
		}
		j.Outcome, err = b.Work.Abandon(ctx, j)
		if j.Outcome != "" {
			j.State = Done
		}
		j.Plan = nil
		return err
	})
	if err != nil {
		return err
	}
	if err := b.cleanUp(ctx, j); err != nil || j.State == Cancelled {
		return err
	}
	return fmt.Errorf("job %s has already %s", j.ID, j.Outcome)
}

// Resume makes a job ready for a new runner, which tries again whatever was set
// aside. If workers is 0, their number stays as it was.
func (b *Board) Resume(ctx context.Context, ref Ref, workers int) error {
	_, err := b.update(ctx, ref, func(j *Job) error {
		if j.State.final() {
			return fmt.Errorf("job %s is %s, and cannot be resumed", j.ID, j.State)
		}
		if _, err := b.absorb(ctx, j); err != nil {
			return err
		}
		if workers > 0 {
			j.Workers = workers
		}
		if len(j.Aside) > 0 {
			for _, failure := range j.Aside {
				j.Pending = append(j.Pending, failure.Task)
			}
			slices.Sort(j.Pending)
			j.Aside = nil
			j.Round++
		}
		j.State = Running
		j.Outcome = ""
		j.Resumed = time.Now().UTC()
		j.ResumedAt = j.fraction(j.done())
		return nil
	})
	return err
}
