package blobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/tsute-search/tsute/shardfmt"
)

// WithSegments calls work with segments of an index. Nothing that points into
// their blobs may outlive the call, which is repeated if the cache fills up.
func (c *Cache) WithSegments(ctx context.Context, index string, refs []shardfmt.SegmentRef, work func([]*shardfmt.Segment) error) error {
	return c.use(ctx, index, func(h *hold) error {
		segments, err := h.segments(ctx, refs)
		if err != nil {
			return err
		}
		return work(segments)
	})
}

func (h *hold) segments(ctx context.Context, refs []shardfmt.SegmentRef) ([]*shardfmt.Segment, error) {
	all := make([]shardfmt.BlobRef, 0, 5*len(refs))
	for _, ref := range refs {
		all = append(all, ref.Blobs()...)
	}
	entries, err := h.open(ctx, all...)
	if err != nil {
		return nil, err
	}
	segments := make([]*shardfmt.Segment, len(refs))
	for i, ref := range refs {
		s, e := &shardfmt.Segment{Ref: ref}, entries
		err := errors.Join(
			parse(ctx, e[0], &s.Index, shardfmt.OpenIndex),
			parse(ctx, e[1], &s.Attributes, shardfmt.OpenAttributes),
			parse(ctx, e[2], &s.Scores, shardfmt.OpenScores),
			parse(ctx, e[3], &s.Documents, shardfmt.OpenDocuments))
		if entries = entries[4:]; err == nil && ref.Deleted > 0 {
			var deleted *shardfmt.Deletions
			if err = parse(ctx, e[4], &deleted, shardfmt.OpenDeletions); err == nil {
				s.Deleted, entries = *deleted, entries[1:]
			}
		}
		if err != nil {
			return nil, err
		}
		if ids, docs := s.Attributes.IDs.Values.Len(), s.Documents.Len(); ids != ref.Count || docs != ref.Count {
			return nil, fmt.Errorf("%s or %s is %w: they have %d ids and %d documents, not %d", e[1].blob, e[3].blob, shardfmt.ErrCorrupt, ids, docs, ref.Count)
		}
		segments[i] = s
	}
	return segments, nil
}

// WithGraph is WithSegments for a graph, which is nil if ref is.
func (c *Cache) WithGraph(ctx context.Context, index string, ref *shardfmt.GraphRef, work func(*shardfmt.Graph) error) error {
	if ref == nil {
		return work(nil)
	}
	return c.use(ctx, index, func(h *hold) error {
		entries, err := h.open(ctx, ref.Blobs()...)
		if err != nil {
			return err
		}
		pieces, layers := make([]*shardfmt.Piece, len(ref.Pieces)), make([]*shardfmt.Layer, len(ref.Layers))
		for i, e := range entries {
			if i < len(pieces) {
				err = parse(ctx, e, &pieces[i], shardfmt.OpenPiece)
			} else {
				err = parse(ctx, e, &layers[i-len(pieces)], shardfmt.OpenLayer)
			}
			if err != nil {
				return err
			}
		}
		return work(shardfmt.NewGraph(pieces, layers...))
	})
}

// Scorer returns a copy of a plug-in's module.
func (c *Cache) Scorer(ctx context.Context, index string, ref shardfmt.BlobRef) (module []byte, err error) {
	err = c.use(ctx, index, func(h *hold) error {
		entries, err := h.open(ctx, ref)
		if err == nil {
			module, err = shardfmt.ReadScorer(ctx, entries[0].blob)
		}
		return err
	})
	return module, err
}

func parse[T any](ctx context.Context, e *entry, into **T, open func(context.Context, *shardfmt.Blob) (*T, error)) (err error) {
	e.parseMu.Lock()
	defer e.parseMu.Unlock()
	if *into, _ = e.parsed.(*T); *into == nil {
		*into, err = open(ctx, e.blob)
		e.parsed = *into
	}
	return err
}
