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
func everything(t *testing.T, s *Scanner, r search.Request) *search.Result {
	t.Helper()
	a, err := s.scan(r)
	if err != nil {
		t.Fatalf("%s: %v", JSON(r), err)
	}
	result := &search.Result{Total: len(a.matches), Facets: map[string][]search.FacetCount{}}
	for _, m := range a.matches {
		result.Hits = append(result.Hits, search.Hit{
			ID: m.ID, Score: m.score, Doc: s.project(m.Document, nil), Graph: s.connection(a.viewer, m.ID), Explain: &m.parts,
		})
	}
	for _, name := range r.Facets {
		result.Facets[name] = a.facet(s.schema.FieldIndex(name), defaultFacetLimit)
	}
	return result
}

func TestExamples(t *testing.T) {
	examples, s := exampleScanner(t, object{})
	for _, e := range examples.Searches {
		if err := e.Check(everything(t, s, e.Request).Hits); err != nil {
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
	r := search.Request{Viewer: "a", Explain: true, Facets: []string{"region"}, Weights: map[string]float64{"static": 0, "graph": 0}}
	if err := s.Check(r, everything(t, s, r)); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*search.Result){
		"total":          func(r *search.Result) { r.Total++ },
		"number of hits": func(r *search.Result) { r.Hits = r.Hits[1:] },
		"next":           func(r *search.Result) { r.Next = "more" },
		"facet region":   func(r *search.Result) { slices.Reverse(r.Facets["region"][1:]) },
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
