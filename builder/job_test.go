package builder

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/transform"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

type object = map[string]any

func (l *life) writers(s store.Store) *writer.Writers {
	w := writer.New(s, writer.Options{})
	l.Cleanup(func() { _ = w.Close() })
	return w
}

// runJob has a few runners die at random, with something happening after each,
// before one is left in peace.
func (l *life) runJob(p *pipeline.Proposal, transformer transform.Func, between func()) {
	l.Helper()
	p.Limits = pipeline.Limits{ChunkBytes: 40 * l.size.Documents, EntriesPerRange: 4 * l.size.Documents}
	board := pipeline.Jobs(l.writers(l.store), transformer)
	ref := must(p.Start(l.Context(), board, 1+l.g.IntN(3)))
	for deaths := l.g.IntN(6); ; deaths-- {
		if between(); must(board.Get(l.Context(), ref)).State == job.Done {
			return
		}
		if err := board.Resume(l.Context(), ref, 0); err != nil {
			l.Fatal(err)
		}
		if deaths > 0 {
			_, _ = pipeline.Jobs(l.writers(l.faultyWithin(90)), transformer).RunLocally(l.Context(), ref)
		} else if step := must(board.RunLocally(l.Context(), ref)); step.State != job.Done {
			l.Fatal(step.Outcome)
		}
	}
}

// publishByJob expects a job to make the index that of c, but for live changes.
func (l *life) publishByJob(p *pipeline.Proposal, c *plainscan.Corpus) {
	before, published := l.head().Built, false
	l.runJob(p, nil, func() {
		if !published && l.head().Built != before {
			published, l.builds = true, append(l.builds, c.Apply(l.meanwhile))
		}
		if l.g.IntN(2) == 0 {
			l.commit(l.store)
		}
		if l.g.IntN(4) == 0 && !l.guarded { // which has cursors to keep
			l.collect()
		}
	})
	if !published {
		l.Fatal("the job is done, and has published nothing")
	}
}

func (l *life) buildAsJob() {
	c, o := l.nextInput()
	l.publishByJob(must(pipeline.ProposeBuild(l.Context(), l.store, pipeline.Options(o))), c)
}

func (l *life) rebuild() {
	c := l.corpus().Compacted()
	if l.g.IntN(2) == 0 {
		var other object
		if err := json.Unmarshal(must(l.g.Corpus(plainscan.Size{Documents: 1, Words: 1})).SchemaFile, &other); err != nil {
			l.Fatal(err)
		}
		c = must(c.With("ranking", other["ranking"]))
	}
	if l.g.IntN(3) == 0 && l.size.Documents < 100 {
		c = must(c.With("partition", l.g.Partition()))
	}
	o := pipeline.RebuildOptions{Schema: file(l.T, "schema.yaml", string(c.SchemaFile)), Shards: max(0, l.g.IntN(8)-4)}
	l.publishByJob(must(pipeline.ProposeRebuild(l.Context(), l.store, o)), c)
}

// underSchema returns a corpus with an edited schema, and the values of the fields that stay.
func underSchema(c *plainscan.Corpus, edit func(schema, fields object)) *plainscan.Corpus {
	var schema object
	if err := json.Unmarshal(c.SchemaFile, &schema); err != nil {
		panic(err)
	}
	edit(schema, schema["fields"].(object))
	next := must(plainscan.NewCorpus(schema))
	next.Edges = c.Edges
	for _, d := range c.Documents {
		values := make([][]any, len(next.Schema.Fields))
		for i, f := range next.Schema.Fields {
			if old := c.Schema.FieldIndex(f.Name); old >= 0 {
				values[i] = d.Values[old]
			}
		}
		next.Documents = append(next.Documents, plainscan.Document{ID: d.ID, Values: values})
	}
	return next
}

func TestRebuildWritesOnlyWhatIsTouched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLife(t, 0, plainscan.Size{Documents: 60, Words: 3})
		for _, c := range []struct {
			want string
			edit func(schema, fields object)
		}{
			{"", func(s, _ object) { s["ranking"].(object)["weights"] = object{"graph": 7} }},
			{"scores", func(s, _ object) { s["ranking"].(object)["signals"] = []object{{"field": "age", "half": 9}} }},
			{"index", func(_, f object) { f["text0"].(object)["weight"] = 77 }},
			{"index documents", func(_, f object) { f["zeal"] = object{"type": "text"} }},
			{"attributes documents", func(_, f object) { delete(f, "rating") }},
			{"index attributes documents", func(_, f object) { f["aim"] = object{"type": "text"} }},
		} {
			before, next := l.head(), underSchema(l.corpus(), c.edit)
			p := must(pipeline.ProposeRebuild(t.Context(), l.store, pipeline.RebuildOptions{Schema: file(t, "schema.yaml", string(next.SchemaFile))}))
			estimate := must(p.Estimate(t.Context()))
			l.runJob(p, nil, func() {})
			var rewritten []string
			for i, kind := range []string{"index", "attributes", "scores", "documents"} {
				if l.head().Shards[0].Segments[0].Blobs()[i].Name != before.Shards[0].Segments[0].Blobs()[i].Name {
					rewritten = append(rewritten, kind)
				}
			}
			if got := strings.Join(rewritten, " "); got != c.want || !slices.Equal(estimate.Rewritten, rewritten) {
				t.Errorf("rewrote %q after planning %q, want %q", got, estimate.Rewritten, c.want)
			}
			l.builds = append(l.builds, next)
			l.check("a rebuild of "+c.want, 30)
		}
	})
}

// birthdays is a transform that shows if it lands twice.
func birthdays(_ context.Context, _ string, lines []byte) (out []byte, err error) {
	for line := range bytes.Lines(lines) {
		var d object
		if err := json.Unmarshal(line, &d); err != nil {
			return nil, err
		}
		d["age"] = d["age"].(float64) + 100
		out = append(append(out, must(json.Marshal(d))...), '\n')
	}
	return out, nil
}

func peopleLife(t *testing.T, seed uint64) (*life, *writer.Writer) {
	o := people(t, peopleSchema)
	must(Build(t.Context(), o))
	l := &life{T: t, g: plainscan.NewGenerator(seed), size: plainscan.Size{Documents: 500}, store: must(folder.Open(o.Store))}
	l.index = must(catalog.Open(l.store, "people"))
	return l, writerOf(t, o)
}

func ages(t *testing.T, w *writer.Writer) map[string]int64 {
	found := map[string]int64{}
	eachStored(t, w, func(id string, values [][]schema.Value) { found[id] = values[1][0].Int() })
	return found
}

func TestTransformLandsOnceAndYieldsToLiveChanges(t *testing.T) {
	for seed := range *seeds / 2 {
		synctest.Test(t, func(t *testing.T) {
			l, w := peopleLife(t, seed)
			want := ages(t, w)
			for id, age := range want {
				if age >= 20 {
					want[id] += 100
				}
			}
			p := must(pipeline.ProposeRebuild(t.Context(), l.store, pipeline.RebuildOptions{Transform: "birthdays", Where: "age >= 20", OrderBy: "age", Batch: 25}))
			l.runJob(p, birthdays, func() {
				changed, deleted := fmt.Sprint(l.g.IntN(250)), fmt.Sprint(250+l.g.IntN(250))
				commit(t, w, put(changed, "live"), fmt.Sprintf(`{"op":"delete","id":%q}`, deleted))
				want[changed] = 7
				delete(want, deleted)
				must(compact.Run(t.Context(), w.Index(), compact.Options{}))
				l.collect()
			})
			if got := ages(t, w); !maps.Equal(got, want) {
				t.Errorf("seed %d: got %v\nwant %v", seed, got, want)
			}
			if holds := l.head().Upkeep.Leases; len(holds) > 0 {
				t.Errorf("the job still holds %v", holds)
			}
		})
	}
}

func TestTransformGoesInOrderAndSetsFailuresAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, w := peopleLife(t, 0)
		var mu sync.Mutex
		var seen []int
		broken := true
		writers := l.writers(l.store)
		board := pipeline.Jobs(writers, func(ctx context.Context, _ string, lines []byte) ([]byte, error) {
			mu.Lock()
			defer mu.Unlock()
			if broken && bytes.Contains(lines, []byte(`"id":"77"`)) {
				return nil, errors.New("77 is unlucky")
			}
			for line := range bytes.Lines(lines) {
				var d struct{ Age int }
				_ = json.Unmarshal(line, &d)
				seen = append(seen, -d.Age)
			}
			return birthdays(ctx, "", lines)
		})
		ref := must(must(pipeline.ProposeRebuild(t.Context(), writers.Store(), pipeline.RebuildOptions{Transform: "x", OrderBy: "age:desc", Batch: 20})).Start(t.Context(), board, 1))
		step := must(board.RunLocally(t.Context(), ref))
		if step.State != job.Failed || !strings.Contains(step.Outcome, "1 of 25 tasks") || !strings.Contains(step.Outcome, "77 is unlucky") {
			t.Fatalf("got %+v", step)
		}
		if len(seen) != 480 || !slices.IsSorted(seen) || ages(t, w)["77"] >= 100 {
			t.Errorf("the program saw %v", seen)
		}
		broken = false
		if err := board.Resume(t.Context(), ref, 2); err != nil {
			t.Fatal(err)
		}
		if step := must(board.RunLocally(t.Context(), ref)); step.Outcome != "transformed 500 documents" || len(seen) != 500 {
			t.Errorf("got %+v after %d documents", step, len(seen))
		}
	})
}

func TestTransformReadsWhatProgramsWrite(t *testing.T) {
	l, w := peopleLife(t, 0)
	want := ages(t, w)
	writers := l.writers(l.store)
	board := pipeline.Jobs(writers, func(ctx context.Context, _ string, lines []byte) ([]byte, error) {
		lines, err := birthdays(ctx, "", lines)
		return []byte("\ufeff" + strings.NewReplacer("{", "{\r\n  \"nickname\": 1,\r\n", "}", "\r\n}").Replace(string(lines))), err
	})
	ref := must(must(pipeline.ProposeRebuild(t.Context(), writers.Store(), pipeline.RebuildOptions{Transform: "x", Batch: 200})).Start(t.Context(), board, 1))
	must(board.RunLocally(t.Context(), ref))
	for id := range want {
		want[id] += 100
	}
	if j := must(board.Get(t.Context(), ref)); !maps.Equal(ages(t, w), want) || len(j.Notices) != 1 || !strings.Contains(j.Notices[0], `lacks: "nickname"`) {
		t.Errorf("got %q, with the notices %q", j.Outcome, j.Notices)
	}
}

func TestBatchesKeepWorkersBusyAndTasksFew(t *testing.T) {
	for documents, want := range map[int]int{6: 1, 100: 5, 9372: 36, 1_000_000: 1000, 200_000_000: 20_000} {
		if got := (transform.Spec{}).Batches(documents); got != want {
			t.Errorf("%d documents make %d tasks, want %d", documents, got, want)
		}
	}
}

func TestJobsThatCannotEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := people(t, peopleSchema)
		must(Build(t.Context(), o))
		writers := must(writer.Open(t.Context(), writer.Options{Store: o.Store}))
		defer writers.Close()
		var output string
		board := pipeline.Jobs(writers, func(context.Context, string, []byte) ([]byte, error) { return []byte(output), nil })
		fails := func(p *pipeline.Proposal, meanwhile func(), want string) {
			t.Helper()
			ref := must(p.Start(t.Context(), board, 2))
			meanwhile()
			before := published(t, o).Generation
			if step := must(board.RunLocally(t.Context(), ref)); step.State != job.Failed || !strings.Contains(step.Outcome, want) {
				t.Errorf("got %+v, want %q", step, want)
			}
			if err := board.Cancel(t.Context(), ref); err != nil {
				t.Fatal(err)
			}
			files := must(writers.Store().List(t.Context(), catalog.JobPrefix("people")+ref.ID))
			if m := published(t, o); m.Generation != before || len(m.Upkeep.Leases) > 0 || len(files) != 1 {
				t.Errorf("%s: left generation %d, holds %v and files %v", want, m.Generation, m.Upkeep.Leases, files)
			}
		}
		for lines, want := range map[string]string{
			"":                            "returned 0 of 1 document;",
			"Loading\n{\"id\":1}":         `wrote "Loading", which is not a JSON object`,
			`{"id":"1"} {"id`:             `after 1 document the`,
			`{"id":"2"}`:                  `the id "2", which it was not given`,
			`{"id":"1"}` + "\n{\"id\":1}": `the id "1" twice`,
			`{"id":"1","age":"old"}`:      `"old" is not a whole number`,
		} {
			fails(must(pipeline.ProposeRebuild(t.Context(), writers.Store(), pipeline.RebuildOptions{Transform: "x", Where: "id = 1"})), func() { output = lines }, want)
		}
		otherID := file(t, "schema.yaml", strings.Replace(peopleSchema, "id: id", "id: age", 1))
		if _, err := pipeline.ProposeRebuild(t.Context(), writers.Store(), pipeline.RebuildOptions{Schema: otherID}); err == nil || !strings.Contains(err.Error(), "changes the id") {
			t.Errorf("another id gave %v", err)
		}
		numbers := file(t, "schema.yaml", strings.Replace(peopleSchema, "type: text", "type: int", 1))
		fails(must(pipeline.ProposeRebuild(t.Context(), writers.Store(), pipeline.RebuildOptions{Schema: numbers})), func() {}, "is not a whole number")
		fails(must(pipeline.ProposeRebuild(t.Context(), writers.Store(), pipeline.RebuildOptions{Shards: 2})), func() { must(Build(t.Context(), o)) }, "another writer published first")
		fails(must(pipeline.ProposeBuild(t.Context(), writers.Store(), pipeline.Options(o))), func() { _ = os.WriteFile(o.Docs[0], []byte("id\n1\n"), 0o600) }, "the input has changed")
	})
}

// The limits cut the input into many chunks, batches and ranges, which must not show in the result.
func TestEitherShuffleGivesTheSameIndex(t *testing.T) {
	for seed := range *seeds {
		synctest.Test(t, func(t *testing.T) {
			l := newLife(t, seed, plainscan.Size{Documents: 200, Words: 3})
			l.guarded = true
			c, hasBlocks := l.guard(l.g.Refill(l.corpus(), l.size))
			o := l.input(c, true, true)
			o.Progress = nil
			o.Blocks = []string{file(t, "blocks.csv", "from,to\n")}
			if hasBlocks {
				o.Blocks = []string{must(c.Write(t.TempDir())).Blocks}
			}
			propose := func() *pipeline.Proposal {
				return must(pipeline.ProposeBuild(t.Context(), l.store, pipeline.Options(o)))
			}
			answers := func() (all []string) {
				time.Sleep(time.Second) // until the merger looks again
				g := plainscan.NewGenerator(seed)
				for range 30 {
					r := g.Request(c).Text()
					r.Unrestricted = true
					result := must(l.merger.Search(t.Context(), "people", &r))
					all = append(all, plainscan.JSON([]any{result.Total, result.Hits, result.Facets, result.Stats}))
				}
				return all
			}
			sums := func() (all []uint64) {
				for _, ref := range l.head().Blobs() {
					all = append(all, ref.Sum)
				}
				return all
			}

			want := *must(buildIn(t.Context(), l.store, o))
			wantAnswers, wantSums := answers(), sums()

			inSmallSteps := propose()
			inSmallSteps.Limits = pipeline.Limits{ChunkBytes: 500, EntriesPerRange: 50}
			got := *must(inSmallSteps.Run(t.Context(), nil))
			got.Generation = want.Generation
			if got != want || !slices.Equal(sums(), wantSums) {
				t.Errorf("seed %d: in small steps, a direct build wrote other blobs, or reported %+v for %+v", seed, got, want)
			}

			l.runJob(propose(), nil, func() {})
			if g := l.head().Graph; g.Nodes != want.Nodes || g.Edges != want.Edges || !slices.Equal(answers(), wantAnswers) {
				t.Errorf("seed %d: a job made %d nodes and %d edges for %+v, or its answers differ", seed, g.Nodes, g.Edges, want)
			}
		})
	}
}

// A job of format 1 starts its graph again, unless it was killed after it had published that.
func TestAnOldJobThatHasPublishedIsDone(t *testing.T) {
	o := people(t, peopleSchema)
	o.Docs = nil
	s := must(folder.Open(o.Store))
	board := pipeline.Jobs(writersOn(t, s), nil)
	ref := must(must(pipeline.ProposeBuild(t.Context(), s, pipeline.Options(o))).Start(t.Context(), board, 1))
	for must(board.Get(t.Context(), ref)).Stage.Name != "linking" {
		step := must(board.Step(t.Context(), ref))
		for _, number := range step.Tasks {
			if err := board.Task(t.Context(), job.Task{Ref: ref, Round: step.Round, Number: number}); err != nil {
				t.Fatal(err)
			}
		}
	}
	jobs, saved := filepath.Join(o.Store, "people", "jobs"), t.TempDir()
	if err := os.CopyFS(saved, os.DirFS(jobs)); err != nil {
		t.Fatal(err)
	}
	want := must(board.RunLocally(t.Context(), ref)).Outcome

	for _, end := range []func() error{
		func() error { return board.Cancel(t.Context(), ref) },
		func() error { _, err := board.RunLocally(t.Context(), ref); return err },
	} {
		record := filepath.Join(jobs, ref.ID, "job.json")
		if err := errors.Join(os.RemoveAll(jobs), os.CopyFS(jobs, os.DirFS(saved))); err != nil {
			t.Fatal(err)
		}
		old := regexp.MustCompile(`"stages":\[.*?]`).ReplaceAll(must(os.ReadFile(record)), []byte(`"stages":["reading edges","dealing edges","numbering nodes","linking","rewriting"]`))
		if err := os.WriteFile(record, old, 0o600); err != nil {
			t.Fatal(err)
		}
		err := end()
		if j := must(board.Get(t.Context(), ref)); j.State != job.Done || !strings.HasPrefix(want, j.Outcome) || j.Outcome == "" {
			t.Errorf("the job is %s with %q after %v, want %q", j.State, j.Outcome, err, want)
		}
	}
}

func TestAJobBuildsTheSameBlobs(t *testing.T) {
	for _, text := range []string{peopleSchema, directedSchema} {
		o, plain := people(t, text), people(t, text)
		must(Build(t.Context(), plain))
		writers := must(writer.Open(t.Context(), writer.Options{Store: o.Store}))
		defer writers.Close()
		board := pipeline.Jobs(writers, nil)
		step := must(board.RunLocally(t.Context(), must(must(pipeline.ProposeBuild(t.Context(), writers.Store(), pipeline.Options(o))).Start(t.Context(), board, 2))))
		if !slices.Equal(contents(t, o), contents(t, plain)) || published(t, o).Graph.Edges != published(t, plain).Graph.Edges || !strings.Contains(step.Outcome, "100 rows were replaced") {
			t.Errorf("the blobs or the counts differ, after %+v", step)
		}
	}
}
