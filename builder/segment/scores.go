package segment

import (
	"context"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// scores are those of a segment's documents, in order of id.
type scores struct {
	static []float64
	// linked has the position in that order of each document that is a node of the graph,
	// and nodes has its node. Both ascend, because nodes are in order of id too.
	linked, nodes []uint32
}

// score computes the static scores of n documents, which record gives in order of id.
func (w *Writer) score(ctx context.Context, n int, record func(*shardfmt.Reader, int) shardfmt.Record) (s scores, err error) {
	var decodeErr error
	err = shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		s = scores{static: make([]float64, n)}
		decodeErr = nil
		var d schema.Document
		for i := 0; i < n && ctx.Err() == nil; i++ {
			// The record may only be waiting for its block, so the pass goes on and asks for the others.
			if err := record(r, i).Decode(&d, w.Schema.Fields); err != nil {
				decodeErr = err
				continue
			}
			degree := 0
			if w.graph != nil {
				if node, ok := w.graph.Find(r, d.ID); ok {
					degree = w.graph.Degree(r, node)
					s.linked = append(s.linked, uint32(i))
					s.nodes = append(s.nodes, node)
				}
			}
			s.static[i] = w.static.Of(&d, degree)
		}
	})
	if err != nil {
		return s, fmt.Errorf("scoring documents: %w", err)
	}
	if ctx.Err() != nil {
		return s, ctx.Err()
	}
	if len(s.linked) > 0 {
		w.Linked.Store(true)
	}
	return s, decodeErr
}

// write writes the scores blob, which is in order of document number.
func (s scores) write(out io.Writer, byID []uint32) (shardfmt.BlobRef, error) {
	data := shardfmt.ScoresData{Static: make([]float64, len(byID)), ByID: byID, Nodes: s.nodes, Docs: make([]uint32, len(s.linked))}
	for i, doc := range byID {
		data.Static[doc] = s.static[i]
	}
	for i, position := range s.linked {
		data.Docs[i] = byID[position]
	}
	return shardfmt.WriteScores(out, data)
}

// rescore stores a new scores blob for a segment. It reads one record at a time.
func (w *Writer) rescore(ctx context.Context, label string, ref *shardfmt.SegmentRef) error {
	return w.WithSegment(ctx, *ref, func(stored *shardfmt.Segment) error {
		var d documents
		err := shardfmt.Read(ctx, func(r *shardfmt.Reader) { d.byID = stored.Attributes.ByID(r, 0, ref.Count) })
		if err != nil {
			return err
		}
		var rec shardfmt.Record
		d.scores, err = w.score(ctx, len(d.byID), func(r *shardfmt.Reader, i int) shardfmt.Record {
			rec = stored.Documents.Record(r, rec, d.byID[i])
			return rec
		})
		if err != nil {
			return err
		}
		defer w.Meter.Add(int64(ref.Live()))
		return w.put(ctx, label, ref, BlobSet{Scores: true}, d, 1)
	})
}
