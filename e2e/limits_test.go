//go:build e2e && linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// The figures here are those of docs/reference/limits.md, and not the constants of the code.

const (
	plainSchema = "name: people\nid: id\nfields:\n  name: {type: text}\n  key: {type: keyword}\n"
	throng      = 100_001
)

func TestLimits(t *testing.T) {
	x := &trial{T: t, store: store(t.TempDir()), memory: usualMemory}
	must(t, x.build(plainSchema, text("id,name,key\n1,Ann,a\n")))
	t.Run("served", func(t *testing.T) {
		t.Parallel()
		server := serveThrong(t)
		for _, l := range searchLimits {
			t.Run(l.name, func(t *testing.T) { l.test(t, x.store, server) })
		}
		t.Run("blocks have none", func(t *testing.T) {
			x := &trial{T: t, server: server}
			must(t, x.ask("search", search.Request{Viewer: "hermit"}, x.total(1)))
		})
	})
	for _, l := range slices.Concat(inputLimits, schemaLimits, jobLimits) {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			l.test(t, x.store, "")
		})
	}
	for _, e := range endlessInputs {
		t.Run(e.name, func(t *testing.T) { e.test(t, x.store) })
	}
	t.Run("the cap bites", func(t *testing.T) {
		// A batch is held whole, and this one is within its limit.
		x := &trial{T: t, store: x.store, memory: 256 * mib}
		wantText(t, fmt.Sprint(x.tsute(times(fullLink, linksInBatch), "apply", "--changes", "-")), "fatal error")
	})
}

// serveThrong serves people numbered from 0. Each has ten tags of their own, the
// viewer v7 would have 7 friends, and the hermit blocks all but one.
func serveThrong(t *testing.T) (address string) {
	x := &trial{T: t, store: store(t.TempDir()), memory: 2 * usualMemory}
	schema := plainSchema + "  n: {type: int}\n  tags: {type: keyword, many: true}\n" + numbered("  f%d: {type: int}\n", 63)
	docs := "id,name,n,tags\n" + numbered("%[1]d,a,%[1]d,a%[1]d|b%[1]d|c%[1]d|d%[1]d|e%[1]d|f%[1]d|g%[1]d|h%[1]d|i%[1]d|j%[1]d\n", throng)
	edges := "from,to\n" + numbered("v100000,%d\n", 100_000) + numbered("v100001,%d\n", 100_001) + numbered("v1000000,%d\n", 1_000_000)
	blocks := "from,to\n" + numbered("hermit,%d\n", throng-1)
	must(t, x.build(schema, text(docs), "--shards", "16", "--edges", x.file("edges.csv", edges), "--blocks", x.file("blocks.csv", blocks)))
	return strings.TrimPrefix(capped(t, usualMemory, nil, x.store.args("serve", "--listen", "127.0.0.1:0")...).client().base, "http://")
}

var searchLimits = []limit{
	{name: "request", most: mib, far: 1000 * mib, says: "413 Request Entity Too Large, limit_exceeded", try: func(x *trial, n int) error {
		return x.post("search", n, between("{", times(" ", n-2), "}"), x.total(throng))
	}},
	{name: "request of changes", most: mib, far: 1000 * mib, says: "limit of 1 MB", try: func(x *trial, n int) error {
		return x.post("changes", n, times("\n", n), func(r reply) { x.want(r.Generation, "1") })
	}},
	// The server reads a few KiB further than it must, so the steps are of 8.
	{name: "headers", most: 2 * mib / (8 * kib), far: 1000 * mib / (8 * kib), says: "431", try: func(x *trial, n int) error {
		head := "GET /v1/indexes/people/search HTTP/1.1\r\nHost: " + x.server + "\r\nX: "
		return x.exchange(between(head, times("x", n*8*kib-len(head)-4), "\r\n\r\n"), x.total(throng))
	}},
	{name: "query", most: 1024, far: 300_000, says: "characters; the limit is 1024", try: func(x *trial, n int) error {
		return x.ask("search", search.Request{Query: "-" + strings.Repeat("ﷺ", n-1)}, x.total(throng)) // which folds to 18
	}},
	{name: "terms", most: 32, far: 512, says: "terms; the limit is 32", try: func(x *trial, n int) error {
		return x.ask("search", search.Request{Query: strings.Repeat("a ", n)}, x.total(throng))
	}},
	{name: "filter", most: 256 * kib, far: 1000 * kib, says: "the limit is 256 KB", try: func(x *trial, n int) error {
		filter := strings.Repeat("n = 1 OR ", n/9-1) + "n = 2"
		return x.ask("search", search.Request{Filter: filter + strings.Repeat(" ", n-len(filter))}, x.total(2))
	}},
	{name: "depth of a filter", most: 32, far: 100_000, says: "deeper than the limit of 32", try: func(x *trial, n int) error {
		return x.ask("search", search.Request{Filter: strings.Repeat("(", n) + "n = 1" + strings.Repeat(")", n)}, x.total(1))
	}},
	{name: "depth of claims", most: 10_000, far: 500_000, says: "max depth", try: func(x *trial, n int) error {
		body := `{"claims":{"a":` + strings.Repeat("[", n-2) + strings.Repeat("]", n-2) + "}}"
		return x.post("search", len(body), text(body), x.total(throng))
	}},
	{name: "sort", most: 32, far: 64, says: "keys; the limit is 32", try: func(x *trial, n int) error {
		keys := strings.Fields(numbered("f%d ", n-1) + "n:desc")
		return x.ask("search", search.Request{Sort: keys}, func(r reply) { x.want(r.Hits[0].ID, "100000") })
	}},
	{name: "limit", most: 1000, far: 1 << 62, says: "the most allowed is 1000", try: func(x *trial, n int) error {
		return x.ask("search", search.Request{Limit: &n}, func(r reply) { x.want(len(r.Hits), n) })
	}},
	{name: "facet_limit", most: 1000, far: 1 << 62, says: "the most allowed is 1000", try: func(x *trial, n int) error {
		return x.ask("search", search.Request{Filter: "n < 5000", Facets: []string{"n"}, FacetLimit: &n}, func(r reply) { x.want(len(r.Facets["n"]), n) })
	}},
	{name: "window", most: 10_000, far: 1 << 62, says: "over the limit of 10000", try: func(x *trial, n int) error {
		return x.ask("search", search.Request{Sort: []string{"n"}, Offset: n - 1, Limit: new(1)}, func(r reply) { x.want(r.Hits[0].ID, fmt.Sprint(n-1)) })
	}},
	{name: "values of a facet", most: 100_000, far: 10 * throng, says: "limit of 100000 distinct values", try: func(x *trial, n int) error {
		r := search.Request{Filter: fmt.Sprint("n < ", n), Facets: []string{"n"}}
		if n > throng {
			r.Facets = []string{"tags"} // of which no one shard has too many
		}
		return x.ask("search", r, func(r reply) { x.want(fmt.Sprint(r.Total, r.Facets["n"][19]), "100000 {19 1}") })
	}},
	{name: "friends", most: 100_000, far: 1_000_000, says: "friends, and the limit is 100000", try: func(x *trial, n int) error {
		return x.ask("search", search.Request{Viewer: fmt.Sprint("v", n), Filter: "_friend = true"}, x.total(n))
	}},
	{name: "searches", most: 10, far: 100_000, says: "searches, and the limit is 10", try: func(x *trial, n int) error {
		return x.askTogether(make([]search.Request, n)...)
	}},
	{name: "window of searches", most: 10_000, far: 15_000, says: "together are over the limit of 10000", try: func(x *trial, n int) error {
		return x.askTogether(search.Request{Offset: 4990}, search.Request{Offset: n - 5010})
	}},
	{name: "ids to look up", most: 1000, far: 100_000, says: "the most allowed is 1000", try: func(x *trial, n int) error {
		return x.ask("nodes", map[string]any{"ids": strings.Fields(numbered("%d ", n))}, func(r reply) { x.want(len(r.IDs), n) })
	}},
	{name: "nodes to look up", most: 5000, far: 500_000, says: "the most allowed is 5000", try: func(x *trial, n int) error {
		return x.ask("nodes", map[string]any{"nodes": make([]int, n)}, func(r reply) { x.want(r.IDs[n-1], "0") })
	}},
	{name: "friend lists", most: 1000, far: 500_000, says: "the most allowed is 1000", try: func(x *trial, n int) error {
		return x.ask("friends", map[string]any{"nodes": make([]int, n)}, func(r reply) { x.want(r.Counts[n-1], 3) })
	}},
}
