package indexer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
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
	// withheld has the ids that a replay has taken out of search.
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
	if _, inPlace := s.(*folder.Store); !inPlace {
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
	// A build must not put off a full compaction that has work to do, or frequent ones
	// would keep it from ever coming.
	hadRetention := base.Schema.Retention != nil
	if base.Unerased || hadRetention {
		m.Compacted = base.Compacted
	}
	if hadRetention && base.Schema.AsOf.IsZero() {
		noteRetained(m, cmp.Or(base.Retained, base.Compacted))
	}
	if m.Retained.IsZero() || replacesDocuments && !hasClockJumped(m) {
		noteRetained(m, m.AsOf)
	}
	return m
}

// readSegment reads one segment, in as many passes as that takes.
func (w *work) readSegment(ctx context.Context, ref shardfmt.SegmentRef, read func(*shardfmt.Reader, *shardfmt.Segment)) error {
	return w.cache.WithSegments(ctx, w.index.Name(), []shardfmt.SegmentRef{ref}, func(segments []*shardfmt.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { read(r, segments[0]) })
	})
}

// selectDocuments lists the documents of a segment that pass a filter.
func selectDocuments(ctx context.Context, cache *blobs.Cache, index string, ref shardfmt.SegmentRef, f query.Filter) (docs []uint32, err error) {
	err = cache.WithSegments(ctx, index, []shardfmt.SegmentRef{ref}, func(segments []*shardfmt.Segment) error {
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
	err = w.cache.WithSegments(ctx, w.index.Name(), m.Shards[shardfmt.ShardOf(id, len(m.Shards))].Segments, func(segments []*shardfmt.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { _, _, found = shardfmt.FindID(r, segments, id) })
	})
	return found, err
}

// storedRecords returns, by id, the records that a generation has for the subjects of some changes.
func (w *work) storedRecords(ctx context.Context, m *shardfmt.Manifest, changes []shardfmt.Change) (map[string]shardfmt.Record, error) {
	byShard := map[int][]string{}
	for _, c := range changes {
		number := shardfmt.ShardOf(c.ID, len(m.Shards))
		byShard[number] = append(byShard[number], c.ID)
	}
	records := map[string]shardfmt.Record{}
	for number, ids := range byShard {
		err := w.cache.WithSegments(ctx, w.index.Name(), m.Shards[number].Segments, func(segments []*shardfmt.Segment) error {
			return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
				for _, id := range ids {
					delete(records, id) // an earlier pass may have read what had not yet arrived
					if i, doc, found := shardfmt.FindID(r, segments, id); found {
						records[id] = segments[i].Documents.Record(r, nil, doc)
					}
				}
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}
