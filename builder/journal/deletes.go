package journal

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// A cursor goes on reading the generation of its first page, which still has the people who
// were deleted since. So a manifest lists the recent deletes, for later pages to leave out.
// If a deleted id gets a document again, its old document must not come back with it. The
// cursors from before that delete are ended instead.

// NoteDeletes adds a batch to a manifest's recent deletes. The batch will be published over the
// draft's base, as the given generation.
//
// A delete of someone who has no document is noted too, since a cursor may be reading a generation
// that has them. A follower removes many ids that never had a document, though, and noting those
// would end cursors for nothing. They are left out unless documents have lately been dropped.
func NoteDeletes(ctx context.Context, w *workspace.Workspace, d *shardfmt.RecentDeletes, generation uint64, changes []shardfmt.Change) error {
	now := time.Now().UTC()
	d.ForgetBefore(now.Add(-catalog.CursorGrace))
	stored, err := w.Records(ctx, w.Draft.Base(), withOp(shardfmt.Remove, changes))
	if err != nil {
		return err
	}
	deleted, present := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		switch c.Op {
		case shardfmt.Put:
			present[c.ID] = true
		case shardfmt.Delete:
			deleted[c.ID] = true
			delete(present, c.ID)
		case shardfmt.Remove:
			if stored[c.ID] != nil || !d.Dropped.IsZero() {
				deleted[c.ID] = true
			}
			delete(present, c.ID)
		case shardfmt.Withhold:
			d.Dropped = now
		}
	}
	d.Add(generation, now, slices.Sorted(maps.Keys(deleted)))
	if len(present) == 0 {
		return nil
	}
	deletedIn := d.Finder()
	for id := range present {
		d.EndCursorsBefore(deletedIn(id))
	}
	return nil
}

// lastUndoneDelete returns the generation of the last recent delete whose id has a document in m, or 0.
func lastUndoneDelete(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest) (last uint64, err error) {
	base := w.Draft.Base()
	if base == nil || len(base.Deletes.Batches) == 0 {
		return 0, nil
	}
	deletedIn := base.Deletes.Finder()
	for _, ref := range workspace.Segments(m) {
		err := w.ReadSegment(ctx, ref, func(r *shardfmt.Reader, stored *shardfmt.Segment) {
			for i, doc := range stored.Attributes.ByID(r, 0, ref.Count) {
				if !stored.Deleted.Has(doc) {
					last = max(last, deletedIn(stored.Attributes.IDs.Values.At(r, i)))
				}
			}
		})
		if err != nil {
			return 0, err
		}
	}
	return last, nil
}
