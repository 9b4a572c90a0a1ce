package blobs

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/shardfmt"
)

// hold opens blobs of one index and keeps them mapped. It serves one goroutine.
type hold struct {
	cache   *Cache
	index   string
	entries []*entry
	// fetches is what each entry's count of fetches was when it was taken.
	fetches []int64
}

// use calls work with a hold. If the cache fills up with blocks that work holds
// but may not need, they are discarded and it is called again.
func (c *Cache) use(ctx context.Context, index string, work func(*hold) error) error {
	const attempts, backoff = 4, 20 * time.Millisecond
	for attempt := 0; ; attempt++ {
		err := c.useOnce(ctx, index, work)
		if !errors.Is(err, errFull) || attempt+1 == attempts {
			return err
		}
		if errors.Is(err, errDiskFull) {
			c.evictIdle()
		}
		// Other holders of the discarded blocks have yet to finish.
		if pause.For(ctx, time.Duration(attempt*attempt)*backoff) != nil {
			return err
		}
	}
}

func (c *Cache) useOnce(ctx context.Context, index string, work func(*hold) error) (err error) {
	h := &hold{cache: c, index: index}
	defer func() {
		h.count(ctx)
		switch {
		case errors.Is(err, errFull):
			c.release(h.entries, c.evict)
		case errors.Is(err, shardfmt.ErrCorrupt):
			// Opening afresh means that restoring the file is enough to mend it.
			c.release(h.entries, c.drop)
		default:
			c.release(h.entries, nil)
		}
	}()
	return work(h)
}

func (h *hold) count(ctx context.Context) {
	if h.cache.InPlace() {
		return
	}
	counts := tally.From(ctx)
	for i, e := range h.entries {
		if e.fetches.Load() == h.fetches[i] {
			counts.CacheHits.Add(1)
		} else {
			counts.CacheMisses.Add(1)
		}
	}
}

// open opens blobs, in parallel unless they are all open already.
func (h *hold) open(ctx context.Context, refs ...shardfmt.BlobRef) ([]*entry, error) {
	entries, fetches := make([]*entry, len(refs)), make([]int64, len(refs))
	var g errgroup.Group
	for i, ref := range refs {
		key := entryKey{h.index, ref}
		if entries[i] = h.cache.acquireOpen(key); entries[i] != nil {
			fetches[i] = entries[i].fetches.Load()
			continue
		}
		g.Go(func() (err error) {
			entries[i], err = h.cache.acquire(ctx, key)
			return err
		})
	}
	err := g.Wait()
	for i, e := range entries {
		if e != nil {
			h.entries, h.fetches = append(h.entries, e), append(h.fetches, fetches[i])
		}
	}
	return entries, err
}

// acquireOpen is acquire without waiting: it gives nil for a blob that is not open.
func (c *Cache) acquireOpen(key entryKey) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		select {
		case <-e.opened:
			if e.err == nil {
				e.holds++
				return e
			}
		default:
		}
	}
	return nil
}
