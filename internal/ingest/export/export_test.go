package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

var errInjected = errors.New("injected")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

func newFolder(t *testing.T) *folder.Store {
	t.Helper()
	folder, err := folder.Open(t.TempDir())
	check(t, err)
	return folder
}

func writeFile(t *testing.T, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

func people(n int) (rows []string) {
	for i := range n {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"name":"山田 %d"}`, i, i*i))
	}
	return rows
}

// stored returns the rows of every chunk file of a kind, as a shell's glob would
// find them, having checked that the manifest lists just those.
func stored(t *testing.T, folder *folder.Store, kind string) (rows []string) {
	t.Helper()
	m, err := manifest.Read(t.Context(), folder)
	check(t, err)
	paths, err := filepath.Glob(folder.Path(kind + "-*"))
	check(t, err)
	decoder, err := zstd.NewReader(nil)
	check(t, err)
	defer decoder.Close()
	found := &manifest.Table{Chunks: []manifest.Chunk{}}
	for _, path := range paths {
		packed, err := os.ReadFile(path)
		check(t, err)
		text, err := decoder.DecodeAll(packed, nil)
		check(t, err)
		lines := strings.Split(string(bytes.TrimSuffix(text, []byte("\n"))), "\n")
		found.Chunks = append(found.Chunks, manifest.Chunk{Name: filepath.Base(path), Rows: int64(len(lines)), Bytes: int64(len(packed))})
		rows = append(rows, lines...)
	}
	found.Rows = int64(len(rows))
	listed := map[string]*manifest.Table{docs: m.Docs, edges: m.Edges}[kind]
	found.Origin = listed.Origin
	wantSame(t, found, listed)
	return rows
}

func wantSame(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

// failingAt fails the nth call to a store and all later ones, as a kill would.
func failingAt(s store.Store, n int, takesEffect bool, fail func() error) store.Store {
	var mu sync.Mutex
	return storetest.Hooked{Store: s, Hook: func(call func() error) error {
		mu.Lock()
		defer mu.Unlock()
		if n--; n > 0 {
			return call()
		}
		if n == 0 && takesEffect {
			_ = call()
		}
		return fail()
	}}
}

func injected() error { return errInjected }

// resumeUntilDone runs an export that is failed or cancelled at random, and
// returns how often it was.
func resumeUntilDone(t *testing.T, seed uint64, to store.Store, run func(context.Context, store.Store) error) (stops int) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	for ; ; stops++ {
		ctx, cancel := context.WithCancel(t.Context())
		fail := injected
		if random.IntN(2) == 0 {
			fail = func() error { cancel(); return ctx.Err() }
		}
		err := run(ctx, failingAt(to, 1+random.IntN(20), random.IntN(2) == 0, fail))
		cancel()
		switch {
		case err == nil, errors.Is(err, ErrFinished):
			return stops
		case !errors.Is(err, errInjected) && !errors.Is(err, context.Canceled), stops > 500:
			t.Fatalf("seed %d, after %d stops: %v", seed, stops, err)
		}
	}
}

func exporting(o Options) func(context.Context, store.Store) error {
	return func(ctx context.Context, to store.Store) error {
		_, err := Run(ctx, to, o)
		return err
	}
}

func TestFilesResumeAnywhere(t *testing.T) {
	rows := people(95)
	run := exporting(Options{
		Docs:      Input{Locations: []string{writeFile(t, "a.jsonl", rows[:42]...), writeFile(t, "b.jsonl", rows[42:]...)}},
		Edges:     Input{Locations: []string{writeFile(t, "edges.csv", "1,2", "2,3", `3,"a""b"`)}},
		ChunkRows: 10,
	})
	calm := newFolder(t)
	check(t, run(t.Context(), calm))
	wantSame(t, stored(t, calm, docs), rows)
	wantSame(t, stored(t, calm, edges), []string{`{"from":"1","to":"2"}`, `{"from":"2","to":"3"}`, `{"from":"3","to":"a\"b"}`})
	want, err := manifest.Read(t.Context(), calm)
	check(t, err)

	for seed := range uint64(12) {
		to := newFolder(t)
		if resumeUntilDone(t, seed, to, run) == 0 {
			t.Fatal("the export was never stopped")
		}
		wantSame(t, stored(t, to, docs), rows)
		got, err := manifest.Read(t.Context(), to)
		check(t, err)
		got.Docs.Origin.Started, got.Edges.Origin.Started = want.Docs.Origin.Started, want.Edges.Origin.Started
		wantSame(t, got, want)
	}
}

// shuffled is a table keyed by position, which like a server gives the rows of a
// range in a new order each time. An empty row is a deleted one.
type shuffled struct {
	rows []string
	// lose is a row that is counted but not read.
	lose  string
	mu    sync.Mutex
	reads uint64
}

func (s *shuffled) split(_ context.Context, n int) (keys []database.Range, _ error) {
	// Uneven, so that some ranges have several chunks and some have no rows.
	for i := range n {
		keys = append(keys, database.Range{From: fmt.Sprint(len(s.rows) * i * i / (n * n)), To: fmt.Sprint(len(s.rows) * (i + 1) * (i + 1) / (n * n))})
	}
	return keys, nil
}

func (s *shuffled) within(keys database.Range) (rows []string, err error) {
	bounds := [2]int{0, len(s.rows)}
	if keys.From != "" {
		_, err = fmt.Sscan(keys.From+" "+keys.To, &bounds[0], &bounds[1])
	}
	return slices.DeleteFunc(slices.Clone(s.rows[bounds[0]:bounds[1]]), func(row string) bool { return row == "" }), err
}

func (s *shuffled) count(_ context.Context, keys database.Range) (int64, error) {
	rows, err := s.within(keys)
	return int64(len(rows)), err
}

func (s *shuffled) each(_ context.Context, keys database.Range, use func([]byte) error) error {
	rows, err := s.within(keys)
	s.mu.Lock()
	s.reads++
	rand.New(rand.NewPCG(s.reads, 0)).Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	s.mu.Unlock()
	for _, row := range rows {
		if err == nil && row != s.lose {
			err = use([]byte(row))
		}
	}
	return err
}

func (s *shuffled) exporting(o Options) func(context.Context, store.Store) error {
	return func(ctx context.Context, to store.Store) error {
		x, err := newExporter(ctx, to, o)
		if err == nil {
			_, err = x.run(ctx, map[string]table{docs: ranges{s}})
		}
		return err
	}
}

func TestRangesResumeAnywhere(t *testing.T) {
	source := &shuffled{rows: people(95)}
	for seed := range uint64(12) {
		to := newFolder(t)
		if resumeUntilDone(t, seed, to, source.exporting(Options{ChunkRows: 10, Workers: 3})) == 0 {
			t.Fatal("the export was never stopped")
		}
		wantSame(t, sorted(stored(t, to, docs)), sorted(source.rows))
	}
}

func TestLostRowIsNotPublished(t *testing.T) {
	source, to := &shuffled{rows: people(95)}, newFolder(t)
	source.lose = source.rows[50]
	run := source.exporting(Options{ChunkRows: 10})
	wantError(t, run(t.Context(), to), "came to 94 rows, but the source counts 95")
	_, err := manifest.Read(t.Context(), to)
	wantError(t, err, "unfinished")

	source.lose, source.reads = "", 0
	check(t, run(t.Context(), to))
	wantSame(t, source.reads, uint64(1))
	wantSame(t, sorted(stored(t, to, docs)), sorted(source.rows))
}

func TestResumedRangesKeepTheirMoment(t *testing.T) {
	source, to := &shuffled{rows: people(95)}, newFolder(t)
	var notices string
	run := source.exporting(Options{ChunkRows: 10, Workers: 1, Notice: func(text string) { notices += text }})
	wantError(t, run(t.Context(), failingAt(to, 20, false, injected)), "injected")
	source.rows[0], source.rows[94] = "", ""
	check(t, run(t.Context(), to))
	wantSame(t, sorted(stored(t, to, docs)), sorted(people(94)))
	wantError(t, errors.New(notices), "gained or lost rows")
}

func TestPlanOfVersion1Resumes(t *testing.T) {
	source := &shuffled{rows: people(95)}
	to := newFolder(t)
	run := source.exporting(Options{ChunkRows: 10, Workers: 1})
	wantError(t, run(t.Context(), failingAt(to, 20, false, injected)), "injected")

	path := to.Path(manifest.PlanKey)
	current := fmt.Appendf(nil, `"version":%d`, manifest.Version)
	saved, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, bytes.Replace(saved, current, []byte(`"version":1`), 1), 0o600))

	check(t, run(t.Context(), to))
	wantSame(t, sorted(stored(t, to, docs)), sorted(source.rows))
	saved, err = os.ReadFile(path)
	check(t, err)
	if !bytes.Contains(saved, current) {
		t.Errorf("the resumed plan lacks %s: %s", current, saved)
	}
}

func TestRefusals(t *testing.T) {
	rows := people(50)
	rewrite := func(lines ...string) func(*Options, *folder.Store) error {
		return func(o *Options, _ *folder.Store) error {
			return os.WriteFile(o.Docs.Locations[0], []byte(strings.Join(lines, "\n")), 0o600)
		}
	}
	for name, c := range map[string]struct {
		change func(*Options, *folder.Store) error
		want   string
	}{
		"edited":    {rewrite(rows[1:]...), "the source has changed"},
		"shortened": {rewrite(rows[:5]...), "the source has changed"},
		"other file": {func(o *Options, _ *folder.Store) error {
			o.Docs.Locations = []string{writeFile(t, "b.jsonl", rows...)}
			return nil
		}, "the option Docs;"},
		"other time": {func(o *Options, _ *folder.Store) error {
			o.Since, o.SinceField = time.Now(), "seen"
			return nil
		}, "the option Since;"},
		"chunk deleted": {func(_ *Options, to *folder.Store) error {
			paths, _ := filepath.Glob(to.Path("docs-*"))
			return os.Remove(paths[0])
		}, "was deleted or changed"},
		"finished": {func(o *Options, to *folder.Store) error { return exporting(*o)(t.Context(), to) }, "already holds a finished export"},
	} {
		t.Run(name, func(t *testing.T) {
			o, to := Options{Docs: Input{Locations: []string{writeFile(t, "a.jsonl", rows...)}}, ChunkRows: 10}, newFolder(t)
			wantError(t, exporting(o)(t.Context(), failingAt(to, 12, false, injected)), "injected")
			check(t, c.change(&o, to))
			wantError(t, exporting(o)(t.Context(), to), c.want)
		})
	}
}

func TestDestination(t *testing.T) {
	file := writeFile(t, "a.jsonl", people(3)...)
	from := func(location string) func(context.Context, store.Store) error {
		return exporting(Options{Docs: Input{Locations: []string{location}}})
	}
	taken, err := folder.Open(filepath.Dir(file))
	check(t, err)
	wantError(t, from(file)(t.Context(), taken), "is not empty: it holds a.jsonl")

	to := newFolder(t)
	wantError(t, from(filepath.Dir(to.String()))(t.Context(), to), "would read itself")
	wantError(t, from(file+"-mistyped")(t.Context(), to), "a.jsonl-mistyped")
	check(t, from(file)(t.Context(), to))
	again := newFolder(t)
	check(t, from(to.String())(t.Context(), again))
	wantSame(t, stored(t, again, docs), people(3))
}

func TestSecondExportTakesOver(t *testing.T) {
	source, to := &shuffled{rows: people(95)}, newFolder(t)
	run, calls := source.exporting(Options{ChunkRows: 10, Workers: 1}), 0
	err := run(t.Context(), storetest.Hooked{Store: to, Hook: func(call func() error) error {
		if calls++; calls == 15 {
			wantError(t, run(t.Context(), failingAt(to, 15, false, injected)), "injected")
		}
		return call()
	}})
	wantError(t, err, "another export is writing")
	check(t, run(t.Context(), to))
	wantSame(t, sorted(stored(t, to, docs)), sorted(source.rows))
}

func TestSince(t *testing.T) {
	rows := []string{
		`{"id":1,"log":{"seen":"2026-03-01T08:59:59+09:00"}}`,
		`{"id":2,"log":{"seen":"2026-03-01T09:00:00+09:00"}}`,
		`{"id":3,"log":{"seen":null}}`,
		`{"id":4}`,
		`{"id":5,"log.seen":"2026年3月2日","name":"soon"}`,
	}
	o := Options{Docs: Input{Locations: []string{writeFile(t, "a.jsonl", rows...)}}, Since: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}
	to := newFolder(t)
	o.SinceField = "seen"
	wantError(t, exporting(o)(t.Context(), to), `no row has a time in "seen"`)
	o.SinceField = "name"
	wantError(t, exporting(o)(t.Context(), to), `row 5: field "name": "soon" is not a time`)
	o.SinceField = "log.seen"
	check(t, exporting(o)(t.Context(), to))
	wantSame(t, stored(t, to, docs), []string{rows[1], rows[4]})
}

func TestRateLimit(t *testing.T) {
	// The limiter refuses at once a wait that would outlast the deadline.
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	o := Options{Docs: Input{Locations: []string{writeFile(t, "a.jsonl", people(2)...)}}, RowsPerSecond: 1e-4}
	wantError(t, exporting(o)(ctx, newFolder(t)), "would exceed context deadline")
}
