package indexer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

const maxNotices = 20

// isHopeless reports whether no retry can mend an error.
func isHopeless(err error) bool {
	return search.HasCode(err, search.LimitExceeded) || errors.As(err, new(*rowfmt.Error)) ||
		errors.Is(err, source.ErrChanged) || errors.Is(err, catalog.ErrLostRace) || errors.Is(err, catalog.ErrGone)
}

// Transformer runs a job's program on documents, given and returned as JSON Lines.
type Transformer func(ctx context.Context, program string, lines []byte) ([]byte, error)

// Jobs returns the store's jobs, for a runner to take through their steps.
func (s *Writers) Jobs(transformer Transformer) *job.Board {
	return &job.Board{Store: s.store, Work: jobWork{s, transformer}}
}

// jobWork is the one task function of every job and every runner.
type jobWork struct {
	writers     *Writers
	transformer Transformer
}

// task is a job's plan, made ready to work on.
type task struct {
	*work
	*plan
	jobWork
	ref job.Ref
	// number is the task's within its stage, and label names its files.
	number int
	label  string
	out    result
}

// with calls use with a job's plan.
func (w jobWork) with(j *job.Job, use func(*task) error) error {
	p, err := planOf(j)
	if err != nil {
		return err
	}
	index, err := catalog.Open(w.writers.store, j.Index)
	if err != nil {
		return err
	}
	cache, closeCache := temporaryCache(index.Store())
	defer closeCache()
	t := &task{plan: p, jobWork: w, ref: j.Ref, work: newWork(index, index.Restore(p.Draft), cmp.Or(p.Next, p.Draft.Base).Schema, cache)}
	t.onNotice = func(text string) { t.out.Notices = append(t.out.Notices, text) }
	if err = use(t); isHopeless(err) {
		return job.Permanent(err)
	}
	return err
}

// update is with for what changes the plan.
func (w jobWork) update(j *job.Job, change func(*task) error) error {
	return w.with(j, func(t *task) (err error) {
		if err = change(t); err == nil {
			j.Plan, err = json.Marshal(t.plan)
		}
		return err
	})
}

func (w jobWork) Run(ctx context.Context, j *job.Job, number int) (out json.RawMessage, err error) {
	err = w.with(j, func(t *task) (err error) {
		// A stage can take hours, and an erasure waits only for a job that is running.
		if err := t.draft.Renew(ctx); err != nil {
			return err
		}
		t.number, t.label = number, fmt.Sprint(strings.ReplaceAll(j.Stage.Name, " ", "-"), "-", number)
		if err = stages[j.Stage.Name].run(t, ctx); err == nil {
			out, err = json.Marshal(t.out)
		}
		return err
	})
	return out, err
}

func (w jobWork) Absorb(ctx context.Context, j *job.Job, results map[int]json.RawMessage) error {
	return w.update(j, func(t *task) error {
		for _, number := range slices.Sorted(maps.Keys(results)) {
			r := &t.Results[j.Stage.Name][number]
			if err := json.Unmarshal(results[number], r); err != nil {
				return err
			}
			for _, notice := range r.Notices {
				if len(j.Notices) < maxNotices && !slices.Contains(j.Notices, notice) {
					j.Notices = append(j.Notices, notice)
				}
			}
			r.Notices = nil
		}
		if published, err := t.published(ctx); published != nil || err != nil {
			return err
		}
		// A transform lets go of its hold just before it is done.
		if j.Stage.Name == transforming && j.Next == j.Stage.Tasks && len(j.Pending) == len(results) && len(j.Aside) == 0 {
			return nil
		}
		return t.draft.Renew(ctx)
	})
}

func (w jobWork) Advance(ctx context.Context, j *job.Job) (next *job.Stage, err error) {
	err = w.update(j, func(t *task) (err error) {
		switch j.Stage.Name {
		case dealingDocuments:
			if err := t.checkDealtPartitions(); err != nil {
				return err
			}
		case linking:
			t.joinPieces()
		}
		switch next = t.after(j.Stage.Name); {
		case next != nil:
		case t.Next == nil:
			j.Outcome, err = t.endTransforming()
		default:
			j.Outcome, err = t.finish(ctx)
			j.Notices = append(j.Notices, t.out.Notices...)
		}
		return err
	})
	return next, err
}

func (w jobWork) Suspend(ctx context.Context, j *job.Job) error {
	return w.with(j, func(t *task) error { return t.draft.Suspend(ctx) })
}

func (w jobWork) Abandon(ctx context.Context, j *job.Job) (outcome string, err error) {
	err = w.with(j, func(t *task) error {
		if err := t.draft.Close(); err != nil {
			return err
		}
		published, err := t.published(ctx)
		if published != nil {
			outcome, err = t.finish(ctx)
		}
		return err
	})
	return outcome, err
}
