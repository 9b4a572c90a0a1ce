package indexer

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/engine/textindex"
	"github.com/tsute-search/tsute/shardfmt"
)

// edit is what a batch or a compaction does to one partition of a shard.
type edit struct {
	label    string
	scoring  *scoring
	segments []shardfmt.SegmentRef
	added    []shardfmt.Record
	// removed has, by segment, documents that are not yet deleted.
	removed map[int][]uint32
	// merged says which segments are written anew, along with what is added.
	merged map[int]bool
	// rescore says that the other segments need new scores.
	rescore bool
}

func newEdit(segments []shardfmt.SegmentRef) *edit {
	return &edit{segments: segments, removed: map[int][]uint32{}, merged: map[int]bool{}}
}

func (e *edit) mergeTail(n int) {
	for i := len(e.segments) - n; i < len(e.segments); i++ {
		e.merged[i] = true
	}
}

// editShard returns a shard after an edit of each of its partitions.
func (w *work) editShard(ctx context.Context, number int, edits []*edit, s *scoring, atOnce int) (shardfmt.Shard, error) {
	after := make([][]shardfmt.SegmentRef, len(edits))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(atOnce)
	for i, e := range edits {
		e.label, e.scoring = fmt.Sprintf("s%d", number), s
		g.Go(func() (err error) {
			after[i], err = w.edit(ctx, e)
			return err
		})
	}
	err := g.Wait()
	return assemble(1, after)[0], err
}

// edit writes the blobs of an edit, and returns the segments after it.
func (w *work) edit(ctx context.Context, e *edit) ([]shardfmt.SegmentRef, error) {
	kept := make([]shardfmt.SegmentRef, len(e.segments))
	g, ctx := errgroup.WithContext(ctx)
	var fresh []shardfmt.SegmentRef
	g.Go(func() (err error) {
		fresh, err = w.merge(ctx, e)
		return err
	})
	for i, ref := range e.segments {
		if e.merged[i] || ref.Live() == len(e.removed[i]) {
			continue
		}
		kept[i] = ref
		g.Go(func() error {
			label := fmt.Sprintf("%s.%d", e.label, i)
			if err := w.remove(ctx, label, &kept[i], e.removed[i]); err != nil || !e.rescore {
				return err
			}
			return w.rescore(ctx, label, &kept[i], e.scoring)
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return append(slices.DeleteFunc(kept, func(s shardfmt.SegmentRef) bool { return s.Count == 0 }), fresh...), nil
}

// remove gives a segment new deletions, which include docs.
func (w *work) remove(ctx context.Context, label string, ref *shardfmt.SegmentRef, docs []uint32) error {
	if len(docs) == 0 {
		return nil
	}
	var deleted *roaring.Bitmap
	err := w.cache.WithSegments(ctx, w.index.Name(), []shardfmt.SegmentRef{*ref}, func(segments []*shardfmt.Segment) error {
		deleted = segments[0].Deleted.With(docs)
		return nil
	})
	if err != nil {
		return err
	}
	ref.Deleted += len(docs)
	ref.Deletions, err = w.putBlob(ctx, label+"-deletions", func(out io.Writer) (shardfmt.BlobRef, error) { return shardfmt.WriteDeletions(out, deleted) })
	return err
}

// merge builds as few segments as will hold what is merged and added.
func (w *work) merge(ctx context.Context, e *edit) (segments []shardfmt.SegmentRef, err error) {
	var part *spool
	defer func() { part.close() }()
	flush := func() error {
		workers := max(1, min(runtime.GOMAXPROCS(0), int((w.memory-int64(part.count)*memoryPerDocument)/textindex.WorkerBytes)))
		built, err := w.buildSegments(ctx, e.label, part, e.scoring, workers)
		part.close()
		segments, part = append(segments, built...), nil
		return err
	}
	add := func(rec shardfmt.Record) (err error) {
		if part == nil {
			if part, err = newSpool(); err != nil {
				return err
			}
		}
		if err = part.add(rec); err == nil && (part.count == documentsPerSegment || part.bytes >= bytesPerSegment) {
			return flush()
		}
		return err
	}
	for i, ref := range e.segments {
		if e.merged[i] {
			if err := w.cache.EachRecord(ctx, w.index.Name(), ref, e.removed[i], add); err != nil {
				return nil, err
			}
		}
	}
	for _, rec := range e.added {
		if err := add(rec); err != nil {
			return nil, err
		}
	}
	if part != nil {
		err = flush()
	}
	return segments, err
}
