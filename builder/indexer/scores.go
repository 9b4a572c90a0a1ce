package indexer

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// scoring joins documents with the ranking and the graph of a generation.
type scoring struct {
	fields []schema.Field
	static *rank.Static
	graph  *shardfmt.Graph // nil if there is none
	// anyLinked says that some document has turned out to be a node.
	anyLinked atomic.Bool
}

// withScoring calls use with the scoring of a generation. It leaves out the
// graph's layers, so that a document scores the same whenever it was put.
func (w *work) withScoring(ctx context.Context, m *shardfmt.Manifest, use func(*scoring) error) error {
	static, err := rank.NewStatic(m.Schema, m.AsOf)
	if err != nil {
		return err
	}
	var bare *shardfmt.GraphRef
	if m.Graph != nil {
		bare = &shardfmt.GraphRef{Pieces: m.Graph.Pieces}
	}
	return w.cache.WithGraph(ctx, w.index.Name(), bare, func(g *shardfmt.Graph) error {
		return use(&scoring{fields: m.Schema.Fields, static: static, graph: g})
	})
}

func asOf(s *schema.Schema) time.Time {
	if s.AsOf.IsZero() {
		return time.Now().UTC().Truncate(time.Second)
	}
	return s.AsOf
}

// aged reports whether static scores differ for no other reason than as_of.
func aged(before, after *shardfmt.Manifest) bool {
	return !after.AsOf.Equal(before.AsOf) && slices.ContainsFunc(after.Schema.Ranking.Signals, func(s schema.Signal) bool { return s.HalfLife != 0 })
}

// rescore stores a new scores blob for a segment.
func (w *work) rescore(ctx context.Context, label string, ref *shardfmt.SegmentRef, s *scoring) error {
	return w.cache.WithSegments(ctx, w.index.Name(), []shardfmt.SegmentRef{*ref}, func(segments []*shardfmt.Segment) error {
		var byID []uint32
		if err := shardfmt.Read(ctx, func(r *shardfmt.Reader) { byID = segments[0].Attributes.ByID(r, 0, ref.Count) }); err != nil {
			return err
		}
		var rec shardfmt.Record
		scored, err := s.score(ctx, len(byID), func(r *shardfmt.Reader, i int) shardfmt.Record {
			rec = segments[0].Documents.Record(r, rec, byID[i])
			return rec
		})
		if err != nil {
			return err
		}
		defer w.meter.add(int64(ref.Live()))
		ref.Scores, err = w.putBlob(ctx, label+"-scores", func(out io.Writer) (shardfmt.BlobRef, error) { return scored.write(out, byID) })
		return err
	})
}

// scored is the result for a segment's documents, in order of id.
type scored struct {
	static []float64
	// linked lists the positions of the documents that are nodes, which ascend
	// because nodes are in order of id too.
	linked, nodes []uint32
}

// score scores n documents, which record gives in order of id.
func (s *scoring) score(ctx context.Context, n int, record func(*shardfmt.Reader, int) shardfmt.Record) (out scored, err error) {
	var decodeErr error
	err = shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		out, decodeErr = scored{static: make([]float64, n)}, nil
		var d schema.Document
		for i := 0; i < n && ctx.Err() == nil; i++ {
			if err := record(r, i).Decode(&d, s.fields); err != nil {
				decodeErr = err
				continue
			}
			degree := 0
			if s.graph != nil {
				if node, ok := s.graph.Find(r, d.ID); ok {
					degree = s.graph.Degree(r, node)
					out.linked, out.nodes = append(out.linked, uint32(i)), append(out.nodes, node)
				}
			}
			out.static[i] = s.static.Of(&d, degree)
		}
	})
	if len(out.linked) > 0 {
		s.anyLinked.Store(true)
	}
	return out, cmp.Or(err, ctx.Err(), decodeErr)
}

// write writes the scores blob, given each id's document.
func (s scored) write(out io.Writer, byID []uint32) (shardfmt.BlobRef, error) {
	data := shardfmt.ScoresData{Static: make([]float64, len(byID)), ByID: byID, Nodes: s.nodes, Docs: make([]uint32, len(s.linked))}
	for i, doc := range byID {
		data.Static[doc] = s.static[i]
	}
	for i, position := range s.linked {
		data.Docs[i] = byID[position]
	}
	return shardfmt.WriteScores(out, data)
}
