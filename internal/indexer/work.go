package indexer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/internal/blobs"
	"github.com/tsute-search/tsute/internal/catalog"
	"github.com/tsute-search/tsute/internal/query"
	"github.com/tsute-search/tsute/internal/schema"
	"github.com/tsute-search/tsute/internal/scratch"
	"github.com/tsute-search/tsute/internal/searcher"
	"github.com/tsute-search/tsute/internal/shardfmt"
	"github.com/tsute-search/tsute/internal/store"
)

const defaultMemory = 2 << 30

// work is the writing of one generation: a build, a batch, a compaction or a rollback.
type work struct {
	index  *catalog.Index
	draft  *catalog.Draft
	schema *schema.Schema
	cache  *blobs.Cache
	memory int64
	meter  *meter
	// onNotice may be nil.
	onNotice func(string)

	// rowsAsOf, unless zero, is the present by which new segments leave out expired rows.
	rowsAsOf time.Time
	// expiredRows counts those, and the stored documents that expireKept deletes.
	expiredRows atomic.Int64
	// withheld has the ids that join has taken out of search.
	withheld map[string]bool
}

func (w *work) notice(text string) {
	if w.onNotice != nil {
		w.onNotice(text)
	}
}

func newWork(index *catalog.Index, draft *catalog.Draft, s *schema.Schema, cache *blobs.Cache) *work {
	return &work{index: index, draft: draft, schema: s, cache: cache, memory: defaultMemory, meter: new(meter), withheld: map[string]bool{}}
}

// begin starts work on the current generation of a published index.
func begin(ctx context.Context, index *catalog.Index, cache *blobs.Cache) (*work, error) {
	draft, err := index.Begin(ctx)
	if err != nil {
		return nil, err
	}
	if draft.Base() == nil {
		return nil, fmt.Errorf("%w %q", catalog.ErrNoIndex, index.Name())
	}
	return newWork(index, draft, draft.Base().Schema, cache), nil
}

// temporaryCache is for what long work reads back from S3. That is temporary like
// its other files, so it is held to no budget and pushes nothing out of the
// searches' cache.
func temporaryCache(s store.Store) (cache *blobs.Cache, closeCache func()) {
	dir, remove := "", func() {}
	if _, inPlace := s.(*store.Folder); !inPlace {
		dir, remove = scratch.Dir()
	}
	cache = blobs.NewCache(s, blobs.Options{Dir: dir, Bytes: math.MaxInt64})
	return cache, func() {
		_ = cache.Close()
		remove()
	}
}

// successor starts the manifest of a build, with all that one can keep of its base.
func (w *work) successor(cause string, scorer *shardfmt.BlobRef, replacesDocuments bool) *shardfmt.Manifest {
	m := &shardfmt.Manifest{Cause: cause, Schema: w.schema, AsOf: asOf(w.schema), Scorer: scorer, Compacted: time.Now().UTC()}
	base := w.draft.Base()
	if base == nil {
		noteRetained(m, m.AsOf)
		return m
	}
	m.Journal = base.Journal
	m.Graph, m.Blocks = base.Graph, base.Blocks
	m.Loaded = base.Loaded
	m.Unerased = base.Unerased
	// Only new documents leave nothing for a full compaction to do. Any other build must
	// not put that off, or frequent ones would keep it from ever coming.
	hadRetention := base.Schema.Retention != nil
	if base.Unerased || hadRetention && !replacesDocuments {
		m.Compacted = base.Compacted
	}
	if hadRetention && base.Schema.AsOf.IsZero() {
		noteRetained(m, cmp.Or(base.Retained, base.Compacted))
	}
	if replacesDocuments || m.Retained.IsZero() {
		noteRetained(m, m.AsOf)
	}
	return m
}

// readSegment reads one segment, in as many passes as that takes.
func (w *work) readSegment(ctx context.Context, ref shardfmt.SegmentRef, read func(*shardfmt.Reader, *blobs.Segment)) error {
	return w.cache.WithSegments(ctx, w.index.Name(), []shardfmt.SegmentRef{ref}, func(segments []*blobs.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { read(r, segments[0]) })
	})
}

// selectDocuments lists the documents of a segment that pass a filter.
func (w *work) selectDocuments(ctx context.Context, ref shardfmt.SegmentRef, f query.Filter) (docs []uint32, err error) {
	err = w.cache.WithSegments(ctx, w.index.Name(), []shardfmt.SegmentRef{ref}, func(segments []*blobs.Segment) error {
		docs, err = searcher.Select(ctx, segments[0], f)
		return err
	})
	return docs, err
}

// hasDocument reports whether a generation, which may be nil, has a document with an id.
func (w *work) hasDocument(ctx context.Context, m *shardfmt.Manifest, id string) (found bool, err error) {
	if m == nil {
		return false, nil
	}
	err = w.cache.WithSegments(ctx, w.index.Name(), m.Shards[shardfmt.ShardOf(id, len(m.Shards))].Segments, func(segments []*blobs.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { _, _, found = blobs.Find(r, segments, id) })
	})
	return found, err
}
