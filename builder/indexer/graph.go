package indexer

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// hasDocument says whether an id is that of a document.
type hasDocument func(ctx context.Context, id string) (bool, error)

func (b *build) buildFriendships(ctx context.Context, has hasDocument) (*shardfmt.GraphRef, error) {
	graph, rows, err := b.buildGraph(ctx, source.Edges, friendships(b.schema), has)
	if err == nil {
		b.report.DroppedEdges = rows - graph.Edges
	}
	return graph, err
}

// replaceBlocks gives m the blocks of the input, if it has any to read.
func (b *build) replaceBlocks(ctx context.Context, m *shardfmt.Manifest, has hasDocument) (err error) {
	if len(b.Blocks) == 0 {
		return nil
	}
	if m.Blocks, _, err = b.buildGraph(ctx, source.Blocks, blocking, has); err == nil && m.Blocks.Edges == 0 {
		m.Blocks = nil
	}
	return err
}

func (b *build) buildGraph(ctx context.Context, kind source.Kind, rel relation, has hasDocument) (_ *shardfmt.GraphRef, rows int64, err error) {
	file, err := scratch.New()
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	ids, rows, err := b.readEdges(ctx, kind, has, file)
	if err != nil {
		return nil, 0, err
	}
	order, nodes := ids.sort()
	edges := edgeList{nodes: nodes}
	if edges.pairs, err = file.Map(); err != nil {
		return nil, 0, err
	}

	b.meter.start("linking", 2*int64(len(edges.pairs)/pairBytes), "ends of "+kind.String())
	graph, err := b.putGraph(ctx, rel, len(order), func(node int) string { return ids.at(order[node]) },
		func(ctx context.Context, w *shardfmt.GraphWriter, forwards, backwards bool) (int64, error) {
			return b.writeLists(ctx, w, edges, forwards, backwards)
		})
	return graph, rows, err
}

// listWriter writes every node's list of the nodes that edges lead it to, taken
// forwards, backwards or both. It returns the number of entries written.
type listWriter func(ctx context.Context, w *shardfmt.GraphWriter, forwards, backwards bool) (int64, error)

// putGraph stores a graph of n nodes whose ids ascend.
func (w *work) putGraph(ctx context.Context, rel relation, n int, id func(node int) string, writeLists listWriter) (_ *shardfmt.GraphRef, err error) {
	graph := &shardfmt.GraphRef{Nodes: n, Pieces: make([]shardfmt.BlobRef, 1)}
	graph.Pieces[0], err = w.putBlob(ctx, rel.label, func(file io.Writer) (ref shardfmt.BlobRef, err error) {
		out := shardfmt.NewGraphWriter(file, n, id)
		if graph.Edges, err = writeLists(ctx, out, true, !rel.directed); err != nil {
			return ref, err
		}
		if rel.directed {
			out.BeginFollowers()
			if _, err := writeLists(ctx, out, false, true); err != nil {
				return ref, err
			}
		} else {
			graph.Edges /= 2
		}
		return out.Close()
	})
	return graph, err
}

// readEdges numbers the ids as they come, and writes a pair of numbers for each
// row that is not a self-loop.
func (b *build) readEdges(ctx context.Context, kind source.Kind, has hasDocument, pairs *scratch.File) (ids *stringSet, rows int64, err error) {
	locations, options, err := b.startReading(ctx, kind)
	if err != nil {
		return nil, 0, err
	}
	ids = newStringSet()
	pending := newStringList()
	var numbers []uint32
	flush := func() error {
		numbers = ids.addAll(numbers[:0], &pending)
		pending.truncate(0)
		encoded := pairs.AvailableBuffer()
		for _, number := range numbers {
			encoded = binary.LittleEndian.AppendUint32(encoded, number)
		}
		_, err := pairs.Write(encoded)
		return err
	}
	isDocument := func(id string) (bool, error) { return has(ctx, id) }
	err = source.ReadEdges(ctx, locations, options, isDocument, func(from, to []byte) error {
		if rows++; string(from) == string(to) {
			return nil
		}
		pending.push(string(from))
		if pending.push(string(to)); pending.len() == batchedStrings {
			return flush()
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	return ids, rows, flush()
}
