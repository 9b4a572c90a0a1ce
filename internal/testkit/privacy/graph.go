package privacy

import (
	"maps"
	"reflect"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// bySecondDegree has a request filter or sort by _hops or _mutual.
func (l *life) bySecondDegree(r plainscan.Request) plainscan.Request {
	second := plainscan.Where("_hops", "=", "2")
	r.Filter = []plainscan.Filter{{}, second, plainscan.Not(second), plainscan.Where("_mutual", ">=", "1")}[l.typist.IntN(4)]
	if r.Filter.Op == "" || l.typist.IntN(2) == 0 {
		r.Sort = []plainscan.SortKey{{Field: "_mutual", Descending: true}, {Field: "_hops"}}
	}
	return r
}

// checkGraph asks for a viewer's second degree, and for some paths. Under a rule, the
// answers must also be those of a site that never had the people whom it hides.
func (l *life) checkGraph(name string, v view, r plainscan.Request) {
	r = l.bySecondDegree(r)
	got := l.compare(name, v, r)
	var visibleOnly *plainscan.Scanner
	if v.corpus.Rule.Op != "" {
		var err error
		visibleOnly, err = v.scanner.WithoutHidden(r)
		l.must(err)
		l.checkSecondDegree(v, visibleOnly, r, got)
	}
	for range 2 {
		path := l.typist.PathRequest(v.corpus, v.scanner)
		path.Claims = r.Claims
		if l.typist.IntN(4) > 0 {
			path.Viewer = r.Viewer
		}
		hops := l.comparePath(name, v, path).Hops
		if visibleOnly != nil && path.Viewer == r.Viewer {
			l.checkHops(v, visibleOnly, path, hops)
		}
	}
}

// tie is what a hit tells of the graph, but for what follows from G. That may depend on
// hidden people, and decides hops 3, and which three of more mutual friends are named.
type tie struct {
	hops, mutual int
	people       map[string]map[string]any
}

func ties(result *search.Result) map[string]tie {
	all := map[string]tie{}
	for _, hit := range result.Hits {
		t := tie{people: map[string]map[string]any{}}
		if g := hit.Graph; g != nil && g.Hops <= 2 {
			t.hops, t.mutual = g.Hops, g.Mutual
			for _, person := range g.People {
				t.people[person.ID] = person.Doc
			}
		}
		if t.mutual > len(t.people) {
			clear(t.people)
		}
		all[hit.ID] = t
	}
	return all
}

func (l *life) checkSecondDegree(v view, visibleOnly *plainscan.Scanner, r plainscan.Request, got *search.Result) {
	want, err := visibleOnly.Answer(r)
	l.must(err)
	sameCounts := func(a, b []search.FacetCount) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }
	if !reflect.DeepEqual(ties(got), ties(want)) || !maps.EqualFunc(got.Facets, want.Facets, sameCounts) || !maps.Equal(got.Stats, want.Stats) {
		l.Fatalf("hidden people change the answer to %s\nwith them: %s\nwithout: %s", plainscan.JSON(r), plainscan.JSON(got), plainscan.JSON(want))
	}
	r.Unrestricted = true
	unrestricted, err := v.scanner.Answer(r)
	l.must(err)
	shown := ties(got)
	for id, whole := range ties(unrestricted) {
		if part, found := shown[id]; found && part.mutual < whole.mutual {
			l.count("graph: a hidden friend would add to someone's _mutual")
		}
	}
}

func (l *life) comparePath(name string, v view, r search.PathRequest) *search.Path {
	got, err := l.site.Path(name, r, v.corpus)
	if err == nil {
		err = v.scanner.CheckPath(r, got)
	}
	if err != nil {
		l.Fatalf("%s gave a wrong answer to %s\n%v\nthe model: %+v", name, plainscan.JSON(r), err, *v.content)
	}
	l.count("path: checked")
	return got
}

func (l *life) checkHops(v view, visibleOnly *plainscan.Scanner, r search.PathRequest, hops *int) {
	want, err := visibleOnly.Path(r)
	l.must(err)
	if !reflect.DeepEqual(hops, want.Hops) {
		l.Fatalf("hidden people change the hops of %s from %s to %s", plainscan.JSON(r), plainscan.JSON(want.Hops), plainscan.JSON(hops))
	}
	r.Unrestricted = true
	unrestricted, err := v.scanner.Path(r)
	l.must(err)
	switch {
	case unrestricted.Hops == nil:
	case hops == nil && *unrestricted.Hops <= 1:
		l.count("path: to someone hidden")
	case hops != nil && *unrestricted.Hops < *hops:
		l.count("path: someone hidden would shorten it")
	}
}
