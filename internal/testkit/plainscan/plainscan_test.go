package plainscan

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func exampleScanner(t *testing.T, graph object) (*Examples, *Scanner) {
	t.Helper()
	examples, err := ReadExamples("../../../testdata/ranking.json")
	if err != nil || len(examples.Pools) == 0 || len(examples.Searches) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	c, err := examples.Corpus(graph)
	if err != nil {
		t.Fatal(err)
	}
	return examples, New(c)
}

// everything answers a request in one page.
func everything(t *testing.T, s *Scanner, r Request) *search.Result {
	t.Helper()
	r.Offset, r.Limit = 0, new(len(s.docs))
	result, err := s.Answer(r)
	if err != nil {
		t.Fatalf("%s: %v", JSON(r), err)
	}
	return result
}

func TestExamples(t *testing.T) {
	examples, s := exampleScanner(t, object{})
	for _, e := range examples.Searches {
		r := Request{Request: search.Request{Viewer: e.Viewer}, Query: Terms(strings.Fields(e.Query)...)}
		if err := e.Check(everything(t, s, r).Hits); err != nil {
			t.Errorf("%s: %v", JSON(e.Request), err)
		}
	}
	for _, e := range examples.Pools {
		_, s := exampleScanner(t, e.Graph)
		if got := s.friends.pool("a", s.schema.Graph); !maps.Equal(got, e.Pool) {
			t.Errorf("%v: got %v, want %v", e.Graph, got, e.Pool)
		}
	}
}

func TestCheckNoticesMistakes(t *testing.T) {
	_, s := exampleScanner(t, object{})
	// With these weights all but the two who share the viewer's region tie.
	r := Request{Request: search.Request{Viewer: "a", Explain: true, Facets: []string{"region"}, Stats: []string{"_mutual"}, Weights: map[string]float64{"static": 0, "graph": 0}}}
	if err := s.Check(r, everything(t, s, r)); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*search.Result){
		"total":          func(r *search.Result) { r.Total++ },
		"number of hits": func(r *search.Result) { r.Hits = r.Hits[1:] },
		"next":           func(r *search.Result) { r.Next = "more" },
		"facet region":   func(r *search.Result) { slices.Reverse(r.Facets["region"][1:]) },
		"stats":          func(r *search.Result) { clear(r.Stats) },
		`want "b"`:       func(r *search.Result) { slices.Reverse(r.Hits[3:5]) },
		"out of order":   func(r *search.Result) { r.Hits[4].Score += 1e-9 },
		"score":          func(r *search.Result) { r.Hits[0].Score += 2e-6 },
		"explain":        func(r *search.Result) { r.Hits[0].Explain.Graph = 0 },
		"doc":            func(r *search.Result) { r.Hits[0].Doc["karma"] = 0.0 },
		"graph":          func(r *search.Result) { r.Hits[0].Graph.Via = nil },
	} {
		got := everything(t, s, r)
		spoil(got)
		if err := s.Check(r, got); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a complaint about %s", err, want)
		}
	}
}

func TestRequestsFindSomeButNotAll(t *testing.T) {
	const corpora, requests = 10, 50
	selective := 0
	for seed := range uint64(corpora) {
		g := NewGenerator(seed)
		c, err := g.Corpus(Size{Documents: 100, Words: 4})
		if err != nil {
			t.Fatal(err)
		}
		s := New(c)
		for range requests {
			if total := everything(t, s, g.Request(c)).Total; total > 0 && total < len(s.docs) {
				selective++
			}
		}
	}
	if selective < corpora*requests/2 {
		t.Errorf("only %d of %d requests are selective", selective, corpora*requests)
	}
}
