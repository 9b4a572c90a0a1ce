// Package job keeps track, in a store, of work that is done in stages of tasks.
//
// It has no scheduler. A runner calls Step, runs the tasks that it names by
// calling Task, calls SetAside for any that keeps failing, and begins again.
// RunLocally does that with goroutines, and a state machine does it on AWS. Every
// call can be repeated, and may overlap with its repeat.
//
// A job is laid out as
//
//	INDEX/jobs/ID/job.json   its plan and progress, changed by conditional swaps
//	INDEX/jobs/ID/marks/R-T  the outcome of task T in round R, until a Step takes it in
//	INDEX/jobs/ID/chunks/    what its tasks pass on
package job

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// version is that of job.json.
const version = 2

// Ref names a job.
type Ref struct {
	Index string `json:"index"`
	ID    string `json:"id"`
}

// State says how a job stands. One whose runner was killed is still Running.
type State string

// The states of a job. A Failed one can be resumed.
const (
	Running   State = "running"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Done      State = "done"
)

// Job is what job.json holds.
type Job struct {
	Version int `json:"version"`
	Ref
	// Title says what the job does, such as "rebuild".
	Title string `json:"title"`
	State State  `json:"state"`
	// Outcome is what a job that is done did, or why one failed.
	Outcome string   `json:"outcome,omitempty"`
	Notices []string `json:"notices,omitempty"`
	// Workers is how many tasks the runner does at once.
	Workers int       `json:"workers"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Resumed is when the present run began, and ResumedAt the fraction done by then.
	Resumed   time.Time `json:"resumed"`
	ResumedAt float64   `json:"resumed_at"`

	Stage Stage `json:"stage"`
	// Round counts stages and resumptions, so that no old mark is taken for a new one.
	Round int `json:"round"`
	// Tasks below Next have been handed out. Those that are neither Pending nor
	// Aside are done.
	Next    int       `json:"next"`
	Pending []int     `json:"pending,omitempty"`
	Aside   []Failure `json:"aside,omitempty"`

	// Plan belongs to the Work, and is nil once that has ended or been abandoned.
	Plan json.RawMessage `json:"plan,omitempty"`

	stored store.Version
}

// Stage is tasks that do not depend on each other.
type Stage struct {
	Name  string `json:"name"`
	Tasks int    `json:"tasks"`
	// Ordered keeps tasks from starting far ahead of those that have not ended.
	Ordered bool `json:"ordered,omitempty"`
	// Before and Share are the fractions of the job's time that the earlier stages
	// and this one are expected to take.
	Before float64 `json:"before"`
	Share  float64 `json:"share"`
}

// Failure is a task that was set aside.
type Failure struct {
	Task  int    `json:"task"`
	Cause string `json:"cause"`
}

// Work is what a job does.
type Work interface {
	// Run does a task, and returns what Absorb needs to know of it.
	Run(ctx context.Context, j *Job, task int) (result json.RawMessage, err error)
	// Absorb takes the results of some tasks into the plan. Every step calls it.
	Absorb(ctx context.Context, j *Job, results map[int]json.RawMessage) error
	// Advance plans the stage after j.Stage. If none is left it ends the work, sets
	// j.Outcome and returns nil.
	Advance(ctx context.Context, j *Job) (*Stage, error)
	// Suspend is told that a job has failed, and that nothing runs until it is resumed.
	Suspend(ctx context.Context, j *Job) error
	// Abandon lets go of what a job holds, after which it cannot end. It gives an
	// outcome if the job had ended, unrecorded, before that.
	Abandon(ctx context.Context, j *Job) (outcome string, err error)
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error of Work that trying again will not mend.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// Board is the jobs of a store.
type Board struct {
	Store store.Store
	Work  Work
}

// NewRef names a new job of an index. Ids sort by time.
func NewRef(index string) Ref {
	return Ref{index, time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])}
}

var idPattern = regexp.MustCompile(`^[0-9a-z-]{1,40}$`)

func (r Ref) folder() string { return catalog.JobPrefix(r.Index) + r.ID + "/" }
func (r Ref) key() string    { return r.folder() + catalog.JobFile }

// ChunkKey returns where the job keeps a chunk.
func (r Ref) ChunkKey(name string) string { return r.folder() + catalog.JobChunks + name }

// Create records a job that has yet to take its first Step.
func (b *Board) Create(ctx context.Context, ref Ref, title string, workers int, plan json.RawMessage) error {
	now := time.Now().UTC()
	return b.save(ctx, &Job{Ref: ref, Title: title, State: Running, Workers: workers, Created: now, Resumed: now, Plan: plan})
}

// Get reads a job.
func (b *Board) Get(ctx context.Context, ref Ref) (*Job, error) {
	missing := fmt.Errorf("%s has no job %.60q", ref.Index, ref.ID)
	if schema.CheckName(ref.Index) != nil || !idPattern.MatchString(ref.ID) {
		return nil, missing
	}
	data, stored, err := b.Store.Get(ctx, ref.key())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing
	} else if err != nil {
		return nil, err
	}
	j := &Job{stored: stored}
	if err := shardfmt.DecodeVersioned(ref.key(), data, version, j); err != nil {
		return nil, err
	}
	if j.Ref != ref {
		return nil, fmt.Errorf("%s is damaged: it is the record of another job", ref.key())
	}
	return j, nil
}

// List returns the jobs of every index, published or not, oldest first.
func (b *Board) List(ctx context.Context) (refs []Ref, err error) {
	folders, err := b.Store.Folders(ctx)
	for _, index := range folders {
		if schema.CheckName(index) != nil {
			continue
		}
		objects, err := b.Store.List(ctx, catalog.JobPrefix(index))
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			id, _, _ := strings.Cut(strings.TrimPrefix(object.Key, catalog.JobPrefix(index)), "/")
			if ref := (Ref{index, id}); object.Key == ref.key() {
				refs = append(refs, ref)
			}
		}
	}
	slices.SortFunc(refs, func(a, b Ref) int { return strings.Compare(a.ID, b.ID) })
	return refs, err
}

func (b *Board) save(ctx context.Context, j *Job) error {
	j.Version = version // a job that an earlier release began may have new keys by now
	j.Updated = time.Now().UTC()
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return b.Store.Swap(ctx, j.key(), data, j.stored)
}

// update changes a job, again if someone else came between.
func (b *Board) update(ctx context.Context, ref Ref, change func(*Job) error) (*Job, error) {
	for {
		j, err := b.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if err := change(j); err != nil {
			return nil, err
		}
		if err := b.save(ctx, j); !errors.Is(err, store.ErrConflict) {
			return j, err
		}
	}
}
