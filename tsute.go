// Package tsute searches people and ranks them by how close they are to whoever
// is looking.
//
// An index is made by the tsute command or by package builder, and lives in a
// store. Open the store once and search it from any number of goroutines; new
// generations are picked up as they are published.
package tsute

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tsute-search/tsute/internal/engine/merger"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/wasm/wasmhost"
)

type (
	// Request is one search. Its fields are the parameters of the HTTP API, and
	// its zero value asks for the ten best of everyone.
	Request = search.Request
	// Result holds the exact Total, a page of Hits, any Facets, and in Next the
	// cursor of the following page.
	Result = search.Result
	// Hit is a matching document: its ID, Score and Doc.
	Hit = search.Hit
	// Connection says how a hit is related to the viewer.
	Connection = search.Connection
	// Span is a stretch of highlighted or plain text.
	Span = search.Span
	// Explanation gives the parts of a score.
	Explanation = search.Explanation
	// Effort says how many shards a search asked.
	Effort = search.Effort
	// FacetCount is the number of matches that have one value.
	FacetCount = search.FacetCount
	// Index describes the current generation of an index.
	Index = api.Index
	// Field is a field that a search can return.
	Field = api.Field
	// Error is how a search fails: a Code for programs and a Message for people.
	Error = search.Error
	// Code classifies an Error.
	Code = search.Code
)

// The codes of an Error.
const (
	BadRequest    = search.BadRequest
	BadFilter     = search.BadFilter
	BadCursor     = search.BadCursor
	BadChange     = search.BadChange
	LimitExceeded = search.LimitExceeded
	Unauthorized  = search.Unauthorized
	Forbidden     = search.Forbidden
	NotFound      = search.NotFound
	CursorExpired = search.CursorExpired
	Overloaded    = search.Overloaded
	Unavailable   = search.Unavailable
	Internal      = search.Internal
)

// Option changes a default of Open.
type Option func(*options)

type options struct {
	maxSearches int
	cache       blobs.Options
}

// WithCache says in which folder the blocks fetched from an S3 store are kept,
// and how many bytes they may take. Processes may share the folder. The zero
// values stand for a folder in the user's cache folder, and for 4 GiB.
func WithCache(dir string, bytes int64) Option {
	return func(o *options) { o.cache.Dir, o.cache.Bytes = dir, bytes }
}

// WithPoolCache bounds the memory, in bytes, of all that searches remember. Most
// of that is the pools of recent viewers. The default is 128 MiB.
func WithPoolCache(bytes int64) Option {
	return func(o *options) { o.cache.MemoryBytes = bytes }
}

// WithMaxSearches lets only n searches work at once. More wait briefly, and the
// excess fails as Overloaded, which is 429 over HTTP. By default there is no bound.
func WithMaxSearches(n int) Option {
	return func(o *options) { o.maxSearches = n }
}

// Store searches the indexes kept in one place. It is safe for concurrent use.
type Store struct {
	store  store.Store
	merger *merger.Merger
	blobs  *blobs.Cache
	only   atomic.Pointer[string] // the index that an empty name stands for
}

// Open opens the store at location: a folder, or s3://bucket/prefix with the
// settings of the standard AWS environment. Indexes are read when they are first
// searched.
func Open(ctx context.Context, location string, opts ...Option) (*Store, error) {
	var o options
	for _, apply := range opts {
		apply(&o)
	}
	s, err := storage.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	cache := blobs.NewCache(s, o.cache)
	m, err := merger.New(ctx, merger.Config{Store: s, Scorers: wasmhost.Host{}, Blobs: cache, Searchers: searcher.New(cache), MaxSearches: o.maxSearches})
	if err != nil {
		return nil, errors.Join(err, cache.Close())
	}
	return &Store{store: s, merger: m, blobs: cache}, nil
}

// Search answers r from the named index or alias. The name may be empty if the
// store has one index, and then goes on meaning that index when others are added.
// Every error is an *Error.
func (s *Store) Search(ctx context.Context, index string, r Request) (*Result, error) {
	index, err := s.resolve(ctx, index)
	if err != nil {
		return nil, err
	}
	result, err := s.merger.Search(ctx, index, &r)
	if e, ok := errors.AsType[*Error](err); ok && e.Code == NotFound {
		// Unlike a caller over HTTP, this one may know what else the store holds.
		if _, why := catalog.Behind(ctx, s.store, index); why != nil {
			return nil, search.Errorf(NotFound, "%w", why)
		}
	}
	return result, err
}

// Index describes one index, named as for Search.
func (s *Store) Index(ctx context.Context, index string) (Index, error) {
	index, err := s.resolve(ctx, index)
	if err != nil {
		return Index{}, err
	}
	return api.Describe(ctx, s.merger, index)
}

// Indexes describes the store's indexes and aliases, in order of name.
func (s *Store) Indexes(ctx context.Context) ([]Index, error) {
	return api.Indexes(ctx, s.merger)
}

// Warm fetches indexes, named as for Search, so that searches need not wait for
// them. The earlier ones come first to the cache's room, and cold is the bytes
// that found none. Unless it is nil, progress is told the bytes done of each
// index, by one goroutine at a time.
func (s *Store) Warm(ctx context.Context, indexes []string, progress func(index string, done, total int64)) (cold int64, err error) {
	plan := s.blobs.Plan()
	if indexes, err = s.behind(ctx, indexes); err != nil {
		return 0, err
	}
	for _, index := range indexes {
		err = s.merger.Warm(ctx, plan, index, func(done, total int64) {
			if progress != nil {
				progress(index, done, total)
			}
		})
		if err != nil {
			return 0, err
		}
	}
	return plan.Cold(), nil
}

// Close releases the store's memory and mapped files. Results stay valid.
func (s *Store) Close() error {
	return errors.Join(s.merger.Close(), s.blobs.Close())
}

// behind replaces each alias by its indexes.
func (s *Store) behind(ctx context.Context, names []string) (indexes []string, err error) {
	for _, name := range names {
		if name, err = s.resolve(ctx, name); err != nil {
			return nil, err
		}
		found, err := catalog.Behind(ctx, s.store, name)
		if errors.Is(err, catalog.ErrNoIndex) {
			return nil, search.Errorf(NotFound, "%w", err)
		} else if err != nil {
			return nil, err
		}
		indexes = append(indexes, slices.DeleteFunc(found, func(index string) bool { return slices.Contains(indexes, index) })...)
	}
	return indexes, nil
}

func (s *Store) resolve(ctx context.Context, index string) (string, error) {
	if index != "" {
		return index, nil
	}
	if s.only.Load() == nil {
		only, err := catalog.Pick(ctx, s.store, "")
		if err != nil {
			return "", search.Errorf(NotFound, "%w", err)
		}
		s.only.CompareAndSwap(nil, new(only.Name()))
	}
	return *s.only.Load(), nil
}
