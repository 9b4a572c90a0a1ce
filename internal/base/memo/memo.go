// Package memo remembers the results of expensive work within a budget of
// bytes, and does the work once when callers race for it.
package memo

import (
	"container/list"
	"context"
	"sync"
)

// entryOverhead is roughly what a cache itself spends on an entry.
const entryOverhead = 384

// Budget is the memory that some caches share. When they pass it, the least
// recently used value goes, whichever of them has it.
type Budget struct {
	// mu also guards the entries of the caches.
	mu    sync.Mutex
	limit int64
	used  int64
	// recent has a charge for every value that is kept, most recently used first.
	recent list.List
}

// charge is a value's share of a Budget.
type charge struct {
	bytes  int64
	forget func()
}

// NewBudget returns a budget of so many bytes.
func NewBudget(bytes int64) *Budget { return &Budget{limit: bytes} }

func (b *Budget) admit(c charge) *list.Element {
	b.used += c.bytes
	place := b.recent.PushFront(c)
	for b.used > b.limit {
		b.evict(b.recent.Back())
	}
	return place
}

func (b *Budget) evict(place *list.Element) {
	c := b.recent.Remove(place).(charge)
	b.used -= c.bytes
	c.forget()
}

// Cache keeps values for as long as its Budget has room. It keeps their keys too,
// so a key must not be a slice of a larger string, such as a request's URL.
type Cache[K comparable, V any] struct {
	budget  *Budget
	entries map[K]*entry[V]
}

type entry[V any] struct {
	value V
	done  chan struct{}
	ready bool // the value is there
	place *list.Element
}

// New returns a cache that draws on a budget.
func New[K comparable, V any](budget *Budget) *Cache[K, V] {
	return &Cache[K, V]{budget: budget, entries: map[K]*entry[V]{}}
}

// Get returns the value of key, calling compute for it and its size if need be.
// Callers who ask for a key that is being computed wait for that. An error goes only
// to the caller whose compute failed, since the cause may be that caller's deadline.
// It is not cached, and one of the waiters then computes the value instead.
func (c *Cache[K, V]) Get(ctx context.Context, key K, compute func() (V, int64, error)) (V, error) {
	for {
		c.budget.mu.Lock()
		e, ok := c.entries[key]
		if !ok {
			e = &entry[V]{done: make(chan struct{})}
			c.entries[key] = e
			c.budget.mu.Unlock()
			return c.fill(key, e, compute)
		}
		if e.ready {
			c.budget.recent.MoveToFront(e.place)
			c.budget.mu.Unlock()
			return e.value, nil
		}
		c.budget.mu.Unlock()
		select {
		case <-e.done:
			if e.ready {
				return e.value, nil
			}
		case <-ctx.Done():
			var none V
			return none, ctx.Err()
		}
	}
}

// Has reports whether Get would return at once.
func (c *Cache[K, V]) Has(key K) bool {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	e, ok := c.entries[key]
	return ok && e.ready
}

// Forget drops the values that nobody will ask for again.
func (c *Cache[K, V]) Forget(useless func(K) bool) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	for key, e := range c.entries {
		if e.ready && useless(key) {
			c.budget.evict(e.place)
		}
	}
}

func (c *Cache[K, V]) fill(key K, e *entry[V], compute func() (V, int64, error)) (V, error) {
	var computed bool
	var bytes int64
	defer func() { // deferred, so that the waiters wake even if compute panics
		c.budget.mu.Lock()
		defer c.budget.mu.Unlock()
		forget := func() { delete(c.entries, key) }
		e.ready = computed
		// A value over the whole budget goes to those who wait, and evicts nothing.
		if computed && bytes <= c.budget.limit {
			e.place = c.budget.admit(charge{bytes, forget})
		} else {
			forget()
		}
		close(e.done)
	}()
	value, size, err := compute()
	e.value = value
	bytes = size + entryOverhead
	computed = err == nil
	return value, err
}
