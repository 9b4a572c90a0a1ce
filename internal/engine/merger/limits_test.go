package merger

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestPageLimits(t *testing.T) {
	f := newFixture(t, 2, people(3), "")
	f.search(search.Request{Limit: new(1000), FacetLimit: new(1000), Offset: 9000})
	f.refuse(search.Request{Limit: new(1001)}, search.LimitExceeded, "limit is 1001")
	f.refuse(search.Request{FacetLimit: new(1001)}, search.LimitExceeded, "facet_limit is 1001")
	f.search(search.Request{FacetQuery: strings.Repeat("東", 1024)})
	f.refuse(search.Request{FacetQuery: strings.Repeat("東", 1025)}, search.LimitExceeded, "facet_query has 1025 characters")
	f.refuse(search.Request{Offset: 9991}, search.LimitExceeded, "offset + limit")
	f.refuse(search.Request{Limit: new(-1)}, search.BadRequest, "limit")
	f.refuse(search.Request{FacetLimit: new(-1)}, search.BadRequest, "facet_limit")
	f.refuse(search.Request{Offset: -1}, search.BadRequest, "offset")
}

func TestFacetValueLimitIsTheSameForAnyLayout(t *testing.T) {
	docs := "extra,ann,z\n"
	for i := range 10 {
		docs += fmt.Sprintf("%d,ann,%sx\n", i, repeat(search.MaxFacetValues/10-1, fmt.Sprintf("%d-%%d|", i))+fmt.Sprint(i))
	}
	for _, shards := range []int{1, 3} {
		f := newFixture(t, shards, docs, "")
		f.refuse(search.Request{Facets: []string{"tags"}}, search.LimitExceeded, "100000 distinct values")
		f.refuse(search.Request{Facets: []string{"tags"}, AllowPartial: true}, search.LimitExceeded, "facet")
		if got := f.search(search.Request{Facets: []string{"tags"}, Filter: "id != extra", Limit: new(0)}); len(got.Facets["tags"]) != defaultFacetLimit {
			t.Errorf("%d shards, at the limit: got %v", shards, got.Facets)
		}
		// Only the values that a facet query finds count towards the limit.
		if got := f.search(search.Request{Facets: []string{"tags"}, FacetQuery: "z", Limit: new(0)}); fmt.Sprint(got.Facets) != "map[tags:[{z 1}]]" {
			t.Errorf("%d shards, with a facet query: got %v", shards, got.Facets)
		}
	}
}

func TestFriendLimit(t *testing.T) {
	f := newFixture(t, 1, people(3), repeat(search.MaxFriends, "most,%03[1]d\nmore,%03[1]d\n")+"more,x\n")
	if hit := f.search(search.Request{Viewer: "most"}).Hits[0]; hit.Graph == nil || hit.Graph.Hops != 1 {
		t.Errorf("at the limit: got %+v", hit)
	}
	f.refuse(search.Request{Viewer: "more"}, search.LimitExceeded, "100001 friends")
	f.refuse(search.Request{Viewer: "more", AllowPartial: true}, search.LimitExceeded, "friends")
	f.announce("more") // as an unknown viewer would be
}

func TestLargePageIsCutAndContinued(t *testing.T) {
	// JSON takes six bytes for each of these.
	docs := repeat(20, "%03d,"+strings.Repeat("\x01", 50_000)+",a\n")
	for _, shards := range []int{1, 3} {
		f := newFixture(t, shards, docs, "")
		first := f.search(search.Request{Limit: new(1000)})
		if size := len(must(json.Marshal(first))); size > search.MaxPageBytes || size < search.MaxPageBytes*9/10 || first.Next == "" {
			t.Fatalf("%d shards: a page of %d bytes, then %q", shards, size, first.Next)
		}
		second := f.search(search.Request{Limit: new(1000), Cursor: first.Next})
		if got := ids(first) + ids(second); got != repeat(20, "%03d ") || second.Next != "" {
			t.Errorf("%d shards: got %s, then %q", shards, got, second.Next)
		}
	}
}
