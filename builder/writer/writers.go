package writer

import (
	"context"
	"log/slog"
	"sync"

	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Options say where Writers work. They are documented as builder.WritersOptions.
type Options struct {
	Store      string
	CacheDir   string
	CacheBytes int64
	Notice     func(string)
}

// Writers changes and maintains the indexes of a store, with one Writer for each.
// It is safe for concurrent use, and beside writers in other processes.
type Writers struct {
	store  store.Store
	cache  *blobs.Cache
	notice func(string)
	// opened wakes Maintain.
	opened chan struct{}

	mu      sync.Mutex
	byIndex map[string]*Writer
}

// Open opens a store for writing. Indexes are read when they are first used.
func Open(ctx context.Context, o Options) (*Writers, error) {
	s, err := storage.Open(ctx, o.Store)
	if err != nil {
		return nil, err
	}
	return New(s, o), nil
}

// New is Open for a store that is open already. It ignores o.Store.
func New(s store.Store, o Options) *Writers {
	if o.Notice == nil {
		o.Notice = func(text string) { slog.Warn(text) }
	}
	cache := blobs.NewCache(s, blobs.Options{Dir: o.CacheDir, Bytes: o.CacheBytes})
	return &Writers{store: s, cache: cache, notice: o.Notice, opened: make(chan struct{}, 1), byIndex: map[string]*Writer{}}
}

// Store returns the store that s writes to.
func (s *Writers) Store() store.Store { return s.store }

// Writer returns the writer of an index.
func (s *Writers) Writer(ctx context.Context, name string) (*Writer, error) {
	s.mu.Lock()
	w := s.byIndex[name]
	s.mu.Unlock()
	if w != nil {
		return w, nil
	}
	index, err := catalog.Open(s.store, name)
	if err != nil {
		return nil, err
	}
	if _, err := index.Head(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byIndex[name] == nil {
		s.byIndex[name] = &Writer{index: index, cache: s.cache, notice: s.notice, leader: make(chan struct{}, 1), committed: make(chan struct{}, 1)}
		wake(s.opened)
	}
	return s.byIndex[name], nil
}

// Close releases the writers' mapped files.
func (s *Writers) Close() error { return s.cache.Close() }
