package shardfmt

import (
	"context"
	"io"
	"math"
	"slices"
)

// A scores blob holds all that a segment derives from the ranking and the
// graph, so that changing either rewrites nothing else:
//
//	static    per document, f64: its static score
//	ceilings  hot; a Ceiling per 512 documents
//	nodes     u32, ascending: the graph's nodes that have a document here
//	docs      u32: the document of each of those nodes

// CeilingSpan is the number of documents under one Ceiling.
const CeilingSpan = 512

// Ceiling bounds how well a span of documents can rank: none has a higher
// static score, and none has a smaller code in the id column to win a tie with.
type Ceiling struct {
	Static float64
	// RestStatic and RestID also cover every later span.
	RestStatic float64
	ID, RestID uint32
}

// ScoresData is a scores blob to be written.
type ScoresData struct {
	Static      []float64
	ByID        []uint32 // the documents in order of id
	Nodes, Docs []uint32
}

// WriteScores writes a scores blob.
func WriteScores(out io.Writer, s ScoresData) (BlobRef, error) {
	w := newBlobWriter(out, scoresKind)
	w.section("static", raw(s.Static))
	w.section("nodes", raw(s.Nodes))
	w.section("docs", raw(s.Docs))
	w.hotSection("ceilings", raw(s.ceilings()))
	return w.close()
}

func (s ScoresData) ceilings() []Ceiling {
	ceilings := make([]Ceiling, (len(s.Static)+CeilingSpan-1)/CeilingSpan)
	for i, doc := range slices.Backward(s.ByID) {
		c := &ceilings[doc/CeilingSpan]
		c.Static = max(c.Static, s.Static[doc])
		c.ID = uint32(i + 1) // the ids descend, so the smallest is written last
	}
	static, id := 0.0, uint32(math.MaxUint32)
	for i, c := range slices.Backward(ceilings) {
		static = max(static, c.Static)
		id = min(id, c.ID)
		ceilings[i].RestStatic, ceilings[i].RestID = static, id
	}
	return ceilings
}

// Scores is an open scores blob.
type Scores struct {
	Ceilings            []Ceiling
	static, nodes, docs region
}

// OpenScores reads a blob as scores.
func OpenScores(ctx context.Context, b *Blob) (*Scores, error) {
	return open(ctx, b, scoresKind, func(r *Reader) *Scores {
		return &Scores{all[Ceiling](r, r.section(b, "ceilings")), r.section(b, "static"), r.section(b, "nodes"), r.section(b, "docs")}
	})
}

// Static returns every document's static score.
func (s *Scores) Static(r *Reader) []float64 { return all[float64](r, s.static) }

// Links ties a graph's nodes to the segment's documents.
type Links struct{ nodes, docs []uint32 }

// Links returns the segment's links.
func (s *Scores) Links(r *Reader) Links {
	if nodes, docs := all[uint32](r, s.nodes), all[uint32](r, s.docs); !r.Incomplete() {
		return Links{nodes, docs}
	}
	return Links{}
}

// Locate calls found with the position and document of each of the ascending
// nodes that has a document in the segment.
func (l Links) Locate(nodes []uint32, found func(i int, doc uint32)) {
	at := 0
	for i, node := range nodes {
		if at == len(l.nodes) || node < l.nodes[at] {
			continue
		}
		// Nodes are distinct, which bounds how far ahead this one can be.
		end := min(len(l.nodes), at+int(node-l.nodes[at])+1)
		skip, ok := slices.BinarySearch(l.nodes[at:end], node)
		at += skip
		if ok {
			found(i, l.docs[at])
		}
	}
}
