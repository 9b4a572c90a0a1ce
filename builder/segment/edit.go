package segment

import (
	"context"
	"fmt"
	"io"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/builder/tiers"
	"github.com/tsute-search/tsute/shardfmt"
)

// Edit is what a batch or a compaction does to one partition of a shard. Blobs never
// change, so a segment either stays, perhaps with new deletions or scores, or is
// merged into a new one.
type Edit struct {
	Segments []shardfmt.SegmentRef
	// Removed has, by position in Segments, the live documents that are to be deleted.
	Removed map[int][]uint32
	// Merged says which segments are rewritten as one, along with the added records.
	Merged map[int]bool
	// Rescore says that the segments that stay need new scores.
	Rescore bool

	added []shardfmt.Record
}

// NewEdit returns an edit that changes nothing yet.
func NewEdit(segments []shardfmt.SegmentRef) *Edit {
	return &Edit{Segments: segments, Removed: map[int][]uint32{}, Merged: map[int]bool{}}
}

// MergeLast has the last n segments merged.
func (e *Edit) MergeLast(n int) {
	for i := len(e.Segments) - n; i < len(e.Segments); i++ {
		e.Merged[i] = true
	}
}

// EditShard carries out an edit of each partition of a shard, and returns the new shard.
func (w *Writer) EditShard(ctx context.Context, number int, edits []*Edit, atOnce int) (shardfmt.Shard, error) {
	after := make([][]shardfmt.SegmentRef, len(edits))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(atOnce)
	for i, e := range edits {
		g.Go(func() (err error) {
			after[i], err = w.edit(ctx, fmt.Sprintf("s%d", number), e)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return shardfmt.Shard{}, err
	}
	return Assemble(1, after)[0], nil
}

// edit writes the blobs of an edit, and returns the partition's segments after it.
func (w *Writer) edit(ctx context.Context, label string, e *Edit) ([]shardfmt.SegmentRef, error) {
	var merged []shardfmt.SegmentRef
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		merged, err = w.merge(ctx, label, e)
		return err
	})
	// This never grows past its capacity, so the pointers into it stay valid.
	staying := make([]shardfmt.SegmentRef, 0, len(e.Segments))
	for i, ref := range e.Segments {
		if e.Merged[i] || ref.Live() == len(e.Removed[i]) {
			continue
		}
		staying = append(staying, ref)
		stays := &staying[len(staying)-1]
		g.Go(func() error {
			label := fmt.Sprintf("%s.%d", label, i)
			if err := w.remove(ctx, label, stays, e.Removed[i]); err != nil || !e.Rescore {
				return err
			}
			return w.rescore(ctx, label, stays)
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return append(staying, merged...), nil
}

// remove stores a new deletions blob for a segment, with docs besides the earlier ones.
func (w *Writer) remove(ctx context.Context, label string, ref *shardfmt.SegmentRef, docs []uint32) error {
	if len(docs) == 0 {
		return nil
	}
	var deleted *roaring.Bitmap
	err := w.WithSegment(ctx, *ref, func(stored *shardfmt.Segment) error {
		deleted = stored.Deleted.With(docs)
		return nil
	})
	if err != nil {
		return err
	}
	ref.Deleted += len(docs)
	ref.Deletions, err = w.PutBlob(ctx, label+"-deletions", func(out io.Writer) (shardfmt.BlobRef, error) { return shardfmt.WriteDeletions(out, deleted) })
	return err
}

// merge builds as few segments as will hold what is merged and added.
func (w *Writer) merge(ctx context.Context, label string, e *Edit) (segments []shardfmt.SegmentRef, err error) {
	var pending spool
	defer pending.close()
	build := func() error {
		defer pending.close()
		records, err := pending.all()
		if err != nil {
			return err
		}
		_, workers := Parallelism(w.Memory, 1, len(records))
		built, err := w.Build(ctx, label, Latest(records), workers)
		segments = append(segments, built...)
		return err
	}
	add := func(rec shardfmt.Record) error {
		if err := pending.add(rec); err != nil {
			return err
		}
		if len(pending.ends) == tiers.MaxSegmentDocuments || pending.size >= tiers.MaxSegmentBytes {
			return build()
		}
		return nil
	}
	for i, ref := range e.Segments {
		if e.Merged[i] {
			if err := w.Cache.EachRecord(ctx, w.IndexName, ref, e.Removed[i], add); err != nil {
				return nil, err
			}
		}
	}
	for _, rec := range e.added {
		if err := add(rec); err != nil {
			return nil, err
		}
	}
	err = build()
	return segments, err
}
