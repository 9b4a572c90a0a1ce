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

	"github.com/tsute-search/tsute/internal/engine/merger"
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

	mu    sync.Mutex
	calls calls
	// cores keeps a searcher's time from including a wait for a processor.
	cores chan struct{}
}

type calls struct{ searches, fetches []time.Duration }

func deploy(ctx context.Context, s store.Store, shards int) (d *deployment, err error) {
	d = &deployment{cores: make(chan struct{}, shards)}
	if _, neverWaits := s.(*folder.Store); neverWaits {
		d.cores = make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	if d.dir, err = os.MkdirTemp("", "tsute-bench"); err != nil {
		return nil, err
	}
	for i := range shards + 1 {
		d.caches = append(d.caches, blobs.NewCache(s, blobs.Options{Dir: filepath.Join(d.dir, fmt.Sprint(i))}))
	}
	for _, cache := range d.caches[1:] {
		d.searchers = append(d.searchers, searcher.New(cache))
	}
	d.merger, err = merger.New(ctx, merger.Config{Store: s, Scorers: wasmhost.Host{}, Blobs: d.caches[0], Searchers: d})
	return d, err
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

// takeCalls returns the calls to searchers since it was last called.
func (d *deployment) takeCalls() (c calls) {
	c, d.calls = d.calls, calls{}
	return c
}

func (d *deployment) Search(ctx context.Context, shard searcher.Shard, r *searcher.Request) (*searcher.Reply, error) {
	defer d.timed(&d.calls.searches)()
	return d.searchers[shard.Number].Search(ctx, shard, r)
}

func (d *deployment) Fetch(ctx context.Context, shard searcher.Shard, ids []string) ([]shardfmt.Record, error) {
	defer d.timed(&d.calls.fetches)()
	return d.searchers[shard.Number].Fetch(ctx, shard, ids)
}

func (*deployment) Home(shard searcher.Shard) string { return strconv.Itoa(shard.Number) }

func (d *deployment) Warm(ctx context.Context, shard searcher.Shard, refs []shardfmt.BlobRef) error {
	return d.searchers[shard.Number].Warm(ctx, shard, refs)
}
