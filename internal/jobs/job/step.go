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
	// maxWindow keeps a step's tasks well within the state of Step Functions.
	maxWindow = 10_000
	// An ordered stage goes in windows of this many tasks for each worker, and in
	// no more than maxSteps of them, which is what an execution's history holds.
	tasksPerWorker = 8
	maxSteps       = 1000
	// A stage is given up once this many tasks are set aside, if they are most of it so far.
	hopeless = 8
	maxAside = 1000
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

// Step takes in the tasks that have ended, and names the next. When a stage has
// none left it plans another, or ends the job.
func (b *Board) Step(ctx context.Context, ref Ref) (*Step, error) {
	var taken []string
	j, err := b.update(ctx, ref, func(j *Job) (err error) {
		if j.State != Running {
			return nil
		}
		if taken, err = b.absorb(ctx, j); err == nil {
			err = b.handOut(ctx, j)
		}
		if _, ok := errors.AsType[permanent](err); ok {
			j.State, j.Outcome = Failed, err.Error()
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := b.Store.Delete(ctx, taken...); err != nil {
		return nil, err
	}
	step := &Step{State: j.State, Outcome: j.Outcome, Round: j.Round, Tasks: []int{}, Workers: j.Workers}
	if j.State == Running {
		step.Tasks = j.Pending
	}
	return step, b.tidy(ctx, j)
}

func (b *Board) handOut(ctx context.Context, j *Job) error {
	for len(j.Pending) == 0 {
		switch aside := len(j.Aside); {
		case aside > 0 && j.Next == j.Stage.Tasks, aside >= hopeless && 2*aside > j.Next, aside >= maxAside:
			return Permanent(fmt.Errorf("%s: %s of %s set aside; the first, task %d: %s", j.Stage.Name,
				humanize.Comma(int64(aside)), english.Plural(j.Stage.Tasks, "task was", "tasks were"), j.Aside[0].Task, j.Aside[0].Cause))
		case j.Next < j.Stage.Tasks:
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
			j.State, j.Plan = Done, nil
			return nil
		}
		j.Stage, j.Round, j.Next = *stage, j.Round+1, 0
	}
	return nil
}

func (j *Job) window() int {
	if !j.Stage.Ordered {
		return maxWindow
	}
	return min(maxWindow, max(tasksPerWorker*j.Workers, j.Stage.Tasks/maxSteps+1))
}

// tidy suspends a failed job, and deletes all but the record of one that will not
// run again.
func (b *Board) tidy(ctx context.Context, j *Job) error {
	if j.State == Failed {
		_ = b.Work.Suspend(ctx, j) // if the store fails, the job soon counts as idle anyway
		return nil
	}
	if j.State != Done && j.State != Cancelled {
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
			j.State, j.Outcome = Failed, clip(cause)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.tidy(ctx, j)
}

// Cancel ends a job for good. Tasks that are under way may still finish.
func (b *Board) Cancel(ctx context.Context, ref Ref) error {
	// The record goes first, or a runner that missed the job's hold would call it failed.
	_, err := b.update(ctx, ref, func(j *Job) error {
		if j.Plan == nil {
			return fmt.Errorf("job %s is already %s", j.ID, j.State)
		}
		j.State, j.Outcome = Cancelled, ""
		return nil
	})
	if err != nil {
		return err
	}
	j, err := b.update(ctx, ref, func(j *Job) (err error) {
		if j.Plan == nil {
			return nil
		}
		if j.Outcome, err = b.Work.Abandon(ctx, j); j.Outcome != "" {
			j.State = Done
		}
		j.Plan = nil
		return err
	})
	if err != nil {
		return err
	}
	if err := b.tidy(ctx, j); err != nil || j.State == Cancelled {
		return err
	}
	return fmt.Errorf("job %s has already %s", j.ID, j.Outcome)
}

// Resume makes a job ready for a new runner, which tries again whatever was set
// aside. Zero workers are as many as before.
func (b *Board) Resume(ctx context.Context, ref Ref, workers int) error {
	_, err := b.update(ctx, ref, func(j *Job) error {
		if j.State == Done || j.State == Cancelled {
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
			j.Aside, j.Round = nil, j.Round+1
		}
		j.State, j.Outcome, j.Resumed, j.ResumedAt = Running, "", time.Now().UTC(), j.fraction(j.done())
		return nil
	})
	return err
}
