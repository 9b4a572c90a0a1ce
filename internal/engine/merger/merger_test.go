package merger

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

func TestPageIsWidenedOnlyForSeveralShards(t *testing.T) {
	// Either way one more hit is asked for, to learn whether a page follows.
	for shards, want := range map[int]searcher.Page{
		1: {Offset: 20, Limit: 4, FacetLimit: 5},
		3: {Limit: 24, FacetLimit: searcher.AllValues},
	} {
		f := newFixture(t, shards, people(60), "")
		if got := ids(f.search(search.Request{Offset: 20, Limit: new(3), FacetLimit: new(5)})); got != "020 021 022 " || len(f.spy.requests) != shards {
			t.Errorf("%d shards: got %s from %d requests", shards, got, len(f.spy.requests))
		}
		for _, r := range f.spy.requests {
			if r.Page != want {
				t.Errorf("%d shards: asked for %+v, want %+v", shards, r.Page, want)
			}
		}
	}
}

func TestFailedShard(t *testing.T) {
	const n = 900 // enough that searchers leave the documents for a fetch
	var reachable []string
	for i := range n {
		if id := fmt.Sprintf("%03d", i); shardfmt.ShardOf(id, 3) != 1 {
			reachable = append(reachable, id)
		}
	}
	f := newFixture(t, 3, people(n), "")
	for name, fault := range map[string]*map[int]bool{"search": &f.spy.noSearch, "fetch": &f.spy.noFetch} {
		*fault = map[int]bool{1: true}
		r := search.Request{Limit: new(500), Facets: []string{"tags"}, Stats: []string{"_mutual"}}
		f.refuse(r, search.Unavailable, "shard 1")
		r.AllowPartial = true
		got := f.search(r)
		if !slices.Equal(got.Missing, []string{"shard 1"}) || got.Next != "" || len(got.Hits) == 0 {
			t.Errorf("failed %s: %d hits, missing %q, next %q", name, len(got.Hits), got.Missing, got.Next)
		}
		if !slices.EqualFunc(got.Hits, reachable[:len(got.Hits)], func(h search.Hit, id string) bool { return h.ID == id }) {
			t.Errorf("failed %s: got %s", name, ids(got))
		}
		if name == "search" && (got.Total != len(reachable) || got.Facets["tags"][0].Count != len(reachable)) {
			t.Errorf("failed search: total %d and facets %v, want %d", got.Total, got.Facets, len(reachable))
		}
		if want := (search.Stats{Min: int64(0), Max: int64(0)}); got.Stats["_mutual"] != want {
			t.Errorf("failed %s: the stats are %v", name, got.Stats)
		}
		*fault = nil
		if got := f.search(r); len(got.Missing) > 0 || got.Next == "" || got.Total != n {
			t.Errorf("after a failed %s: total %d, missing %q, next %q", name, got.Total, got.Missing, got.Next)
		}
	}
}

func TestMissingGraph(t *testing.T) {
	f := newFixture(t, 2, people(30), "000,007\n")
	if err := os.Remove(f.folder.Path(catalog.BlobKey("people", must(f.Resolve(t.Context(), "people", "")).Graph.Pieces[0]))); err != nil {
		t.Fatal(err)
	}
	f.refuse(search.Request{Viewer: "000"}, search.Unavailable, "graph")
	if got := f.search(search.Request{Viewer: "000", AllowPartial: true}); !slices.Equal(got.Missing, []string{"graph"}) || got.Total != 30 || got.Next != "" {
		t.Errorf("got %+v", got)
	}
}

func TestPoolIsComputedOncePerViewerAndGraph(t *testing.T) {
	f := newFixture(t, 2, people(30), "000,007\n")
	var racers sync.WaitGroup
	for range 16 {
		racers.Go(func() { must(f.Search(t.Context(), "people", &search.Request{Viewer: "000"})) })
	}
	racers.Wait()
	f.publish(2, people(40), "")
	if got := f.search(search.Request{Viewer: "000"}); got.Total != 40 || got.Hits[0].ID != "007" {
		t.Errorf("with new documents: %d, led by %s", got.Total, ids(got))
	}
	for _, r := range f.spy.requests {
		if r.Viewer.Pool != f.spy.requests[0].Viewer.Pool {
			t.Fatal("the pool was computed again")
		}
	}
	f.publish(2, people(40), "000,009\n")
	if got := f.search(search.Request{Viewer: "000"}); got.Hits[0].ID != "009" {
		t.Errorf("with a new graph: got %s", ids(got))
	}
}

func TestFacetsTooLargeForAPageAreRefused(t *testing.T) {
	// Each of these characters is six bytes of JSON.
	f := newFixture(t, 2, repeat(1000, "%03[1]d,ann,"+strings.Repeat("\x01", 1000)+"%[1]d\n"), "")
	f.search(search.Request{Facets: []string{"tags"}, FacetLimit: new(600)})
	f.refuse(search.Request{Facets: []string{"tags"}, FacetLimit: new(1000)}, search.LimitExceeded, "facet_limit")
}
