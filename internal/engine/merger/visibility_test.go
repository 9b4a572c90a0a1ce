package merger

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Ann's friends b to f are all friends of Zed. Only d, e and f can be named to her.
const (
	tenantDocs = `id,tenant,year,private
ann,t,1,f
b,other,1,f
d,t,2,f
e,t,1,t
f,t,1,f
g,t,1,t
zed,t,1,f
`
	tenantEdges = "from,to\nann,b\nann,c\nann,d\nann,e\nann,f\nzed,b\nzed,c\nzed,d\nzed,e\nzed,f\n"
	tenantRule  = "visibility: tenant = $claims.org AND (private = false OR _friend)\n"
)

func newTenants(t *testing.T, rest string) *fixture {
	f := newFixture(t, 1, people(1), "")
	f.publishTenants("{type: int}", rest)
	return f
}

func (f *fixture) publishTenants(year, rest string) {
	dir := f.t.TempDir()
	schema := "name: people\nfields: {tenant: {type: keyword, hidden: true}, private: {type: bool, hidden: true}, year: " + year + "}\n" + rest
	for name, text := range map[string]string{"schema": schema, "docs.csv": tenantDocs, "edges.csv": tenantEdges} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			f.t.Fatal(err)
		}
	}
	must(builder.Build(f.t.Context(), builder.Options{
		AllowExposure: true, Store: f.folder.String(), Schema: filepath.Join(dir, "schema"), Docs: []string{filepath.Join(dir, "docs.csv")}, Edges: []string{filepath.Join(dir, "edges.csv")},
	}))
	f.now = f.now.Add(refreshPeriod)
}

func asAnn(filter string) search.Request {
	return search.Request{Viewer: "ann", Claims: map[string]any{"org": "t"}, Filter: filter, Sort: []string{"id:desc"}, Explain: true}
}

// wantVia checks how Zed is connected, and how many calls it took. Only an operator
// counts the mutual friends who cannot be named.
func (f *fixture) wantVia(r search.Request, via string, calls int) *search.Result {
	f.t.Helper()
	f.spy.requests = nil
	got := f.search(r)
	mutual := len(strings.Fields(via))
	if r.Unrestricted {
		mutual = 5
	}
	if c := got.Hits[0].Graph; c.Mutual != mutual || strings.Join(c.Via, " ") != via || len(f.spy.requests) != calls {
		f.t.Errorf("%+v: got %+v in %d calls, want via %s in %d", r, c, len(f.spy.requests), via, calls)
	}
	return got
}

func TestARuleSparesShards(t *testing.T) {
	f := newTenants(t, tenantRule+"partition: {by: tenant}")
	if got := f.wantVia(asAnn(""), "d e f", 1); ids(got) != "zed f e d ann " || *got.Explain != (search.Effort{ShardsAsked: 1, Shards: 2}) {
		t.Errorf("got %s from %+v", ids(got), got.Explain)
	}
	operator := asAnn("")
	operator.Claims, operator.Unrestricted = nil, true
	if got := f.wantVia(operator, "b d e", 2); got.Total != 7 {
		t.Errorf("an operator got %s", ids(got))
	}
}

func TestViaNamesFriendsInShardsThatTheFilterSpares(t *testing.T) {
	f := newTenants(t, tenantRule+"partition: {by: year}")
	second := must(f.current(t.Context(), "people")).shards[1].Number
	r := asAnn("year = 1")
	f.spy.noSearch = map[int]bool{second: true}
	f.refuse(r, search.Unavailable, "shard")
	r.AllowPartial = true
	if got := f.wantVia(r, "e f", 2); len(got.Missing) != 1 {
		t.Errorf("missing %q", got.Missing)
	}
	f.spy.noSearch = nil
	f.wantVia(r, "d e f", 2)
	f.wantVia(r, "d e f", 1)
	r.Claims, r.Unrestricted = nil, true
	f.wantVia(r, "b d e", 2)
}

func TestARuleAgainstFriendsNeedsTheGraph(t *testing.T) {
	f, r := newTenants(t, tenantRule), asAnn("")
	r.AllowPartial = true
	loseGraph := func() {
		for _, path := range must(filepath.Glob(filepath.Join(f.folder.String(), "people", "blobs", "*-graph-*"))) {
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
		}
	}
	loseGraph()
	if got := f.search(r); ids(got) != "zed f d ann " || !slices.Equal(got.Missing, []string{"graph"}) {
		t.Errorf("got %s, missing %q", ids(got), got.Missing)
	}
	f.publishTenants("{type: int}", "visibility: _friend = false")
	loseGraph()
	f.refuse(r, search.Unavailable, "graph")
}

func TestACursorKeepsItsStanding(t *testing.T) {
	f, r := newTenants(t, tenantRule), asAnn("")
	r.Limit = new(1)
	r.Cursor = f.search(r).Next
	operator, neighbour := r, r
	operator.Unrestricted, neighbour.Claims = true, map[string]any{"org": "other"}
	f.refuse(operator, search.BadCursor, "not from this search")
	f.refuse(neighbour, search.BadCursor, "not from this search")

	f.publishTenants("{type: int}", "visibility: year = $claims.year")
	f.refuse(r, search.Forbidden, `"year"`)
	f.publishTenants("{type: int, hidden: true}", tenantRule)
	f.refuse(r, search.CursorExpired, "fields have changed")
}

func TestACursorIsBoundOnlyToTheClaimsThatTheRuleReads(t *testing.T) {
	f, r := newTenants(t, "visibility: tenant = $claims.o.id\n"), asAnn("")
	r.Claims, r.Limit = map[string]any{"o": map[string]any{"id": "t", "role": "member"}, "fva": []any{0, -1}}, new(1)
	r.Cursor = f.search(r).Next
	r.Claims = map[string]any{"o": map[string]any{"id": "t", "role": "admin"}, "fva": []any{1, -1}, "sid": "new"}
	if got := ids(f.search(r)); got != "g " {
		t.Errorf("the second page has %s", got)
	}
	r.Claims = map[string]any{"o": map[string]any{"id": "other"}}
	f.refuse(r, search.BadCursor, "not from this search")
}

func TestABlockEndsTheFriendshipForTheViewer(t *testing.T) {
	for _, block := range []string{`"from":"000","to":"001"`, `"from":"001","to":"000"`} {
		f := newFixture(t, 2, people(4), "000,001\n000,002\n")
		r := search.Request{Viewer: "000", Explain: true}
		f.search(r) // the pool from before the block is cached
		f.apply(`{"op":"block",`+block+`}`, `{"op":"link","from":"001","to":"003"}`)
		got := f.search(r)
		want := newFixture(t, 2, "000,ann,a\n002,ann,a\n003,ann,a\n", "000,002\n001,003\n").search(r)
		if !reflect.DeepEqual(got.Hits, want.Hits) {
			t.Errorf("got %+v, and without the friendship %+v", got.Hits, want.Hits)
		}
		r.Unrestricted, r.Filter = true, "id = 003"
		if c := f.search(r).Hits[0].Graph; c == nil || c.Hops != 2 {
			t.Errorf("an operator got %+v", c)
		}
	}
}

func TestPeopleAreReadOnlyFromPartitionsThatTheRuleCanMatch(t *testing.T) {
	f := newTenants(t, tenantRule+"partition: {by: tenant}")
	other := must(f.current(t.Context(), "people")).shards[0]
	if other.least != "other" {
		t.Fatalf("the first shard is that of %q", other.least)
	}
	if err := os.Remove(filepath.Join(f.folder.String(), "people", "blobs", other.Segments[0].Attributes.Name)); err != nil {
		t.Fatal(err)
	}
	r := asAnn("id = zed")
	r.ViaFields = []string{"year"}
	if got := fmt.Sprint(f.search(r).Hits[0].Graph.People); got != "[{d map[year:2]} {e map[year:1]} {f map[year:1]}]" {
		t.Errorf("the mutual friends are %s", got)
	}
	if got := f.answer(search.PathRequest{Viewer: "ann", To: "zed", Claims: r.Claims}); got != "2 [{d map[year:2]}]" {
		t.Errorf("the path is %s", got)
	}
}
