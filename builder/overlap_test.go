package builder

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func TestAChangeAsABuildBeginsIsNotLost(t *testing.T) {
	o := people(t, peopleSchema)
	o.Docs = []string{filepath.Dir(o.Docs[0])}
	must(Build(t.Context(), o))
	w := writerOf(t, o)
	arrive := sync.OnceFunc(func() {
		if err := os.WriteFile(filepath.Join(o.Docs[0], "late.csv"), []byte("id,name,age\nlate,comer,7\n"), 0o600); err != nil {
			t.Error(err)
		}
		commit(t, w, put("late", "comer"))
	})
	must(buildIn(t.Context(), storetest.Hooked{Store: w.Index().Store(), Hook: func(call func() error) error {
		arrive()
		return call()
	}}, o))
	if stored(t, w)["late"] == "" {
		t.Error("a document of both the source and the index is gone")
	}
}

func TestAKilledCompactionDelaysNoErasure(t *testing.T) {
	o := people(t, peopleSchema)
	must(Build(t.Context(), o))
	w := writerOf(t, o)
	commit(t, w, put("leaver", "zyzzyva"))
	commit(t, w, `{"op":"delete","id":"leaver"}`)
	if err := must(w.Index().Begin(t.Context())).Lease(t.Context(), catalog.Compaction, nil); err != nil {
		t.Fatal(err)
	}
	commit(t, w, `{"op":"delete","id":"leaver"}`)
	must(compact.Run(t.Context(), w.Index(), compact.Options{}))
	must(w.Index().Collect(t.Context(), catalog.CollectOptions{ExpireCursors: true}))
	if left := filesHolding(t, o.Store, "leaver"); left != nil {
		t.Errorf("the deleted are still in %q", left)
	}
}

func TestAnOvertakenCompactionStartsAgain(t *testing.T) {
	for name, rival := range map[string]func(*testing.T, *writer.Writer, Options){
		"compaction": func(t *testing.T, w *writer.Writer, _ Options) {
			must(compact.Run(t.Context(), w.Index(), compact.Options{}))
		},
		"build": func(t *testing.T, _ *writer.Writer, o Options) { o.Docs = nil; must(Build(t.Context(), o)) },
	} {
		t.Run(name, func(t *testing.T) {
			o := people(t, peopleSchema)
			must(Build(t.Context(), o))
			w := writerOf(t, o)
			commit(t, w, `{"op":"delete","id":"1"}`)
			overtake := sync.OnceFunc(func() {
				rival(t, w, o)
				commit(t, w, `{"op":"delete","id":"2"}`)
				must(w.Index().Collect(t.Context(), catalog.CollectOptions{ExpireCursors: true}))
			})
			must(compact.Run(t.Context(), w.Index(), compact.Options{Progress: func(Progress) { overtake() }}))
			if m := published(t, o); m.Count() != 498 || m.Unerased {
				t.Errorf("%d documents are left, and unerased is %v", m.Count(), m.Unerased)
			}
		})
	}
}

func TestACancelledJobNeverSeemsToHaveFailed(t *testing.T) {
	o := people(t, peopleSchema)
	must(Build(t.Context(), o))
	writers := must(writer.Open(t.Context(), writer.Options{Store: o.Store}))
	defer writers.Close()
	runner := pipeline.Jobs(writers, nil)
	ref := must(must(pipeline.ProposeBuild(t.Context(), writers.Store(), pipeline.Options(o))).Start(t.Context(), runner, 1))
	// The runner takes a step after the canceller's first few calls, but must not outrun it for ever.
	steps := 20
	canceller := writer.New(storetest.Hooked{Store: writers.Store(), Hook: func(call func() error) error {
		err := call()
		if steps--; steps >= 0 {
			if step := must(runner.Step(t.Context(), ref)); step.State == job.Failed {
				t.Error(step.Outcome)
			}
		}
		return err
	}}, writer.Options{})
	defer canceller.Close()
	if err := pipeline.Jobs(canceller, nil).Cancel(t.Context(), ref); err != nil {
		t.Fatal(err)
	}
	if j, holds := must(runner.Get(t.Context(), ref)), published(t, o).Upkeep.Leases; j.State != job.Cancelled || len(holds) > 0 {
		t.Errorf("the job is %s, and leaves %v", j.State, holds)
	}
}
