package job

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func TestStagesRunInTurnAndOnlyTheRecordIsLeft(t *testing.T) {
	f := newFixture(t, 3, 0, 5)
	f.runTo(Done, "counted")
	for task := range 5 {
		f.wantRuns(2, task, 1)
	}
	f.wantObjects(1)
	if s := f.status(); s.Fraction != 1 || s.Plan != nil {
		t.Errorf("a job that is done has come %v of the way, with the plan %s", s.Fraction, s.Plan)
	}
	f.runTo(Done, "counted")
	f.refused(f.board.Resume(t.Context(), f.ref, 0), "cannot be resumed")
	f.refused(f.board.Cancel(t.Context(), f.ref), "already done")
}

func TestWindows(t *testing.T) {
	for _, c := range []struct {
		tasks   int
		ordered bool
		want    int
	}{{100, false, 100}, {maxWindow + 1, false, maxWindow}, {100, true, 2 * tasksPerWorker}, {50 * maxSteps, true, 51}} {
		f := newFixture(t, c.tasks)
		f.ordered = c.ordered
		first := f.step()
		if len(first.Tasks) != c.want {
			t.Errorf("%+v: the first step has %d tasks", c, len(first.Tasks))
		}
		f.ok(f.board.Task(t.Context(), Task{f.ref, first.Round, 0}))
		if next := f.step(); !slices.Equal(next.Tasks, first.Tasks[1:]) {
			t.Errorf("%+v: the window moved on before its tasks had ended", c)
		}
	}
}

func TestATaskThatHasEndedOrIsNotWantedDoesNothing(t *testing.T) {
	f := newFixture(t, 1, 1)
	first := Task{f.ref, f.step().Round, 0}
	f.ok(f.board.Task(t.Context(), first))
	f.ok(f.board.Task(t.Context(), first))
	f.ok(f.board.SetAside(t.Context(), first, "the first mark stands"))
	f.step()
	f.ok(f.board.Task(t.Context(), first))
	f.ok(f.board.SetAside(t.Context(), first, "a late mark is not the next stage's"))
	f.wantRuns(1, 0, 0)
	f.runTo(Done, "counted")
	f.wantRuns(0, 0, 1)
}

func TestFailuresAreRetriedAndThenSetAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 4, 1)
		f.onRun = func(_ context.Context, _, task, attempt int) error {
			switch {
			case task == 0 && attempt < 3, task == 1:
				return errBroken
			case task == 2:
				return Permanent(errBroken)
			}
			return nil
		}
		f.runTo(Failed, "stage 0: 2 of 4 tasks were set aside; the first, task 1: broken")
		for task, want := range []int{3, 3, 1, 1} {
			f.wantRuns(0, task, want)
		}
		f.wantRuns(1, 0, 0)
		f.wantObjects(2) // the chunk stays
		if f.suspended != 1 {
			t.Errorf("the work was suspended %d times", f.suspended)
		}

		f.onRun = nil
		f.ok(f.board.Resume(t.Context(), f.ref, 5))
		if s := f.status(); s.Workers != 5 || s.Outcome != "" || s.Fraction != 0.25 {
			t.Errorf("resumed as %+v, at %v", s.Job, s.Fraction)
		}
		f.runTo(Done, "counted")
		for task, want := range []int{3, 4, 2, 1} {
			f.wantRuns(0, task, want)
		}
	})
}

func TestAStageThatMostlyFailsIsGivenUpEarly(t *testing.T) {
	f := newFixture(t, 500)
	f.ordered = true
	f.onRun = func(context.Context, int, int, int) error { return Permanent(errBroken) }
	f.runTo(Failed, "16 of 500 tasks")
}

func TestAStepThatFailsFailsTheJob(t *testing.T) {
	for want, cause := range map[int]error{1: Permanent(errBroken), 3: errBroken} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, 2)
			attempts := 0
			f.onAdvance = func() error {
				attempts++
				return cause
			}
			_, _ = f.board.RunLocally(t.Context(), f.ref)
			if s := f.status(); s.State != Failed || s.Outcome != "broken" || attempts != want {
				t.Errorf("the job is %s: %q after %d attempts, want %d", s.State, s.Outcome, attempts, want)
			}
			f.onAdvance = nil
			f.ok(f.board.Resume(t.Context(), f.ref, 0))
			f.runTo(Done, "counted")
		})
	}
}

func TestAnInterruptedJobGoesOnWhereItStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 10)
		f.onRun = func(ctx context.Context, _, _, _ int) error {
			time.Sleep(time.Minute)
			return Permanent(ctx.Err()) // an interruption sets no task aside, whatever the work makes of it
		}
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		if _, err := f.board.RunLocally(ctx, f.ref); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		// Two workers have done four tasks in three minutes, and the step has not absorbed them.
		if s := f.status(); s.State != Running || s.Ended != 4 || s.Left.Round(time.Second) != 270*time.Second {
			t.Errorf("the job is %s, with %d tasks ended and %s left", s.State, s.Ended, s.Left)
		}
		f.ok(f.board.Resume(t.Context(), f.ref, 0))
		f.runTo(Done, "counted")
		for task, want := range []int{1, 1, 1, 1, 2, 2, 1, 1, 1, 1} {
			f.wantRuns(0, task, want)
		}
	})
}

func TestCancellingStopsARunnerAndItsWatcher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 10)
		f.onRun = func(context.Context, int, int, int) error {
			time.Sleep(time.Minute)
			return nil
		}
		// This falls between two looks of the watcher, which could otherwise count marks while they are being deleted.
		time.AfterFunc(90*time.Second+time.Second/2, func() { f.ok(f.board.Cancel(t.Context(), f.ref)) })
		var runner sync.WaitGroup
		runner.Go(func() { f.runTo(Cancelled, "") })
		ended := 0
		f.ok(f.board.Watch(t.Context(), f.ref, func(s *Status) error {
			ended = s.Ended
			return nil
		}))
		runner.Wait()
		if len(f.runs) != 4 || ended != 2 || f.abandoned != 1 {
			t.Errorf("%d tasks ran, %d were seen to end, and the work was abandoned %d times", len(f.runs), ended, f.abandoned)
		}
		f.wantObjects(1) // the marks of the two that were under way are gone too
		f.refused(f.board.Resume(t.Context(), f.ref, 0), "cannot be resumed")
	})
}

func TestACancellationCanBeRepeatedAndMayComeTooLate(t *testing.T) {
	f := newFixture(t, 1)
	f.onAbandon = func() (string, error) { return "", errBroken }
	f.refused(f.board.Cancel(t.Context(), f.ref), "broken")
	f.onAbandon = func() (string, error) { return "published", nil }
	f.refused(f.board.Cancel(t.Context(), f.ref), "has already published")
	f.runTo(Done, "published")
}

func TestAStepThatLosesItsRaceKeepsTheMarks(t *testing.T) {
	f := newFixture(t, 1, 1)
	f.ok(f.board.Task(t.Context(), Task{f.ref, f.step().Round, 0}))
	f.onAdvance = func() error { return f.board.Fail(t.Context(), f.ref, "another runner gave up") }
	f.runTo(Failed, "another runner gave up")
	f.onAdvance = nil
	f.ok(f.board.Resume(t.Context(), f.ref, 0))
	f.runTo(Done, "counted")
	f.wantRuns(0, 0, 1)
}

// The work itself checks that each result is absorbed once, and in its own stage.
func TestTwoRunnersRaceOnAStoreThatFails(t *testing.T) {
	for seed := range uint64(50) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { race(t, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func race(t *testing.T, dice *rand.Rand) {
	f := newFixture(t, dice.IntN(40), dice.IntN(40), dice.IntN(5))
	f.ordered = dice.IntN(2) == 0
	var mu sync.Mutex
	roll := func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		return dice.IntN(n)
	}
	// Each call is delayed, and may fail either before it takes effect or after.
	flaky := &Board{Work: f.counting, Store: storetest.Hooked{Store: f.board.Store, Hook: func(call func() error) error {
		time.Sleep(time.Duration(roll(int(time.Second))))
		switch roll(40) {
		case 0:
			return errBroken
		case 1:
			_ = call()
			return errBroken
		}
		return call()
	}}}
	for round := 0; f.status().State != Done; round++ {
		if round == 100 {
			t.Fatalf("the job does not end: %+v", f.status().Job)
		}
		f.ok(f.board.Resume(t.Context(), f.ref, 0))
		var runners sync.WaitGroup
		for range 2 {
			runners.Go(func() {
				ctx, kill := context.WithTimeout(t.Context(), time.Duration(1+roll(200))*time.Second)
				defer kill()
				_, _ = flaky.RunLocally(ctx, f.ref)
			})
		}
		runners.Wait()
	}
	f.runTo(Done, "counted")
	f.wantObjects(1)
}

func TestListAndGet(t *testing.T) {
	f := newFixture(t)
	older := Ref{"teams", "19990101-000000-abcd"}
	f.ok(f.board.Create(t.Context(), older, "count", 1, nil))
	if refs, err := f.board.List(t.Context()); err != nil || !slices.Equal(refs, []Ref{older, f.ref}) {
		t.Errorf("listed %v, %v", refs, err)
	}
	for _, ref := range []Ref{{"people", "absent"}, {"people", "a/b"}, {"", f.ref.ID}} {
		_, err := f.board.Get(t.Context(), ref)
		f.refused(err, "has no job")
		f.refused(f.board.SetAside(t.Context(), Task{Ref: ref}, "broken"), "has no job")
	}
	record, _, err := f.board.Store.Get(t.Context(), older.key())
	f.ok(err)
	misplaced := Ref{"teams", "copy"}
	f.ok(f.board.Store.Swap(t.Context(), misplaced.key(), record, ""))
	_, err = f.board.Get(t.Context(), misplaced)
	f.refused(err, "the record of another job")
}

// BenchmarkRunLocally measures the bookkeeping of a job whose tasks do next to nothing.
// Every task reads the record, which lists its whole window, so the cost of one grows with that.
func BenchmarkRunLocally(b *testing.B) {
	for _, tasks := range []int{10, 1000} {
		b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) {
			for b.Loop() {
				newFixture(b, tasks).runTo(Done, "counted")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*tasks), "µs/task")
		})
	}
}
