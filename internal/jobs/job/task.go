package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/storage/store"
)

const readsAtOnce = 16

// Task names one task of a job.
type Task struct {
	Ref
	Round  int `json:"round"`
	Number int `json:"task"`
}

// mark records how a task ended: with a Result, or set aside for a Cause.
type mark struct {
	Result json.RawMessage `json:"result,omitempty"`
	Cause  string          `json:"cause,omitempty"`
}

func (t Task) markKey() string { return fmt.Sprintf("%s%d-%d", t.marks(), t.Round, t.Number) }

func (j *Job) markKey(task int) string { return Task{j.Ref, j.Round, task}.markKey() }

// Task runs a task, unless it has ended or is no longer wanted. Any error that it returns
// is worth another attempt, since a Permanent one sets the task aside instead.
func (b *Board) Task(ctx context.Context, t Task) error {
	j, err := b.Get(ctx, t.Ref)
	if err != nil || j.State != Running || j.Round != t.Round || !slices.Contains(j.Pending, t.Number) {
		return err
	}
	if _, _, err := b.Store.Get(ctx, t.markKey()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	result, err := b.Work.Run(ctx, j, t.Number)
	if errors.As(err, new(permanent)) && ctx.Err() == nil {
		return b.SetAside(ctx, t, err.Error())
	} else if err != nil {
		return err
	}
	return b.putMark(ctx, t, mark{Result: result})
}

// SetAside gives up a task until the job is resumed.
func (b *Board) SetAside(ctx context.Context, t Task, cause string) error {
	if _, err := b.Get(ctx, t.Ref); err != nil { // no mark is written for a job that does not exist
		return err
	}
	return b.putMark(ctx, t, mark{Cause: clip(cmp.Or(cause, "no cause was given"))})
}

func clip(cause string) string { return fmt.Sprintf("%.1000s", cause) }

// putMark does nothing if the task has a mark already.
func (b *Board) putMark(ctx context.Context, t Task, m mark) error {
	data, err := json.Marshal(m)
	if err == nil {
		err = b.Store.Swap(ctx, t.markKey(), data, "")
	}
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

// marked returns the pending tasks that have ended.
func (b *Board) marked(ctx context.Context, j *Job) (tasks []int, err error) {
	objects, err := b.Store.List(ctx, j.marks())
	keys := map[string]bool{}
	for _, object := range objects {
		keys[object.Key] = true
	}
	return slices.DeleteFunc(slices.Clone(j.Pending), func(n int) bool { return !keys[j.markKey(n)] }), err
}

// absorb moves the tasks that have ended out of Pending, gives their results to the
// Work, and returns the keys of their marks.
func (b *Board) absorb(ctx context.Context, j *Job) (keys []string, err error) {
	tasks, err := b.marked(ctx, j)
	if err != nil {
		return nil, err
	}
	marks := make([]*mark, len(tasks))
	g, groupCtx := errgroup.WithContext(ctx)
	g.SetLimit(readsAtOnce)
	for i, n := range tasks {
		g.Go(func() error {
			data, _, err := b.Store.Get(groupCtx, j.markKey(n))
			if errors.Is(err, fs.ErrNotExist) {
				return nil // another runner has absorbed it, so this step's swap will fail
			} else if err != nil {
				return err
			}
			return json.Unmarshal(data, &marks[i])
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	results := map[int]json.RawMessage{}
	ended := map[int]bool{}
	var aside []Failure
	for i, n := range tasks {
		switch m := marks[i]; {
		case m == nil:
			continue
		case m.Cause != "":
			aside = append(aside, Failure{n, m.Cause})
		default:
			results[n] = m.Result
		}
		ended[n] = true
		keys = append(keys, j.markKey(n))
	}
	// The record changes only after this, since it is saved even if the error is permanent.
	if err := b.Work.Absorb(ctx, j, results); err != nil {
		return nil, err
	}
	j.Aside = append(j.Aside, aside...)
	j.Pending = slices.DeleteFunc(j.Pending, func(n int) bool { return ended[n] })
	return keys, nil
}
