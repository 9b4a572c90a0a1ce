package workspace

import (
	"cmp"
	"context"
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

// Blobs reads the stored blobs of one index.
//
// Its Read methods may call their function several times, as shardfmt.Read does: a
// pass that meets a block that is not cached yet sees zeros there, and is repeated.
// So the function must start afresh each time.
type Blobs struct {
	Cache     *blobs.Cache
	IndexName string
}

// WithSegment calls use with a segment, which stays open until use returns.
func (b Blobs) WithSegment(ctx context.Context, ref shardfmt.SegmentRef, use func(*shardfmt.Segment) error) error {
	return b.Cache.WithSegments(ctx, b.IndexName, []shardfmt.SegmentRef{ref}, func(segments []*shardfmt.Segment) error {
		return use(segments[0])
	})
}

// ReadSegment reads one segment.
func (b Blobs) ReadSegment(ctx context.Context, ref shardfmt.SegmentRef, read func(*shardfmt.Reader, *shardfmt.Segment)) error {
	return b.ReadSegments(ctx, []shardfmt.SegmentRef{ref}, func(r *shardfmt.Reader, segments []*shardfmt.Segment) { read(r, segments[0]) })
}

// ReadSegments reads several segments together.
func (b Blobs) ReadSegments(ctx context.Context, refs []shardfmt.SegmentRef, read func(*shardfmt.Reader, []*shardfmt.Segment)) error {
	return b.Cache.WithSegments(ctx, b.IndexName, refs, func(segments []*shardfmt.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { read(r, segments) })
	})
}

// ReadGraph reads a graph. A nil one is read as empty.
func (b Blobs) ReadGraph(ctx context.Context, ref *shardfmt.GraphRef, read func(*shardfmt.Reader, *shardfmt.Graph)) error {
	return b.Cache.ReadGraph(ctx, b.IndexName, cmp.Or(ref, new(shardfmt.GraphRef)), read)
}

// Select lists the live documents of a segment that pass a filter.
func (b Blobs) Select(ctx context.Context, ref shardfmt.SegmentRef, f query.Filter) (docs []uint32, err error) {
	err = b.WithSegment(ctx, ref, func(segment *shardfmt.Segment) error {
		docs, err = searcher.Select(ctx, segment, f)
		return err
	})
	return docs, err
}

// Count counts the live documents of a generation that pass a filter. It may stop
// once it has found enough.
func (b Blobs) Count(ctx context.Context, m *shardfmt.Manifest, f query.Filter, enough int) (n int, err error) {
	for _, ref := range Segments(m) {
		docs, err := b.Select(ctx, ref, f)
		n += len(docs)
		if err != nil || n >= enough {
			return n, err
		}
	}
	return n, nil
}

// HasDocument reports whether a generation, which may be nil, has a document with an id.
func (b Blobs) HasDocument(ctx context.Context, m *shardfmt.Manifest, id string) (found bool, err error) {
	if m == nil {
		return false, nil
	}
	shard := m.Shards[shardfmt.ShardOf(id, len(m.Shards))]
	err = b.ReadSegments(ctx, shard.Segments, func(r *shardfmt.Reader, segments []*shardfmt.Segment) {
		_, _, found = shardfmt.FindID(r, segments, id)
	})
	return found, err
}

// Records returns, by id, the records that a generation has for the people whom some changes are about.
func (b Blobs) Records(ctx context.Context, m *shardfmt.Manifest, changes []shardfmt.Change) (map[string]shardfmt.Record, error) {
	ids := make([]string, len(changes))
	for i := range changes {
		ids[i] = changes[i].ID
	}
	return b.RecordsOf(ctx, m, ids)
}

// readsAtOnce is how many shards are read at once. A few records mostly wait for the store.
const readsAtOnce = 8

// RecordsOf returns the records that a generation has for some ids.
func (b Blobs) RecordsOf(ctx context.Context, m *shardfmt.Manifest, ids []string) (map[string]shardfmt.Record, error) {
	byShard := map[int][]string{}
	for _, id := range ids {
		number := shardfmt.ShardOf(id, len(m.Shards))
		byShard[number] = append(byShard[number], id)
	}
	found := make([]map[string]shardfmt.Record, len(m.Shards))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(readsAtOnce)
	for number, ids := range byShard {
		g.Go(func() error {
			return b.ReadSegments(ctx, m.Shards[number].Segments, func(r *shardfmt.Reader, segments []*shardfmt.Segment) {
				found[number] = map[string]shardfmt.Record{}
				for _, id := range ids {
					if i, doc, ok := shardfmt.FindID(r, segments, id); ok {
						found[number][id] = segments[i].Documents.Record(r, nil, doc)
					}
				}
			})
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	records := map[string]shardfmt.Record{}
	for _, ofShard := range found {
		maps.Copy(records, ofShard)
	}
	return records, nil
}

// Segments lists those of a generation, which may be nil, shard by shard.
func Segments(m *shardfmt.Manifest) (all []shardfmt.SegmentRef) {
	if m != nil {
		for _, shard := range m.Shards {
			all = append(all, shard.Segments...)
		}
	}
	return all
}
