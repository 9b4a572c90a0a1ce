package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/transform"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// maxNotices is the most that a job's record keeps.
const maxNotices = 20

// Start records the proposal in the store as a job, for a runner with so many workers.
func (p *Proposal) Start(ctx context.Context, board *job.Board, workers int) (ref job.Ref, err error) {
	defer p.input.close()
	ref = job.NewRef(p.work.IndexName)
	saved, err := p.work.Draft.Save(ctx, ref.ID, p.newSchema())
	if err != nil {
		return ref, errors.Join(err, p.work.Draft.Close())
	}
	defer func() {
		if err != nil {
			_ = p.work.Index.Restore(saved).Close()
		}
	}()
	planned, err := p.prepare(ctx)
	if err != nil {
		return ref, err
	}
	if err := p.readBlocks(ctx, planned); err != nil {
		return ref, err
	}
	planned.Saved = saved
	data, err := json.Marshal(planned)
	if err != nil {
		return ref, err
	}
	return ref, board.Create(ctx, ref, p.title, workers, data)
}

// Jobs returns the jobs of a store, for a runner to take through their steps. The transformer
// may be nil if none of them is a transform.
func Jobs(writers *writer.Writers, transformer transform.Func) *job.Board {
	return &job.Board{Store: writers.Store(), Work: jobWork{writers, transformer}}
}

// jobWork is the job.Work of every job. It keeps nothing between calls but the stored plan.
type jobWork struct {
	writers     *writer.Writers
	transformer transform.Func
}

// with calls use with a job's plan and a workspace on its draft.
func (work jobWork) with(j *job.Job, use func(*plan, *workspace.Workspace) error) error {
	p, err := planOf(j)
	if err != nil {
		return err
	}
	index, err := catalog.Open(work.writers.Store(), j.Index)
	if err != nil {
		return err
	}
	cache, closeCache := workspace.TemporaryCache(index.Store())
	defer closeCache()
	err = use(p, workspace.New(index, index.Restore(p.Saved), cmp.Or(p.Next, p.Saved.Base).Schema, cache))
	if isPermanent(err) {
		return job.Permanent(err)
	}
	return err
}

// update is with for what changes the plan.
func (work jobWork) update(j *job.Job, change func(*plan, *workspace.Workspace) error) error {
	return work.with(j, func(p *plan, w *workspace.Workspace) (err error) {
		if err := change(p, w); err != nil {
			return err
		}
		j.Plan, err = json.Marshal(p)
		return err
	})
}

// isPermanent reports whether no retry can mend an error.
func isPermanent(err error) bool {
	return errors.As(err, new(guard.Refusal)) || errors.As(err, new(*rowfmt.Error)) || search.HasCode(err, search.LimitExceeded) ||
		errors.Is(err, source.ErrChanged) || errors.Is(err, catalog.ErrLostRace) || errors.Is(err, catalog.ErrGone)
}

func (work jobWork) Run(ctx context.Context, j *job.Job, number int) (out json.RawMessage, err error) {
	err = work.with(j, func(p *plan, w *workspace.Workspace) error {
		if p.restartsGraph(j) {
			return nil
		}
		// A stage can take hours, and an erasure waits only for a job that shows signs of life.
		if err := w.Draft.Renew(ctx); err != nil {
			return err
		}
		var notices []string
		w.OnNotice = func(text string) { notices = append(notices, text) }
		r := runner{
			shuffle: shuffle.Stored{Store: w.Index.Store(), Key: j.ChunkKey, ChunkBytes: p.Limits.ChunkBytes},
			workers: 1, writers: work.writers, transformer: work.transformer,
		}
		r.input = func(_ context.Context, kind source.Kind, number int) ([]string, source.Options, error) {
			locations, options := p.Input.oneFile(kind, number, w.OnNotice)
			return locations, options, nil
		}
		result, err := p.runTask(ctx, w, r, j.Stage.Name, number)
		if err != nil {
			return err
		}
		result.Notices = notices
		out, err = json.Marshal(result)
		return err
	})
	return out, err
}

func (work jobWork) Absorb(ctx context.Context, j *job.Job, results map[int]json.RawMessage) error {
	return work.update(j, func(p *plan, w *workspace.Workspace) error {
		published, err := publishedBy(ctx, w.Index, j)
		if err != nil {
			return err
		}
		if published == nil && p.restartsGraph(j) {
			return w.Draft.Renew(ctx)
		}
		for _, number := range slices.Sorted(maps.Keys(results)) {
			r := &p.Results[j.Stage.Name][number]
			if err := json.Unmarshal(results[number], r); err != nil {
				return fmt.Errorf("reading the result of task %d: %w", number, err)
			}
			for _, notice := range r.Notices {
				if len(j.Notices) < maxNotices && !slices.Contains(j.Notices, notice) {
					j.Notices = append(j.Notices, notice)
				}
			}
			r.Notices = nil
		}
		// A job gives up its lease just before it is recorded as done: a build by publishing, and
		// a transform after its last task. If that step is repeated, there is no lease to renew.
		allEnded := j.Next == j.Stage.Tasks && len(j.Pending) == len(results) && len(j.Aside) == 0
		if published != nil || j.Stage.Name == transforming && allEnded {
			return nil
		}
		return w.Draft.Renew(ctx)
	})
}

func (work jobWork) Advance(ctx context.Context, j *job.Job) (next *job.Stage, err error) {
	err = work.update(j, func(p *plan, w *workspace.Workspace) error {
		if err := p.end(j.Stage.Name); err != nil {
			return err
		}
		// Before the first stage the name is empty, which is at -1.
		if i := slices.Index(p.Stages, j.Stage.Name) + 1; i < len(p.Stages) {
			next = p.beginJobStage(i)
			return nil
		}
		if p.Next == nil {
			j.Outcome = p.transformOutcome()
			return w.Draft.Close()
		}
		j.Outcome, err = p.finishJob(ctx, w, j)
		return err
	})
	return next, err
}

// beginJobStage begins the stage at a position in the plan.
func (p *plan) beginJobStage(i int) *job.Stage {
	weight := func(names ...string) (sum float64) {
		for _, name := range names {
			sum += stages[name].weight
		}
		return sum
	}
	name, all := p.Stages[i], weight(p.Stages...)
	return &job.Stage{Name: name, Tasks: p.begin(name), Ordered: name == transforming, Before: weight(p.Stages[:i]...) / all, Share: weight(name) / all}
}

func (work jobWork) Suspend(ctx context.Context, j *job.Job) error {
	return work.with(j, func(_ *plan, w *workspace.Workspace) error { return w.Draft.Suspend(ctx) })
}

func (work jobWork) Abandon(ctx context.Context, j *job.Job) (outcome string, err error) {
	err = work.with(j, func(p *plan, w *workspace.Workspace) error {
		if err := w.Draft.Close(); err != nil {
			return err
		}
		m, err := publishedBy(ctx, w.Index, j)
		if m != nil {
			outcome = p.report(m).outcome()
		}
		return err
	})
	return outcome, err
}

// publishedBy returns the current generation if it stems from a job, whose last
// step may have been cut off before it could say so. Otherwise it returns nil.
func publishedBy(ctx context.Context, index *catalog.Index, j *job.Job) (*shardfmt.Manifest, error) {
	head, err := index.Head(ctx)
	if errors.Is(err, catalog.ErrNoIndex) {
		return nil, nil
	}
	if err != nil || head.Job != j.ID {
		return nil, err
	}
	return head.Manifest, nil
}

// finishJob is finish for a job, which may be repeated.
func (p *plan) finishJob(ctx context.Context, w *workspace.Workspace, j *job.Job) (outcome string, err error) {
	m, err := publishedBy(ctx, w.Index, j)
	if err != nil {
		return "", err
	}
	if m != nil {
		return p.report(m).outcome(), nil
	}
	w.OnNotice = func(text string) { j.Notices = append(j.Notices, text) }
	report, err := p.finish(ctx, w, j.ID, nil)
	if err != nil {
		return "", err
	}
	return report.outcome(), nil
}

// outcome is the report as a job's record has it.
func (r *Report) outcome() string {
	outcome := fmt.Sprintf("published generation %s, with %s", r.Generation, english.Plural(r.Documents, "document", ""))
	if r.Nodes > 0 {
		outcome += " and " + english.Plural(int(r.Edges), "edge", "")
	}
	if r.Expired > 0 {
		outcome += "; " + english.Plural(r.Expired, "was", "were") + " past the retention"
	}
	if r.Replaced > 0 {
		outcome += "; " + english.Plural(r.Replaced, "row was", "rows were") + " replaced by a later one with the same id"
	}
	return outcome
}
