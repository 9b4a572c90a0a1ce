package merger

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/wasm/wasmhost"
)

// roundTime is what each read of a delayed store takes. Under synctest nothing else takes
// any time, so the clock counts rounds of reads.
const roundTime = 10 * time.Millisecond

type delayed struct {
	store.Store
	reads atomic.Int64
}

func (d *delayed) Get(ctx context.Context, key string) ([]byte, store.Version, error) {
	d.reads.Add(1)
	time.Sleep(roundTime)
	return d.Store.Get(ctx, key)
}

func (d *delayed) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	d.reads.Add(1)
	time.Sleep(roundTime)
	return d.Store.ReadAt(ctx, key, p, offset)
}

// The index has all that adds to a first answer's reads: name fields, a boost, blocks, a layer
// and a small segment. A small cache has it read block by block, as a large index is.
func TestRoundsOfAFirstAnswer(t *testing.T) {
	const people, smallCache = 20_000, 64 << 20
	files := must(community.Write(t.Context(), t.TempDir(), community.Options{People: people, Seed: 1}))
	blocks := filepath.Join(t.TempDir(), "blocks.csv")
	if err := os.WriteFile(blocks, []byte("from,to\n7,8\n9,7\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	local := must(folder.Open(t.TempDir()))
	must(builder.Build(t.Context(), builder.Options{Store: local.String(), Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges}, Blocks: []string{blocks}}))
	writers := must(writer.Open(t.Context(), writer.Options{Store: local.String()}))
	defer writers.Close()
	must(writers.Apply(t.Context(), "people", strings.NewReader(`{"op":"put","doc":{"id":5,"name":"Ann Lee"}}
{"op":"put","doc":{"id":"new","name":"Ann Yamada"}}
{"op":"link","from":7,"to":"new"}`)))

	open := func(t *testing.T, s store.Store, cacheBytes int64) *Merger {
		cache := blobs.NewCache(s, blobs.Options{Dir: t.TempDir(), Bytes: cacheBytes})
		m := New(t.Context(), Config{Store: s, Scorers: wasmhost.Host{}, Blobs: cache, Searchers: searcher.New(cache)})
		t.Cleanup(func() { _ = errors.Join(m.Close(), cache.Close()) })
		return m
	}
	atHand := open(t, local, 0)
	check := func(r search.Request, cacheBytes int64, mostRounds int, mostReads int64) {
		want := must(atHand.Search(t.Context(), "people", &r))
		synctest.Test(t, func(t *testing.T) {
			s := &delayed{Store: local}
			m := open(t, s, cacheBytes)
			start := time.Now()
			got := must(m.Search(t.Context(), "people", &r))
			if got.Total != want.Total || len(got.Hits) == 0 || !reflect.DeepEqual(got.Hits, want.Hits) || !reflect.DeepEqual(got.Facets, want.Facets) || !reflect.DeepEqual(got.Stats, want.Stats) {
				t.Errorf("%+v:\n got %+v\nwant %+v", r, got, want)
			}
			if rounds := int(time.Since(start) / roundTime); rounds > mostRounds || s.reads.Load() > mostReads {
				t.Errorf("%+v: %d rounds and %d reads, want at most %d and %d", r, rounds, s.reads.Load(), mostRounds, mostReads)
			}
		})
	}
	check(search.Request{Query: "ann", Viewer: "7", Facets: []string{"tags"}}, 0, 2, 11)
	check(search.Request{Query: "ann"}, 0, 2, 11)
	for _, r := range []search.Request{
		{Query: "ann", Viewer: "7"},
		{Query: "山", Viewer: "8", Explain: true},
		{Query: "an", Viewer: "11", Facets: []string{"region", "tags"}},
		{Query: "an", Viewer: "11", Facets: []string{"region", "tags", "age"}, FacetQuery: "O", Stats: []string{"age"}},
		{Viewer: "12", Filter: "age 20 TO 40", Offset: 40},
		{Viewer: "13", Sort: []string{"gender", "_score:desc"}},
		{Viewer: "14", Sort: []string{"_score:asc"}},
		{Viewer: "15", Weights: map[string]float64{"static": 0}},
		{Query: "a", Limit: new(300)},
	} {
		check(r, smallCache, 8, 150)
	}
}
