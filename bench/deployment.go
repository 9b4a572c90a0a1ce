package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/engine/merger"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
	"github.com/tsute-search/tsute/wasm/wasmhost"
)

// deployment is a merger and a searcher per shard that share no cache, as on Lambda.
type deployment struct {
	dir       string
	caches    []*blobs.Cache
	merger    *merger.Merger
	searchers []*searcher.Searcher

	// mu guards the times of the calls to searchers.
	mu                sync.Mutex
	searches, fetches []time.Duration
	// cores keeps a searcher's time from including a wait for a processor.
	cores chan struct{}
}

func deploy(ctx context.Context, s store.Store, shards int) *deployment {
	d := &deployment{dir: try.Must(os.MkdirTemp("", "tsute-bench")), cores: make(chan struct{}, shards)}
	if _, neverWaits := s.(*folder.Store); neverWaits {
		d.cores = make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	for i := range shards + 1 {
		d.caches = append(d.caches, blobs.NewCache(s, blobs.Options{Dir: filepath.Join(d.dir, fmt.Sprint(i))}))
	}
	for _, cache := range d.caches[1:] {
		d.searchers = append(d.searchers, searcher.New(cache))
	}
	d.merger = try.Must(merger.New(ctx, merger.Config{Store: s, Scorers: wasmhost.Host{}, Blobs: d.caches[0], Searchers: d}))
	return d
}

func (d *deployment) close() error {
	err := d.merger.Close()
	for _, cache := range d.caches {
		err = errors.Join(err, cache.Close())
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}

// timed starts a call, and returns what ends it.
func (d *deployment) timed(into *[]time.Duration) (end func()) {
	d.cores <- struct{}{}
	start := time.Now()
	return func() {
		took := time.Since(start)
		<-d.cores
		d.mu.Lock()
		defer d.mu.Unlock()
		*into = append(*into, took)
	}
}

// warm loads the whole index into the caches.
func (d *deployment) warm(ctx context.Context) {
	try.Check(d.merger.Warm(ctx, d.caches[0].Plan(), indexName, nil))
}

// timeSearches returns the time of each request. Afterwards, searches and fetches
// have the calls that they made.
func (d *deployment) timeSearches(ctx context.Context, requests []search.Request) (times []time.Duration) {
	d.searches, d.fetches = nil, nil
	for _, r := range requests {
		start := time.Now()
		try.Must(d.merger.Search(ctx, indexName, &r))
		times = append(times, time.Since(start))
	}
	return times
}

func (d *deployment) Search(ctx context.Context, shard searcher.Shard, r *searcher.Request) (*searcher.Reply, error) {
	defer d.timed(&d.searches)()
	return d.searchers[shard.Number].Search(ctx, shard, r)
}

func (d *deployment) Visible(ctx context.Context, shard searcher.Shard, c *searcher.Candidates) ([]uint32, error) {
	return d.searchers[shard.Number].Visible(ctx, shard, c)
}

func (d *deployment) Fetch(ctx context.Context, shard searcher.Shard, ids []string) ([]shardfmt.Record, error) {
	defer d.timed(&d.fetches)()
	return d.searchers[shard.Number].Fetch(ctx, shard, ids)
}

func (*deployment) Home(shard searcher.Shard) string { return strconv.Itoa(shard.Number) }

func (d *deployment) Warm(ctx context.Context, shard searcher.Shard, refs []shardfmt.BlobRef) error {
	return d.searchers[shard.Number].Warm(ctx, shard, refs)
}
