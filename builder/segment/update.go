package segment

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/builder/tiers"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/shardfmt"
)

// EditsAtOnce is how many shards a batch edits at once, and how many partitions of each.
// It may exceed the processors, since a small batch mostly waits for the store.
const EditsAtOnce = 8

// Update returns the shards of m once each id has the given record, or none for a nil one.
// It reports whether any document has changed.
func Update(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest, latest map[string]shardfmt.Record) (shards []shardfmt.Shard, changed bool, err error) {
	shards = slices.Clone(m.Shards)
	if len(latest) == 0 {
		return shards, false, nil
	}
	byShard := map[int][]string{}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		number := shardfmt.ShardOf(id, len(m.Shards))
		byShard[number] = append(byShard[number], id)
	}
	var anyChanged atomic.Bool
	err = WithWriter(ctx, w, m, func(w *Writer) error {
		g, ctx := errgroup.WithContext(ctx)
		g.SetLimit(EditsAtOnce)
		for number, ids := range byShard {
			g.Go(func() error {
				edits, err := w.planUpdate(ctx, m.Shards[number], ids, latest)
				if err != nil || edits == nil {
					return err
				}
				anyChanged.Store(true)
				shards[number], err = w.EditShard(ctx, number, edits, EditsAtOnce)
				return err
			})
		}
		return g.Wait()
	})
	return shards, anyChanged.Load(), err
}

// planUpdate returns an edit for each partition of a shard, or nil if the shard already
// has the latest record of each of the ids.
func (w *Writer) planUpdate(ctx context.Context, shard shardfmt.Shard, ids []string, latest map[string]shardfmt.Record) (edits []*Edit, err error) {
	var added []shardfmt.Record
	removed := map[int][]uint32{} // by the segment's position in the shard
	err = w.ReadSegments(ctx, shard.Segments, func(r *shardfmt.Reader, segments []*shardfmt.Segment) {
		added = added[:0]
		clear(removed)
		var stored shardfmt.Record
		for _, id := range ids {
			rec := latest[id]
			i, doc, found := shardfmt.FindID(r, segments, id)
			if found && rec != nil {
				stored = segments[i].Documents.Record(r, stored, doc)
				if bytes.Equal(stored, rec) {
					continue
				}
			}
			if found {
				removed[i] = append(removed[i], doc)
			}
			if rec != nil {
				added = append(added, rec)
			}
		}
	})
	if err != nil || len(added)+len(removed) == 0 {
		return nil, err
	}
	arrivals, err := byPartition(w.Schema, added)
	if err != nil {
		return nil, err
	}
	first := 0 // the position of the partition's first segment
	for name, segments := range shard.Partitions() {
		e := NewEdit(segments)
		for i := range segments {
			e.Removed[i] = removed[first+i]
		}
		first += len(segments)
		e.added = arrivals[name]
		delete(arrivals, name)
		e.MergeLast(tiers.SegmentsToAbsorb(segments, len(e.added)))
		edits = append(edits, e)
	}
	for _, records := range arrivals { // These start new partitions.
		edits = append(edits, &Edit{added: records})
	}
	return edits, nil
}
