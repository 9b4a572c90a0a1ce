package indexer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// discoveryPeriod is how often Maintain looks for indexes that others have made.
const discoveryPeriod = 5 * time.Minute

// WritersOptions say where Writers work.
type WritersOptions struct {
	// Store is a folder, or s3://bucket/prefix.
	Store string
	// CacheDir and CacheBytes are for blocks fetched from S3, as in tsute.WithCache.
	CacheDir   string
	CacheBytes int64
	// Notice is told what retention has dropped, and of a clock that it does not believe.
	// It is called from several goroutines. The default is slog.Warn.
	Notice func(string)
}

// Writers changes and maintains the indexes of a store, with one Writer for each.
// It is safe for concurrent use, and beside writers in other processes.
type Writers struct {
	store  store.Store
	cache  *blobs.Cache
	opened chan struct{} // wakes Maintain
	notice func(string)  // nil for the default

	mu      sync.Mutex
	byIndex map[string]*Writer
}

// OpenWriters opens a store for writing. Indexes are read when they are first used.
func OpenWriters(ctx context.Context, o WritersOptions) (*Writers, error) {
	s, err := storage.Open(ctx, o.Store)
	if err != nil {
		return nil, err
	}
	writers := newWriters(s, blobs.Options{Dir: o.CacheDir, Bytes: o.CacheBytes})
	writers.notice = o.Notice
	return writers, nil
}

func newWriters(s store.Store, o blobs.Options) *Writers {
	return &Writers{store: s, cache: blobs.NewCache(s, o), opened: make(chan struct{}, 1), byIndex: map[string]*Writer{}}
}

// Writer returns the writer of an index.
func (s *Writers) Writer(ctx context.Context, index string) (*Writer, error) {
	s.mu.Lock()
	w := s.byIndex[index]
	s.mu.Unlock()
	if w != nil {
		return w, nil
	}
	x, err := catalog.Open(s.store, index)
	if err != nil {
		return nil, err
	}
	if _, err := x.Head(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byIndex[index] == nil {
		s.byIndex[index] = newWriter(x, s.cache)
		if s.notice != nil {
			s.byIndex[index].notice = s.notice
		}
		select {
		case s.opened <- struct{}{}:
		default:
		}
	}
	return s.byIndex[index], nil
}

// Maintain runs Writer.Maintain for every index, later ones too, until ctx ends.
// It tells failed, from several goroutines, of what it will try again. An index
// that may not be written is reported once, and then left alone.
func (s *Writers) Maintain(ctx context.Context, failed func(error)) {
	var running sync.WaitGroup
	defer running.Wait()
	maintained := map[string]bool{}
	for tick := time.Tick(discoveryPeriod); ; {
		names, err := catalog.Names(ctx, s.store)
		for _, name := range names {
			if maintained[name] {
				continue
			}
			w, openErr := s.Writer(ctx, name)
			if err = errors.Join(err, openErr); openErr == nil {
				maintained[name] = true
				running.Go(func() { maintainWhileAllowed(ctx, name, w, failed) })
			}
		}
		if err != nil && ctx.Err() == nil {
			failed(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		case <-s.opened:
		}
	}
}

func maintainWhileAllowed(ctx context.Context, name string, w *Writer, failed func(error)) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w.Maintain(ctx, func(err error) {
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			stop()
			err = fmt.Errorf("it is read-only, and is left to other writers from now on: %w", err)
		}
		failed(fmt.Errorf("%s: %w", name, err))
	})
}

// Close releases the writers' mapped files.
func (s *Writers) Close() error { return s.cache.Close() }
