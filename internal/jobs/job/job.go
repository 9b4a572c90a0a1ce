// Package job coordinates distributed work through nothing but a store.
//
// A job is a sequence of stages, and a stage is a set of tasks that do not depend on each
// other. What they do is up to a [Work]. This package records which have been done.
//
// There is no scheduler. A runner calls [Board.Step], runs each task that it names by calling
// [Board.Task], calls [Board.SetAside] for any that keeps failing, and steps again until the
// job is no longer Running. [Board.RunLocally] is that loop with goroutines, and package
// stepfunctions has a state machine run it on AWS.
//
// A job is stored as
//
//	INDEX/jobs/ID/job.json   its record: the plan and the progress
//	INDEX/jobs/ID/marks/R-T  the outcome of task T in round R, until a step absorbs it
//	INDEX/jobs/ID/chunks/    the data that its tasks pass to later stages
//
// # Invariants
//
// A runner may be killed between any two calls to the store, a call that reports a failure
// may have taken effect, and several runners may work on one job at once. There are no locks,
// and these rules make that safe.
//
//  1. The record changes only by compare-and-swap. Whoever loses a race reads it again and
//     redoes the change. So Absorb, Advance and Abandon may be called for a record that is then
//     thrown away, and whatever they do outside the record must bear repeating.
//
//  2. A task never writes the record, or thousands of them would contend for it. It writes a
//     mark, which is created only if there is none, so the first outcome stands.
//
//  3. A task runs at least once, and its result is absorbed into the stored plan exactly once.
//     The one swap that saves the result also takes the task out of Pending, and only the marks
//     of pending tasks are read. Marks are deleted after that swap, so a crash leaves litter and
//     loses nothing. A slow duplicate may still be running during a later stage, or after the job
//     has ended, and the Work must tolerate that.
//
//  4. A mark counts only in its own round. The round goes up with each stage, and whenever tasks
//     that were set aside get another chance. So a late mark is not taken for that of the next
//     stage's task of the same number, nor an old failure for a new one.
//
//  5. A stage begins only when every task of the one before has succeeded. A task that is set
//     aside lets the rest of its stage go on, and then fails the job.
//
//  6. Done and Cancelled are final, and only the record outlives them. The one exception is a
//     cancellation that finds the work already published, and so corrects the state to Done.
//     A Failed job keeps its plan and its chunks, for [Board.Resume].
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

// State says how a job stands. A job whose runner was killed is still Running.
type State string

// The states of a job. A Failed one can be resumed.
const (
	Running   State = "running"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Done      State = "done"
)

func (s State) final() bool { return s == Done || s == Cancelled }

// Job is a job's record, job.json.
type Job struct {
	Version int `json:"version"`
	Ref
	// Title says what the job does, such as "rebuild".
	Title string `json:"title"`
	State State  `json:"state"`
	// Outcome says what a Done job did, or why a Failed one failed.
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
	// Round is part of the key of every mark, so that no old one is taken for a new one.
	Round int `json:"round"`
	// Tasks below Next have been handed out. Those that are neither Pending nor
	// Aside are done.
	Next    int       `json:"next"`
	Pending []int     `json:"pending,omitempty"`
	Aside   []Failure `json:"aside,omitempty"`

	// Plan is the state of the Work, and is opaque here. It is nil once the work has
	// ended or been abandoned.
	Plan json.RawMessage `json:"plan,omitempty"`

	// stored is the version that was read, which the next swap expects.
	stored store.Version
}

// Stage is a set of tasks, numbered from 0, that do not depend on each other.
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
	// Absorb merges the results of some tasks into j.Plan. Every step calls it, even with none.
	Absorb(ctx context.Context, j *Job, results map[int]json.RawMessage) error
	// Advance plans the stage after j.Stage. If none is left it ends the work, sets
	// j.Outcome and returns nil.
	Advance(ctx context.Context, j *Job) (*Stage, error)
	// Suspend is told that a job has failed, and that nothing runs until it is resumed.
	Suspend(ctx context.Context, j *Job) error
	// Abandon releases what a cancelled job holds, after which the job cannot publish.
	// If it has published already, and only its record lags, Abandon returns the outcome.
	Abandon(ctx context.Context, j *Job) (outcome string, err error)
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error of a Work that trying again will not mend. From a task it
// sets the task aside at once, and from a step it fails the job.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// Board reads and changes the jobs of one store. It has no state of its own, so any
// number of processes may have one.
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
func (r Ref) marks() string  { return r.folder() + "marks/" }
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
	if err != nil {
		return nil, err
	}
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
	return refs, nil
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

// update changes a job's record. If another runner saves first, it reads the record
// again and repeats the change. It need not back off, since that runner has made progress.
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
