// Package blobs keeps a store's blobs mapped and parsed while they are in use.
//
// A folder's blobs are mapped where they are. Those of any other store get a
// sparse local copy, into which blocks are fetched as readers need them.
package blobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tsute-search/tsute/internal/base/memo"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// DefaultBytes is the usual Options.Bytes.
	DefaultBytes = 4 << 30
	// DefaultMemoryBytes is the usual Options.MemoryBytes.
	DefaultMemoryBytes = 128 << 20

	// Replaced generations fall out of use, and their mappings must follow.
	// Idleness is measured against other use, so a quiet spell unmaps nothing.
	maxIdle       = 5 * time.Minute
	sweepInterval = 10 * time.Second
)

var errClosed = errors.New("the store is closed")

// Options say where local copies go, of which a folder store needs none, and
// how much may be kept.
type Options struct {
	// Dir defaults to a folder in the user's cache folder. Processes may share it.
	Dir string
	// Bytes is the disk space that the copies may take.
	Bytes int64
	// MemoryBytes is the size of Memory.
	MemoryBytes int64
}

// Cache opens each blob once and shares it. A blob stays mapped while any work
// holds it. Those who use the cache tidy it, since a Lambda function is frozen
// between calls. Only a folder's deleted blobs are looked for by a timer.
type Cache struct {
	store   store.Store
	memory  *memo.Budget
	reads   *semaphore.Weighted
	warming *semaphore.Weighted
	// writeAt is where tests fill the disk.
	writeAt func(*os.File, []byte, int64) (int, error)
	limits  limits

	mu       sync.Mutex
	entries  map[entryKey]*entry // nil once closed
	disk     disk
	ticks    uint64        // counts releases
	clock    time.Duration // time spent in use, advanced by sweeps
	swept    time.Time
	watching bool // for deletions
}

type entryKey struct {
	index string
	ref   shardfmt.BlobRef
}

func (k entryKey) String() string { return catalog.BlobKey(k.index, k.ref) }

type entry struct {
	key entryKey
	// hasFile marks a copy that stays open for blocks yet to come.
	hasFile bool

	// Guarded by Cache.mu.
	holds    int
	usedTick uint64
	usedAt   time.Duration
	dropped  bool
	// orphaned is the disk space of a copy that was deleted under its holders.
	orphaned int64
	evicted  bool

	// Set before opened is closed.
	opened  chan struct{}
	err     error
	mapping mapping
	blob    *shardfmt.Blob

	fetches atomic.Int64

	parseMu sync.Mutex
	parsed  any
}

// NewCache returns a cache of the blobs in a store.
func NewCache(s store.Store, o Options) *Cache {
	return &Cache{
		store:   s,
		memory:  memo.NewBudget(cmp.Or(o.MemoryBytes, DefaultMemoryBytes)),
		reads:   semaphore.NewWeighted(readBytesAtOnce),
		warming: semaphore.NewWeighted(1),
		writeAt: (*os.File).WriteAt,
		limits:  limits{maxMappings, maxOpenCopies, maxClosedCopies},
		entries: map[entryKey]*entry{},
		disk:    disk{dir: o.Dir, budget: cmp.Or(o.Bytes, DefaultBytes)},
		swept:   time.Now(),
	}
}

// Memory is the one budget for all that readers work out from the blobs and remember.
func (c *Cache) Memory() *memo.Budget { return c.memory }

// Close unmaps every blob, each as soon as nothing holds it. Copies stay on disk.
func (c *Cache) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		c.drop(e)
	}
	c.entries = nil
	return nil
}

func (c *Cache) acquire(ctx context.Context, key entryKey) (*entry, error) {
	for {
		e, fresh, err := c.reserve(key)
		if err != nil {
			return nil, err
		}
		if fresh {
			e.err = c.open(ctx, e, c.copyOf)
			close(e.opened)
		}
		select {
		case <-e.opened:
		case <-ctx.Done():
			c.release([]*entry{e}, nil)
			return nil, ctx.Err()
		}
		if e.err == nil {
			return e, nil
		}
		c.release([]*entry{e}, c.drop)
		if fresh { // otherwise the cause may be someone else's deadline
			return nil, e.err
		}
	}
}

func (c *Cache) reserve(key entryKey) (e *entry, fresh bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		return nil, false, errClosed
	}
	if e = c.entries[key]; e == nil {
		if err := c.prepareDisk(); err != nil {
			return nil, false, err
		}
		c.makeRoom()
		e, fresh = &entry{key: key, hasFile: !c.InPlace() && key.ref.Tail < key.ref.Size, opened: make(chan struct{})}, true
		c.entries[key] = e
		c.watchDeletions()
	}
	e.holds++
	return e, fresh, nil
}

// InPlace reports whether blobs are mapped where they lie, so that no read waits for a fetch.
func (c *Cache) InPlace() bool {
	_, ok := c.store.(store.Local)
	return ok
}

// open maps a blob in place or, failing that, as remote does.
func (c *Cache) open(ctx context.Context, e *entry, remote func(*entry) (shardfmt.Source, error)) (err error) {
	var source shardfmt.Source
	if folder, ok := c.store.(store.Local); ok {
		e.mapping, err = mapInPlace(folder.Path(e.key.String()))
	} else {
		source, err = remote(e)
	}
	if err != nil {
		return fmt.Errorf("opening %s: %w", e.key, err)
	}
	e.blob, err = shardfmt.OpenBlob(ctx, e.key.String(), e.key.ref, e.mapping.data, source)
	if !e.hasFile { // all of it came with its tail
		e.mapping.closeFile()
	}
	return err
}

// release gives up holds, and does any more that they deserve.
func (c *Cache) release(entries []*entry, also func(*entry)) {
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ticks++
	for _, e := range entries {
		e.usedTick, e.usedAt = c.ticks, c.clock
		// The hold goes first, since Windows may not delete a copy that is mapped.
		if e.holds--; also != nil {
			also(e)
		}
		if e.dropped {
			c.drop(e)
		}
	}
	if now.Sub(c.swept) < sweepInterval {
		return
	}
	c.swept, c.clock = now, c.clock+sweepInterval
	for _, e := range c.entries {
		if e.holds == 0 && c.clock-e.usedAt > maxIdle {
			c.drop(e)
		}
	}
}

// idle lists the entries that nothing holds, the longest unused first.
func (c *Cache) idle() (idle []*entry) {
	for _, e := range c.entries {
		if e.holds == 0 {
			idle = append(idle, e)
		}
	}
	slices.SortFunc(idle, func(a, b *entry) int { return cmp.Compare(a.usedTick, b.usedTick) })
	return idle
}

// drop takes an entry out of the cache, and unmaps it unless it is held.
func (c *Cache) drop(e *entry) {
	if !e.dropped {
		delete(c.entries, e.key)
		e.dropped = true
	}
	if e.holds == 0 {
		e.mapping.close()
		c.disk.orphaned -= e.orphaned
		e.orphaned = 0
	}
}
