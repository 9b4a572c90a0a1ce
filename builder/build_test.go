package builder

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const peopleSchema = `name: people
id: id
as_of: 2026-01-01T00:00:00Z
fields:
  name: {type: text}
  age: {type: int}
ranking:
  signals: [{field: _degree, half: 5}]
`

const directedSchema = peopleSchema + "graph: {directed: true}\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// erasurePeriod is how long the manual lets deleted people stay in blobs.
const erasurePeriod = 24 * time.Hour

func buildIn(ctx context.Context, s store.Store, o Options) (*pipeline.Report, error) {
	return pipeline.BuildIn(ctx, s, pipeline.Options(o), nil)
}

// buildSnapshot builds as a follower of "log" does.
func buildSnapshot(ctx context.Context, o Options, position string) {
	s := must(pipeline.LoadSchema(o.Schema))
	must(pipeline.Build(ctx, pipeline.Options(o), &pipeline.Snapshot{Index: s.Name, Schema: s, Log: "log", Position: position}))
}

func writersOn(t *testing.T, s store.Store) *writer.Writers {
	w := writer.New(s, writer.Options{CacheDir: t.TempDir()})
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// people describes a build of 600 rows for 500 ids, into a new store.
func people(t *testing.T, schema string) Options {
	rng := rand.New(rand.NewPCG(1, 2))
	var docs, edges strings.Builder
	for i := range 600 {
		fmt.Fprintf(&docs, "%d,山田 name%d,%d\n", i%500, rng.IntN(99), rng.IntN(80))
	}
	for range 3000 {
		fmt.Fprintf(&edges, "%d,%d\n", rng.IntN(1+rng.IntN(550)), rng.IntN(550))
	}
	return Options{
		Store: t.TempDir(), Schema: file(t, "schema.yaml", schema), Shards: 3,
		Docs:  []string{file(t, "docs.csv", "id,name,age\n"+docs.String())},
		Edges: []string{file(t, "edges.csv", "from,to\n"+edges.String())},
	}
}

func published(t *testing.T, o Options) *shardfmt.Manifest {
	return must(must(catalog.Open(must(folder.Open(o.Store)), "people")).Head(t.Context())).Manifest
}

// contents identifies the bytes of the published blobs.
func contents(t *testing.T, o Options) (sums []uint64) {
	for _, ref := range published(t, o).Blobs() {
		sums = append(sums, ref.Sum)
	}
	return sums
}

func TestRefusedBuildPublishesNothing(t *testing.T) {
	base := people(t, peopleSchema)
	must(Build(t.Context(), base))
	before := published(t, base)
	badDocs := []string{file(t, "bad.csv", "id,name,age\n1,a,20\n2,b,old\n3,c,young\n")}
	retyped := file(t, "schema.yaml", strings.Replace(peopleSchema, "type: int", "type: float", 1))
	for _, c := range []struct {
		change func(*Options)
		says   []string
	}{
		{func(o *Options) { o.Docs = badDocs }, []string{"bad.csv", "3", "age", "old"}},
		{func(o *Options) { o.Docs, o.MaxRejects, o.Rejects = badDocs, 1, file(t, "rejects", "") }, []string{"young"}},
		{func(o *Options) { o.Edges = []string{file(t, "bad.csv", "from,to\n1,2\n3\n")} }, []string{"bad.csv", "3"}},
		{func(o *Options) { o.Edges = []string{"absent.csv"} }, []string{"absent.csv"}},
		{func(o *Options) { o.Docs, o.Edges = nil, nil }, []string{"nothing to build"}},
		{func(o *Options) { o.Shards = pipeline.MaxShards + 1 }, []string{"shards", "512"}},
		{func(o *Options) { o.Docs, o.Shards = nil, 4 }, []string{"3 shards", "needs the documents"}},
		{func(o *Options) { o.Docs, o.Schema = nil, retyped }, []string{"fields", "needs the documents"}},
		{func(o *Options) { o.Edges, o.Schema = nil, file(t, "schema.yaml", directedSchema) }, []string{"directed", "needs the edges"}},
	} {
		o := base
		c.change(&o)
		_, err := Build(t.Context(), o)
		for _, want := range c.says {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error that says %q", err, want)
			}
		}
		if !reflect.DeepEqual(published(t, o), before) {
			t.Fatalf("the manifest changed after: %v", err)
		}
	}
}

func TestReportAccountsForEveryRow(t *testing.T) {
	o := people(t, peopleSchema)
	o.Docs = []string{file(t, "docs.csv", "id,name,age\n7,a,1\n007,b,2\n7,c,3\n8,d,old\n7,e,4\n")}
	o.Edges = []string{file(t, "edges.csv", "from,to\n7,007\n007,7\n7,7\n7,9\n")}
	o.MaxRejects, o.Rejects = 1, file(t, "rejects.jsonl", "")
	got := *must(Build(t.Context(), o))
	want := Report{Index: "people", Generation: "1", Documents: 2, Shards: 3, Replaced: 2, Rejected: 1, Nodes: 3, Edges: 2, DroppedEdges: 2, Bytes: got.Bytes}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if rejects := string(must(os.ReadFile(o.Rejects))); strings.Count(rejects, "\n") != 1 || !strings.Contains(rejects, "8,d,old") {
		t.Errorf("rejects: %s", rejects)
	}
}

func TestBuildCancelledInAnyStagePublishesNothing(t *testing.T) {
	o := people(t, peopleSchema)
	must(Build(t.Context(), o))
	for _, stage := range []string{"reading documents", "shuffling documents", "reading edges", "shuffling ids", "numbering nodes", "shuffling edges", "linking", "indexing", "rewriting"} {
		if stage == "rewriting" {
			o.Docs = nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		o.Progress = func(p Progress) {
			if p.Stage == stage {
				cancel()
			}
		}
		if _, err := Build(ctx, o); !errors.Is(err, context.Canceled) || published(t, o).Generation != 1 {
			t.Errorf("%s: %v, at generation %d", stage, err, published(t, o).Generation)
		}
		cancel()
	}
}

func TestMemoryBudgetDoesNotChangeTheBlobs(t *testing.T) {
	for _, schema := range []string{peopleSchema, directedSchema} {
		large := people(t, schema)
		must(Build(t.Context(), large))
		for _, budget := range []int64{1, 4096} {
			tiny := people(t, schema)
			tiny.MemoryBytes = budget
			if must(Build(t.Context(), tiny)); !reflect.DeepEqual(contents(t, tiny), contents(t, large)) {
				t.Errorf("the blobs differ under a budget of %d bytes", budget)
			}
		}
	}
}

func TestEitherInputAloneKeepsTheOther(t *testing.T) {
	whole := people(t, peopleSchema)
	must(Build(t.Context(), whole))
	want := contents(t, whole)
	docs, edges := whole, whole
	docs.Edges, edges.Docs = nil, nil
	for name, o := range map[string]Options{"documents": docs, "edges": edges} {
		if must(Build(t.Context(), o)); !reflect.DeepEqual(contents(t, o), want) {
			t.Errorf("the same %s alone changed the blobs", name)
		}
	}
}

func TestProgressReachesItsTotals(t *testing.T) {
	for _, schema := range []string{peopleSchema, directedSchema} {
		o, last := people(t, schema), map[string]Progress{}
		o.MemoryBytes = 4096
		o.Progress = func(p Progress) {
			if p.Done > p.Total || p.Done < last[p.Stage].Done {
				t.Errorf("%+v after %+v", p, last[p.Stage])
			}
			last[p.Stage] = p
		}
		for _, stages := range []int{8, 6} {
			clear(last)
			if must(Build(t.Context(), o)); len(last) != stages {
				t.Errorf("got the stages %v, want %d", last, stages)
			}
			for _, p := range last {
				if p.Done != p.Total || p.Total == 0 {
					t.Errorf("ended at %+v", p)
				}
			}
			o.Docs = nil
		}
	}
}

func TestRejectsNeverOverwriteAnInput(t *testing.T) {
	o := people(t, peopleSchema)
	for _, input := range []string{o.Docs[0], o.Edges[0], o.Schema} {
		before := must(os.ReadFile(input))
		o.MaxRejects, o.Rejects = 1, filepath.Dir(input)+"/./"+filepath.Base(input)
		if _, err := Build(t.Context(), o); err == nil || !reflect.DeepEqual(must(os.ReadFile(input)), before) {
			t.Errorf("%s: %v", input, err)
		}
	}
}

func TestEmptyInputReplacesAnIndexOnlyOnRequest(t *testing.T) {
	empty := []string{file(t, "empty.csv", "")}
	for _, input := range []Options{{Docs: empty}, {Edges: empty}} {
		o := people(t, peopleSchema)
		must(Build(t.Context(), o))
		o.Docs, o.Edges = input.Docs, input.Edges
		if _, err := Build(t.Context(), o); err == nil || published(t, o).Generation != 1 {
			t.Errorf("%+v: %v", input, err)
		}
		o.AllowEmpty = true
		if r := must(Build(t.Context(), o)); r.Documents > 0 && r.Edges > 0 {
			t.Errorf("%+v, allowed: %+v", input, r)
		}
	}
}

func TestEdgesBetweenStrangersAreNoticed(t *testing.T) {
	for edges, want := range map[string]bool{"from,to\nu1,u2\n": true, "from,to\nu1,bo\n": false} {
		bothWays(t, func(s *site) {
			o := s.input(openSchema, members)
			o.Shards = 3
			o.Edges = s.files("edges.csv", edges)
			s.ok(s.build(o))
			if warned := strings.Contains(fmt.Sprint(s.notices), "personalised"); warned != want {
				s.Errorf("%q: warned is %v", edges, warned)
			}
		})
	}
}
