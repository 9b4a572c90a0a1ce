package tsute_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
	"github.com/tsute-search/tsute/shardfmt"
)

func emptyCorpus(t *testing.T) *plainscan.Corpus {
	t.Helper()
	c, err := plainscan.NewCorpus(json.RawMessage(`{"name": "cases", "id": "id", "fields": {"name": {"type": "text"}, "group": {"type": "keyword"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func mustSearch(t *testing.T, ask engine, r search.Request) *search.Result {
	t.Helper()
	result, err := ask(r)
	if err != nil {
		t.Fatalf("%s: %v", plainscan.JSON(r), err)
	}
	return result
}

func TestTextCases(t *testing.T) {
	type textCase struct {
		Why, Q        string
		Finds, Misses []string
	}
	data, err := os.ReadFile("testdata/text.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	var cases []textCase
	c := emptyCorpus(t)
	for line := range bytes.Lines(data) {
		var tc textCase
		if err := json.Unmarshal(line, &tc); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, tc)
		for i, name := range slices.Concat(tc.Finds, tc.Misses) {
			c.Add(fmt.Sprint(tc.Why, i), map[string]any{"name": name, "group": tc.Why})
		}
	}
	for _, shards := range []int{1, 2, 7} {
		ask := newEngine(t, c, shards)
		for _, tc := range cases {
			var found []string
			for _, hit := range mustSearch(t, ask, search.Request{Query: tc.Q, Filter: fmt.Sprintf("group = %q", tc.Why), Sort: []string{"id:asc"}}).Hits {
				found = append(found, hit.Doc["name"].(string))
			}
			if !slices.Equal(found, tc.Finds) {
				t.Errorf("%s, %d shards: %q finds %q, want %q", tc.Why, shards, tc.Q, found, tc.Finds)
			}
		}
	}
}

func TestRankingCases(t *testing.T) {
	examples, err := plainscan.ReadExamples("testdata/ranking.json")
	if err != nil {
		t.Fatal(err)
	}
	build := func(graph map[string]any, shards int) engine {
		c, err := examples.Corpus(graph)
		if err != nil {
			t.Fatal(err)
		}
		return newEngine(t, c, shards)
	}
	for _, shards := range []int{1, 2, 7} {
		ask := build(map[string]any{}, shards)
		for _, e := range examples.Searches {
			if err := e.Check(mustSearch(t, ask, e.Request).Hits); err != nil {
				t.Errorf("%d shards, %s: %v", shards, plainscan.JSON(e.Request), err)
			}
		}
	}
	for _, e := range examples.Pools {
		pool := map[string]int64{"a": e.Pool["a"]} // a hit shows no closeness to itself
		for _, hit := range mustSearch(t, build(e.Graph, 2), search.Request{Viewer: "a", Explain: true}).Hits {
			if hit.Explain.Closeness > 0 {
				pool[hit.ID] += int64(math.Ldexp(hit.Explain.Closeness, 22))
			}
		}
		if !maps.Equal(pool, e.Pool) {
			t.Errorf("%v: the pool is %v, want %v", e.Graph, pool, e.Pool)
		}
	}
}

func TestFacetQuery(t *testing.T) {
	c := emptyCorpus(t)
	for i, group := range []string{"Osaka", "Osaka", "Osaka", "Tokyo", "Tokyo", "Stoke", "とうきょう", "São  Paulo", "-a OR b"} {
		c.Add(fmt.Sprint(i), map[string]any{"group": group})
	}
	for _, shards := range []int{1, 3} {
		ask := newEngine(t, c, shards)
		for text, want := range map[string]string{
			"TOK":    "[{Tokyo 2} {Stoke 1}]",
			"ｔｏｋｙｏ":  "[{Tokyo 2}]",
			"トウキョウ":  "[{とうきょう 1}]",
			"ﾄｳ":     "[{とうきょう 1}]",
			" sao p": "[{São  Paulo 1}]",
			"-a OR":  "[{-a OR b 1}]",
			"kyoto":  "[]",
			" ":      "[{Osaka 3} {Tokyo 2}]",
		} {
			got := mustSearch(t, ask, search.Request{Facets: []string{"group"}, FacetQuery: text, FacetLimit: new(2)})
			if values := fmt.Sprint(got.Facets["group"]); values != want || got.Total != len(c.Documents) {
				t.Errorf("%d shards: %q lists %s of %d matches, want %s", shards, text, values, got.Total, want)
			}
		}
	}
}

// Shards that count {a 3, c 2} and {b 3, c 2} have c on top, though neither
// would name it first.
func TestFacetsAreSummedBeforeTheCut(t *testing.T) {
	c := emptyCorpus(t)
	for shard, groups := range []string{"aaacc", "bbbcc"} {
		for n := 0; groups != ""; n++ {
			if id := fmt.Sprint(n); shardfmt.ShardOf(id, 2) == shard {
				c.Add(id, map[string]any{"group": groups[:1]})
				groups = groups[1:]
			}
		}
	}
	got := mustSearch(t, newEngine(t, c, 2), search.Request{Facets: []string{"group"}, FacetLimit: new(1)}).Facets["group"]
	if want := []search.FacetCount{{Value: "c", Count: 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
