package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tsute-search/tsute/internal/storage/store"
)

// memory is the part of a store that jobs use. A folder would spend the tests' time on fsync.
type memory struct {
	store.Store
	mu       sync.Mutex
	data     map[string][]byte
	versions map[string]store.Version
	writes   int
}

func (m *memory) Get(ctx context.Context, key string) ([]byte, store.Version, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() == nil && m.versions[key] == "" {
		return nil, "", fs.ErrNotExist
	}
	return m.data[key], m.versions[key], ctx.Err()
}

func (m *memory) Swap(ctx context.Context, key string, data []byte, expect store.Version) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if m.versions[key] != expect {
		return store.ErrConflict
	}
	m.writes++
	m.data[key] = data
	m.versions[key] = store.Version(fmt.Sprint(m.writes))
	return nil
}

func (m *memory) List(_ context.Context, prefix string) (objects []store.Object, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(m.data)) {
		if strings.HasPrefix(key, prefix) {
			objects = append(objects, store.Object{Key: key})
		}
	}
	return objects, nil
}

func (m *memory) Folders(ctx context.Context) (names []string, err error) {
	objects, err := m.List(ctx, "")
	for _, object := range objects {
		name, _, _ := strings.Cut(object.Key, "/")
		names = append(names, name)
	}
	return slices.Compact(names), err
}

func (m *memory) Delete(_ context.Context, keys ...string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range keys {
		delete(m.data, key)
		delete(m.versions, key)
	}
	return nil
}

// tally is the plan of the tests' work: for each stage begun, how often each task was absorbed.
type tally [][]int

// counting is a Work that checks the package's invariants as it goes.
type counting struct {
	tb      testing.TB
	stages  []int // how many tasks each has
	ordered bool
	// onRun and onAdvance, if set, may delay or fail those calls.
	onRun     func(ctx context.Context, stage, task, attempt int) error
	onAdvance func() error
	onAbandon func() (outcome string, err error)

	mu                   sync.Mutex
	runs                 map[[2]int]int
	suspended, abandoned int
}

func (c *counting) Run(ctx context.Context, j *Job, task int) (json.RawMessage, error) {
	stage := len(tallyOf(j)) - 1
	c.mu.Lock()
	c.runs[[2]int{stage, task}]++
	attempt := c.runs[[2]int{stage, task}]
	c.mu.Unlock()
	if c.onRun != nil {
		if err := c.onRun(ctx, stage, task, attempt); err != nil {
			return nil, err
		}
	}
	return json.Marshal([2]int{stage, task})
}

func (c *counting) Absorb(_ context.Context, j *Job, results map[int]json.RawMessage) (err error) {
	plan := tallyOf(j)
	for task, result := range results {
		stage := len(plan) - 1
		if want := fmt.Sprintf("[%d,%d]", stage, task); string(result) != want {
			c.tb.Errorf("the result of %s was absorbed as that of %s", result, want)
		}
		plan[stage][task]++
	}
	j.Plan, err = json.Marshal(plan)
	return err
}

func (c *counting) Advance(_ context.Context, j *Job) (_ *Stage, err error) {
	if c.onAdvance != nil {
		if err := c.onAdvance(); err != nil {
			return nil, err
		}
	}
	plan := tallyOf(j)
	if slices.ContainsFunc(slices.Concat(plan...), func(times int) bool { return times != 1 }) {
		c.tb.Errorf("a stage has ended with its tasks absorbed %v times", plan)
	}
	next := len(plan)
	if next == len(c.stages) {
		j.Outcome = "counted"
		return nil, nil
	}
	j.Plan, err = json.Marshal(append(plan, make([]int, c.stages[next])))
	share := 1 / float64(len(c.stages))
	return &Stage{Name: fmt.Sprint("stage ", next), Tasks: c.stages[next], Ordered: c.ordered, Before: float64(next) * share, Share: share}, err
}

func (c *counting) Suspend(context.Context, *Job) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.suspended++
	return nil
}

func (c *counting) Abandon(context.Context, *Job) (string, error) {
	c.abandoned++
	if c.onAbandon != nil {
		return c.onAbandon()
	}
	return "", nil
}

func tallyOf(j *Job) (plan tally) {
	if err := json.Unmarshal(j.Plan, &plan); err != nil {
		panic(err)
	}
	return plan
}

var errBroken = errors.New("broken")

// fixture is one job of counting, with two workers.
type fixture struct {
	*counting
	board *Board
	ref   Ref
}

func newFixture(tb testing.TB, stages ...int) *fixture {
	work := &counting{tb: tb, stages: stages, runs: map[[2]int]int{}}
	objects := &memory{data: map[string][]byte{}, versions: map[string]store.Version{}}
	f := &fixture{work, &Board{objects, work}, NewRef("people")}
	f.ok(f.board.Create(tb.Context(), f.ref, "count", 2, json.RawMessage("[]")))
	f.ok(objects.Swap(tb.Context(), f.ref.ChunkKey("rows"), nil, ""))
	return f
}

func (f *fixture) ok(err error) {
	f.tb.Helper()
	if err != nil {
		f.tb.Fatal(err)
	}
}

func (f *fixture) refused(err error, says string) {
	f.tb.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		f.tb.Errorf("got %v, want an error that says %q", err, says)
	}
}

func (f *fixture) step() *Step {
	f.tb.Helper()
	step, err := f.board.Step(f.tb.Context(), f.ref)
	f.ok(err)
	return step
}

func (f *fixture) status() *Status {
	f.tb.Helper()
	s, err := f.board.Status(f.tb.Context(), f.ref)
	f.ok(err)
	return s
}

// runTo runs the job to its end, which must be the one given.
func (f *fixture) runTo(state State, outcome string) {
	f.tb.Helper()
	step, err := f.board.RunLocally(f.tb.Context(), f.ref)
	f.ok(err)
	if step.State != state || !strings.Contains(step.Outcome, outcome) {
		f.tb.Fatalf("the job is %s: %q, want %s: %q", step.State, step.Outcome, state, outcome)
	}
}

func (f *fixture) wantRuns(stage, task, want int) {
	f.tb.Helper()
	if got := f.runs[[2]int{stage, task}]; got != want {
		f.tb.Errorf("task %d of stage %d ran %d times, want %d", task, stage, got, want)
	}
}

// wantObjects counts what the job has in the store, its record included.
func (f *fixture) wantObjects(want int) {
	f.tb.Helper()
	objects, err := f.board.Store.List(f.tb.Context(), f.ref.folder())
	f.ok(err)
	if len(objects) != want {
		f.tb.Errorf("the job has %v, want %d objects", objects, want)
	}
}
