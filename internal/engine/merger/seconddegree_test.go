package merger

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

// secondDegreeSent returns what the last request to a searcher said of the second degree.
func (f *fixture) secondDegreeSent() *searcher.SecondDegree {
	return f.spy.requests[len(f.spy.requests)-1].Viewer.SecondDegree
}

// crowd gives the viewer "me" 400 friends. Friend i knows the people from 0 up to i + 100.
func crowd() (edges string, friendships int) {
	var b strings.Builder
	for i := range 400 {
		fmt.Fprintf(&b, "me,friend%d\n", i)
		b.WriteString(repeat(i+100, fmt.Sprint("friend", i, ",%03d\n")))
		friendships += i + 101
	}
	return b.String(), friendships
}

func TestSearchersReadASecondDegreeThatIsTooLargeToSend(t *testing.T) {
	edges, _ := crowd()
	f := newFixture(t, 3, people(600)+"me,ann,a\n", edges)
	f.apply(`{"op":"put","doc":{"id":"new"}}`, `{"op":"link","from":"new","to":"friend0"}`)
	got := f.search(search.Request{Viewer: "me", Filter: "_mutual 1 TO 2", Sort: []string{"_mutual"}, Facets: []string{"_hops"}})
	if ids(got) != "497 498 new " || !slices.Equal(got.Facets["_hops"], []search.FacetCount{{Value: int64(2), Count: 3}}) {
		t.Errorf("got %s and %v", ids(got), got.Facets)
	}
	if sent := f.secondDegreeSent(); sent.Mutuals != nil || len(sent.Walk.Through) != 400 {
		t.Errorf("the searchers were sent %+v", sent)
	}
	if got := f.search(search.Request{Viewer: "me", Filter: "_hops = 2"}); got.Total != 500 {
		t.Errorf("%d people are two hops away", got.Total)
	}
}

func TestOnlySearchesThatReadTheSecondDegreeMeetItsLimit(t *testing.T) {
	edges, friendships := crowd()
	f := newFixture(t, 1, people(3), edges)
	f.maxSecondDegree = friendships - 1
	for _, r := range []search.Request{{Filter: "NOT _hops = 2"}, {Sort: []string{"id", "_mutual"}}, {Facets: []string{"_hops"}, AllowPartial: true}} {
		r.Viewer = "me"
		f.refuse(r, search.LimitExceeded, "_hops and _mutual")
	}
	for _, r := range []search.Request{{}, {Filter: "_hops = 1"}, {Sort: []string{"_closeness"}}} {
		r.Viewer = "me"
		f.search(r)
		if sent := f.secondDegreeSent(); sent != nil {
			t.Errorf("%+v: the searchers were sent %+v", r, sent)
		}
	}
	f.maxSecondDegree = friendships
	f.search(search.Request{Viewer: "me", Filter: "_hops = 2"})
}

func TestTheSecondDegreeGoesOnlyThroughVisibleFriends(t *testing.T) {
	f := newTenants(t, tenantRule+"partition: {by: year}")
	r := asAnn("year = 1 AND _mutual = 3")
	f.spy.noSearch = map[int]bool{must(f.current(t.Context(), "people")).shards[1].Number: true}
	f.refuse(r, search.Unavailable, "shard")
	r.AllowPartial = true
	if got := f.search(r); got.Total != 0 || len(got.Missing) != 1 {
		t.Errorf("without the shard of one friend: got %s, missing %q", ids(got), got.Missing)
	}
	f.spy.noSearch = nil
	if got := f.search(r); ids(got) != "zed " {
		t.Errorf("got %s", ids(got))
	}
	r.Claims, r.Unrestricted, r.Filter = nil, true, "_mutual = 5"
	if got := f.search(r); ids(got) != "zed " {
		t.Errorf("an operator got %s", ids(got))
	}
}

func TestViaFields(t *testing.T) {
	// 002 and 003 know each other too, which makes them closer to 000 than 001 is.
	f := newFixture(t, 3, repeat(5, "%03[1]d,name%[1]d,a\n"), "000,001\n000,002\n000,003\n002,003\n004,001\n004,002\n004,003\n")
	r := search.Request{Viewer: "000", Filter: "id = 004", ViaFields: []string{"name"}}
	person := func(n int) search.Person {
		return search.Person{ID: fmt.Sprintf("%03d", n), Doc: map[string]any{"name": fmt.Sprint("name", n)}}
	}
	if got := f.search(r).Hits[0].Graph.People; !reflect.DeepEqual(got, []search.Person{person(2), person(3), person(1)}) {
		t.Errorf("got %+v", got)
	}
	f.spy.noFetch = map[int]bool{0: true, 1: true, 2: true}
	f.refuse(r, search.Unavailable, "shard")
	r.AllowPartial = true
	if got := f.search(r); len(got.Missing) == 0 || len(got.Hits[0].Graph.People) != 0 {
		t.Errorf("got %+v, missing %q", got.Hits[0].Graph, got.Missing)
	}
	f.refuse(search.Request{ViaFields: []string{"nme"}}, search.BadRequest, `via_fields: unknown field "nme"`)
}

func TestViaFieldsCountTowardsAPagesSize(t *testing.T) {
	friends := repeat(12, "friend%d,"+strings.Repeat("x", 500_000)+",a\n")
	f := newFixture(t, 1, people(12)+friends, repeat(12, "me,friend%[1]d\nfriend%[1]d,%03[1]d\n"))
	r := search.Request{Viewer: "me", Filter: "_hops = 2", Limit: new(12), ViaFields: []string{"name"}}
	first := f.search(r)
	r.Cursor = first.Next
	second := f.search(r)
	if size := len(must(json.Marshal(first))); size > search.MaxPageBytes || ids(first)+ids(second) != repeat(12, "%03d ") {
		t.Fatalf("a page of %d bytes with %s, then %s", size, ids(first), ids(second))
	}
	for i, hit := range append(first.Hits, second.Hits...) {
		if people := hit.Graph.People; len(people) != 1 || people[0].ID != fmt.Sprint("friend", i) || people[0].Doc["name"] == nil {
			t.Errorf("%s is known through %d people", hit.ID, len(people))
		}
	}
}

func TestASecondDegreeOfManyNewcomersIsNotSent(t *testing.T) {
	f := newFixture(t, 1, people(1), "me,hub\n")
	longID := strings.Repeat("x", 245) + "%d"
	links := repeat(8000, `{"op":"link","from":"hub","to":"`+longID+"\"}\n")
	f.apply(links + `{"op":"link","from":"hub","to":"000"}`)
	if got := f.search(search.Request{Viewer: "me", Filter: "_hops = 2"}); ids(got) != "000 " {
		t.Errorf("got %s", ids(got))
	}
	if sent := f.secondDegreeSent(); sent.Mutuals != nil {
		t.Errorf("the searchers were sent the ids of %d newcomers", len(sent.Mutuals.Newcomers))
	}
}

func TestNobodyIsTheirOwnFriend(t *testing.T) {
	f := newFixture(t, 1, people(3), "000,000\n000,001\n001,001\n001,002\n")
	f.apply(`{"op":"link","from":"000","to":"000"}`, `{"op":"link","from":"001","to":"001"}`)
	for filter, want := range map[string]string{"_hops = 1": "001 ", "_hops EXISTS": "001 002 ", "_mutual > 0": "002 "} {
		if got := f.search(search.Request{Viewer: "000", Filter: filter, Sort: []string{"id"}}); ids(got) != want {
			t.Errorf("%s: got %s, want %s", filter, ids(got), want)
		}
	}
}
