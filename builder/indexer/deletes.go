package indexer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// noteDeletes keeps a manifest's RecentDeletes up to date with a batch, which will
// be published as the given generation.
func noteDeletes(d *shardfmt.RecentDeletes, generation uint64, changes []shardfmt.Change) {
	now := time.Now().UTC()
	d.ForgetBefore(now.Add(-catalog.CursorGrace))
	deleted, endsPut := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		switch c.Op {
		case shardfmt.Put:
			endsPut[c.ID] = true
		case shardfmt.Delete:
			deleted[c.ID] = true
			delete(endsPut, c.ID)
		}
	}
	d.Add(generation, now, slices.Sorted(maps.Keys(deleted)))
	if len(endsPut) == 0 {
		return
	}
	deletedIn := d.Finder()
	for id := range endsPut {
		d.EndCursorsBefore(deletedIn(id))
	}
}

// lastUndoneDelete returns the generation of the last recent delete whose id has a
// document in m, or 0.
func (w *work) lastUndoneDelete(ctx context.Context, m *shardfmt.Manifest) (last uint64, err error) {
	base := w.draft.Base()
	if base == nil || len(base.Deletes.Batches) == 0 {
		return 0, nil
	}
	deletedIn := base.Deletes.Finder()
	for _, shard := range m.Shards {
		for _, ref := range shard.Segments {
			err := w.readSegment(ctx, ref, func(r *shardfmt.Reader, segment *shardfmt.Segment) {
				for i, doc := range segment.Attributes.ByID(r, 0, ref.Count) {
					if !segment.Deleted.Has(doc) {
						last = max(last, deletedIn(segment.Attributes.IDs.Values.At(r, i)))
					}
				}
			})
			if err != nil {
				return 0, err
			}
		}
	}
	return last, nil
}
