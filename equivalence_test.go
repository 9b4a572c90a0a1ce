package tsute_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

const defaultSeeds = 20

var seeds = flag.Uint64("seeds", defaultSeeds, "how many random corpora TestEqualsPlainScan builds")

type object = map[string]any

// engine answers requests from one store.
type engine = func(search.Request) (*search.Result, error)

// parts says which of a corpus's files a build reads.
type parts int

const (
	docsPart parts = 1 << iota
	edgesPart
	bothParts = docsPart | edgesPart
)

func buildCorpus(t testing.TB, folder string, c *plainscan.Corpus, shards int, from parts) {
	t.Helper()
	files, err := c.Write(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	o := builder.Options{Store: folder, Schema: files.Schema, Shards: shards, AllowShrink: true, AllowExposure: true}
	if from&docsPart != 0 {
		o.Docs = []string{files.Docs}
	}
	if len(c.Blocks) > 0 {
		o.Blocks = []string{files.Blocks}
	}
	if from&edgesPart != 0 {
		o.Edges, o.EdgeColumns, o.EdgeWeight = []string{files.Edges}, []string{"from", "to"}, files.EdgeWeight
	}
	if _, err := builder.Build(t.Context(), o); err != nil {
		t.Fatal(err)
	}
}

func openStore(t testing.TB, folder string) *tsute.Store {
	t.Helper()
	s, err := tsute.Open(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func openEngine(t testing.TB, folder string) engine {
	t.Helper()
	return engineOf(t, openStore(t, folder))
}

func engineOf(t testing.TB, s *tsute.Store) engine {
	ctx := t.Context() // which a fuzz target may not ask its testing.F for
	return func(r search.Request) (*search.Result, error) {
		result, err := s.Search(ctx, "", copyAs[tsute.Request](r))
		return copyAs[*search.Result](result), err
	}
}

// copyAs converts between the public types and the engine's, which the plain scan uses.
func copyAs[To any](from any) (to To) {
	copyValue(reflect.ValueOf(&to).Elem(), reflect.ValueOf(from))
	return to
}

func copyValue(to, from reflect.Value) {
	switch {
	case !from.IsValid() || from.IsZero():
	case from.Type() == to.Type():
		to.Set(from)
	case to.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		copyValue(to.Elem(), from.Elem())
	case to.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copyValue(to.Index(i), from.Index(i))
		}
	case to.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for key, value := range from.Seq2() {
			item := reflect.New(to.Type().Elem()).Elem()
			copyValue(item, value)
			to.SetMapIndex(key, item)
		}
	default:
		for i := range to.NumField() {
			copyValue(to.Field(i), from.FieldByName(to.Type().Field(i).Name))
		}
	}
}

func newEngine(t testing.TB, c *plainscan.Corpus, shards int) engine {
	t.Helper()
	folder, from := t.TempDir(), bothParts
	if len(c.Edges) == 0 {
		from = docsPart
	}
	buildCorpus(t, folder, c, shards, from)
	return openEngine(t, folder)
}

func randomCorpus(t *testing.T, g plainscan.Generator, size plainscan.Size) *plainscan.Corpus {
	t.Helper()
	c, err := g.Corpus(size)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func withRule(t *testing.T, c *plainscan.Corpus, rule plainscan.Filter) *plainscan.Corpus {
	t.Helper()
	c, err := c.WithRule(rule)
	check(t, err)
	return c
}

// layout is one way to arrive at an index of a corpus.
type layout struct {
	name   string
	store  *tsute.Store
	search engine
}

func openLayout(t *testing.T, name, folder string) layout {
	t.Helper()
	s := openStore(t, folder)
	return layout{name, s, engineOf(t, s)}
}

func (l layout) path(ctx context.Context, r search.PathRequest) (*search.Path, error) {
	path, err := l.store.Path(ctx, "", copyAs[tsute.PathRequest](r))
	return copyAs[*search.Path](path), err
}

// newLayout builds c by one of four routes. All but the first replace part of
// an earlier index, some of it made from other data.
func newLayout(t *testing.T, c, other *plainscan.Corpus, shards int, route uint64) layout {
	t.Helper()
	folder, mixed := t.TempDir(), *c
	var name string
	switch route % 4 {
	case 0:
		name = "one build"
		buildCorpus(t, folder, c, shards, bothParts)
	case 1:
		name = "edges added"
		buildCorpus(t, folder, c, shards, docsPart)
		buildCorpus(t, folder, c, 0, edgesPart)
	case 2:
		name, mixed.Edges = "edges replaced", other.Edges
		buildCorpus(t, folder, &mixed, shards, bothParts)
		buildCorpus(t, folder, c, 0, edgesPart)
	case 3:
		name, mixed.Documents = "documents replaced", other.Documents
		buildCorpus(t, folder, &mixed, 3, bothParts)
		buildCorpus(t, folder, c, shards, docsPart)
	}
	return openLayout(t, fmt.Sprintf("%d shards, %s", shards, name), folder)
}

func partitionedLayout(t *testing.T, g plainscan.Generator, c *plainscan.Corpus) layout {
	t.Helper()
	c, err := c.With("partition", g.Partition())
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	buildCorpus(t, folder, c, 1+g.IntN(2), bothParts)
	return openLayout(t, fmt.Sprint("partitioned ", *c.Schema.Partition), folder)
}

// compareLayouts holds the first layout against a plain scan, and the others
// against the first, bit for bit. Every layout's paths are held against a plain walk.
func compareLayouts(t *testing.T, g plainscan.Generator, c *plainscan.Corpus, layouts []layout, requests int, saw func(string)) {
	t.Helper()
	scanner := plainscan.New(c)
	scanner.Saw = saw
	withToken := newBrowser(t, layouts[len(layouts)-1], c)
	for n := range requests {
		r := g.Request(c)
		r.Claims = fitClaims(g, c, scanner)
		var asked any = r
		check := func(l layout, err error) {
			t.Helper()
			if err != nil {
				t.Fatalf("%s: %v\nrequest %d: %s\nschema: %s\nreplay: go test -run '^%s$' -seeds %d .",
					l.name, err, n, plainscan.JSON(asked), c.SchemaFile, t.Name(), *seeds)
			}
		}
		first, err := layouts[0].search(r.Text())
		check(layouts[0], err)
		check(layouts[0], scanner.Check(r, first))
		for _, l := range layouts[1:] {
			got, err := l.search(r.Text())
			check(l, err)
			check(l, plainscan.Same(got, first))
		}
		switch n % 5 {
		case 0:
			l := layouts[g.IntN(len(layouts))]
			check(l, scanner.CheckPaging(r, 1+g.IntN(12), 6, l.search))
		case 1:
			check(withToken.layout, withToken.checkSearch(r.Text()))
		case 2, 3:
			path := g.PathRequest(c, scanner)
			path.Claims = r.Claims
			asked = path
			want, err := scanner.Path(path)
			check(layouts[0], err)
			for _, l := range layouts {
				got, err := l.path(t.Context(), path)
				check(l, err)
				check(l, plainscan.SamePath(got, want))
			}
			check(withToken.layout, withToken.checkPath(path, want))
		}
	}
}

// fitClaims makes up claims that the corpus's rule accepts, if it has one.
func fitClaims(g plainscan.Generator, c *plainscan.Corpus, scanner *plainscan.Scanner) map[string]any {
	for c.Rule.Op != "" {
		claims := g.Claims(c)
		if scanner.Accepts(claims) {
			return claims
		}
	}
	return nil
}

func TestEqualsPlainScan(t *testing.T) {
	sizes := []plainscan.Size{
		{Documents: 60, Words: 4},
		{Documents: 4, Words: 3}, // leaves shards empty
		{Documents: 300, Words: 6, LongTexts: 2},
		{Documents: 25, Words: 2},
		{Documents: 2500, Words: 3},
	}
	var finished atomic.Uint64
	saw := plainscan.Tally(t, slices.Concat(plainscan.NameCases(), plainscan.GraphCases()), func() bool { return finished.Load() >= defaultSeeds })
	for seed := range *seeds {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			t.Parallel()
			g, size := plainscan.NewGenerator(seed), sizes[seed%uint64(len(sizes))]
			size.TextOnly = seed%4 == 3
			c := randomCorpus(t, g, size)
			if seed%3 > 0 {
				c.Blocks = g.Blocks(c)
			}
			if seed%3 > 1 {
				c = withRule(t, c, g.Rule(c))
			}
			size.Documents = 1 + g.IntN(2*size.Documents)
			other := g.Refill(c, size)
			var layouts []layout
			for i, shards := range []int{1, 2, 7} {
				layouts = append(layouts, newLayout(t, c, other, shards, seed+uint64(i)))
			}
			if len(c.Documents) <= 300 { // more would have hundreds of rare values
				layouts = append(layouts, partitionedLayout(t, g, c))
			}
			compareLayouts(t, g, c, layouts, 150, saw)
			finished.Add(1)
		})
	}
}

// The engine works through a shard 65,536 documents at a time. A plain scan of so many
// names is too slow, so those are left to the next test.
func TestEqualsPlainScanAcrossWindows(t *testing.T) {
	t.Parallel()
	g := plainscan.NewGenerator(1)
	c := randomCorpus(t, g, plainscan.Size{Documents: 140_000, Words: 2, TextOnly: true})
	compareLayouts(t, g, c, []layout{newLayout(t, c, nil, 1, 0), newLayout(t, c, nil, 2, 0)}, 40, nil)
}

// Most pruning starts with a shard's second window, and a plain scan of so many
// documents is slow. Shards of one window, which it vouches for, stand in for it.
func TestPruningChangesNoAnswer(t *testing.T) {
	for seed := range max(1, *seeds/6) {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			t.Parallel()
			g := plainscan.NewGenerator(100 + seed)
			c := randomCorpus(t, g, plainscan.Size{Documents: 110_000, Words: 3, TextOnly: seed%3 == 1})
			pruned, whole := newLayout(t, c, nil, 1, seed%2), newLayout(t, c, nil, 3, 0)
			for range 400 {
				r := g.Request(c).Text()
				r.Sort, r.Facets, r.Stats, r.Offset, r.Limit = nil, nil, nil, 0, new(1+g.IntN(40))
				got, err := pruned.search(r)
				want, wantErr := whole.search(r)
				if err := cmp.Or(err, wantErr); err != nil {
					t.Fatal(err)
				}
				if err := plainscan.Same(got, want); err != nil {
					t.Fatalf("%v\nrequest: %s\nschema: %s", err, plainscan.JSON(r), c.SchemaFile)
				}
			}
		})
	}
}

// The digests were taken on amd64, and `make test-arm64` runs this on arm64. They change
// with the generator, and that of names also with their rules and data, but they must
// never differ between the two. The plain scan vouches for what goes into them.
func TestScoresAreTheSameOnEveryArchitecture(t *testing.T) {
	t.Parallel()
	for textOnly, want := range map[bool]string{true: "2167 scores, 2ba6271d0103370e3a2f03be", false: "1981 scores, 7a0e2838296ebb5a8e56f56e"} {
		digest, scores := sha256.New(), map[float64]bool{}
		saw := plainscan.Tally(t, []string{plainscan.WeightedPool, plainscan.NearBoost, plainscan.DistanceSort}, func() bool { return true })
		for seed := range uint64(8) {
			g := plainscan.NewGenerator(seed)
			c := randomCorpus(t, g, plainscan.Size{Documents: 300, Words: 4, TextOnly: textOnly})
			ask, scanner := newEngine(t, c, 2), plainscan.New(c)
			scanner.Saw = saw
			for range 60 {
				r := g.Request(c)
				got := mustSearch(t, ask, r.Text())
				check(t, scanner.Check(r, got))
				for _, hit := range got.Hits {
					fmt.Fprintf(digest, "%s %x %s\n", hit.ID, hit.Score, plainscan.JSON(hit.DistanceM))
					scores[hit.Score] = true
				}
			}
		}
		if got := fmt.Sprintf("%d scores, %.12x", len(scores), digest.Sum(nil)); got != want {
			t.Errorf("text only: %t: got %s, want %s", textOnly, got, want)
		}
	}
}

// The generator seldom reaches the limits of names and terms, or makes a long list.
func TestLongNamesAndListsEqualPlainScan(t *testing.T) {
	t.Parallel()
	c, err := plainscan.NewCorpus(object{"name": "people", "id": "id", "as_of": "2026-06-01", "fields": object{
		"name": object{"type": "name"}, "tags": object{"type": "keyword", "many": true, "searchable": true},
	}})
	check(t, err)
	long := strings.Repeat("abcdefghij", 24) // ten letters short of the limit
	for i, name := range []string{
		long + " müller smith", long + "abc müller", long + "abcd müller", long + "abcde müller", long + long,
		strings.Repeat("山田", 130), strings.Repeat("o ", 30), strings.Repeat("김민준", 83), "---",
	} {
		c.Add(fmt.Sprint(i), object{"name": name})
	}
	tags := []any{strings.Repeat("ﷺ", 340) + "zz", "qq"} // folding makes the first as long as any can be
	for i := range 300 {
		tags = append(tags, fmt.Sprintf("v%d x", i))
	}
	c.Add("tagged", nil)
	c.Documents[len(c.Documents)-1].Values[c.Schema.FieldIndex("tags")] = tags

	ask, scanner := newEngine(t, c, 1), plainscan.New(c)
	for _, term := range []string{
		"mueller", "muellersmith", "smithmueller", "yamada", "oooooo", "ㅁㅈ", "---", "x" + long[1:64], "x" + long[1:65],
		"v299 x", "x v1", "xv2", "qq", "zzqq",
	} {
		r := plainscan.Request{Query: plainscan.Terms(term), Request: search.Request{Explain: true, Highlight: true}}
		if err := scanner.Check(r, mustSearch(t, ask, r.Text())); err != nil {
			t.Errorf("%s: %v", term, err)
		}
	}
}

// Namesakes tie when the static score has no weight, and the one with the smallest id is
// then seldom the first to be read. A ceiling that is at all too low prunes that one.
func TestCeilingsOfNamesLetTiesThrough(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		c, err := plainscan.NewCorpus(object{
			"name": "people", "id": "id", "as_of": "2026-06-01",
			"fields":  object{"name": object{"type": "name"}, "karma": object{"type": "int"}},
			"ranking": object{"weights": object{"static": 0, "exact": seed % 2}, "signals": []object{{"field": "karma", "half": 500}}},
		})
		check(t, err)
		g, names := plainscan.NewGenerator(400+seed), make([]string, 25)
		for i := range names {
			names[i] = g.Name()
		}
		for id := range 300 {
			c.Add(fmt.Sprint(id), object{"name": names[id%len(names)], "karma": g.Int64N(1000)})
		}
		ask, scanner := newEngine(t, c, 1), plainscan.New(c)
		for range 300 {
			r := plainscan.Request{Query: g.NameQuery(names[g.IntN(len(names))]), Request: search.Request{Limit: new(1)}}
			if err := scanner.Check(r, mustSearch(t, ask, r.Text())); err != nil {
				t.Fatalf("seed %d: %s: %v", seed, plainscan.JSON(r), err)
			}
		}
	}
}
