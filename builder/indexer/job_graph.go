package indexer

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// A job builds a graph in pieces, one for each range of ids, and no task sees
// more than a range's worth of it:
//
//  1. Edges are read, and sampled for where to split the ids.
//  2. Each end of an edge goes to its range, with the id of the other end.
//  3. A range numbers its ids, and sends each number to the other end's range.
//  4. A range sorts the numbers that it was sent into lists.

const samplesPerPiece = 128

// Which of its owner's lists an entry is for.
const (
	friendEntry byte = iota
	followerEntry
)

func (p *plan) nodesPerTask() int { return max(1, p.Grain.EntriesPerPiece/32) }

func (p *plan) beginReadingEdges() int {
	if len(p.Input.Edges) > 0 {
		return len(p.Input.EdgeFiles)
	}
	return ceilDiv(p.Draft.Base.Graph.Nodes, p.nodesPerTask())
}

// readEdges reads a file, or some nodes of the stored graph with its layers.
func (t *task) readEdges(ctx context.Context) (err error) {
	d, gap := t.dealer(1), int64(max(1, t.Grain.EntriesPerPiece/samplesPerPiece))
	emit := func(from, to []byte) error {
		if string(from) == string(to) {
			return nil
		}
		if t.out.Count%gap == 0 {
			t.out.Sample = append(t.out.Sample, string(from), string(to))
		}
		t.out.Count++
		return d.add(ctx, 0, from, to)
	}
	if first := t.number * t.nodesPerTask(); len(t.Input.Edges) == 0 {
		err = t.cache.EachEdge(ctx, t.index.Name(), t.Draft.Base.Graph, t.schema.Graph.Directed, first, first+t.nodesPerTask(), emit)
	} else {
		err = source.ReadEdges(ctx, t.Input.Edges, t.reading(t.Input.EdgeFiles), t.documentFinder(ctx), emit)
	}
	if err != nil {
		return err
	}
	return d.flush(ctx)
}

func (p *plan) beginDealingEdges() int {
	read := p.total(readingEdges)
	slices.Sort(read.Sample)
	pieces := int(ceilDiv(2*read.Count, int64(p.Grain.EntriesPerPiece)))
	p.Splits = nil
	for i := 1; i < pieces; i++ {
		p.Splits = append(p.Splits, read.Sample[i*len(read.Sample)/pieces])
	}
	p.Splits = slices.Compact(p.Splits)
	for i := range p.Results[readingEdges] {
		p.Results[readingEdges][i].Sample = nil
	}
	return len(read.Chunks)
}

func (p *plan) ranges() int { return len(p.Splits) + 1 }

func (p *plan) rangeOf(id []byte) int {
	return sort.Search(len(p.Splits), func(i int) bool { return p.Splits[i] > string(id) })
}

// dealEdges sends each end, as an entry, with the list that it is for: the id of
// the other end, behind the kind of entry.
func (t *task) dealEdges(ctx context.Context) error {
	items, err := t.readSection(ctx, t.total(readingEdges).Chunks[t.number], 0)
	if err != nil {
		return err
	}
	d, backwards := t.dealer(t.ranges()), friendEntry
	if t.schema.Graph.Directed {
		backwards = followerEntry
	}
	var list []byte
	send := func(entry []byte, kind byte, owner []byte) error {
		list = append(append(list[:0], kind), owner...)
		return d.add(ctx, t.rangeOf(entry), entry, list)
	}
	for from, to := range eachPair(items) {
		if err := cmp.Or(send(to, friendEntry, from), send(from, backwards, to)); err != nil {
			return err
		}
	}
	return d.flush(ctx)
}

// numberNodes numbers the ids of a range from 0. Every node is an entry of some list.
func (t *task) numberNodes(ctx context.Context) error {
	var sections [][]byte
	var entries []uint32
	ids := newStringSet()
	err := t.gather(ctx, t.total(dealingEdges).Chunks, t.number, func(_ int, items []byte) error {
		sections = append(sections, items)
		for entry := range eachPair(items) {
			entries = append(withRoom(entries, 1), ids.add(string(entry)))
		}
		return nil
	})
	if err != nil {
		return err
	}
	order, nodes := ids.sort()
	d, node := t.dealer(t.ranges()), make([]byte, 4)
	for _, items := range sections {
		for _, list := range eachPair(items) {
			binary.LittleEndian.PutUint32(node, nodes[entries[0]])
			if entries, err = entries[1:], d.add(ctx, t.rangeOf(list[1:]), node, list); err != nil {
				return err
			}
		}
	}
	var inOrder []byte
	for _, number := range order {
		inOrder = appendItem(inOrder, ids.at(number))
	}
	c, err := t.putChunk(ctx, "ids", [][]byte{inOrder})
	t.out.Count, t.out.IDs = int64(len(order)), &c
	return cmp.Or(err, d.flush(ctx))
}

// link writes the piece of a range, unless that is empty.
func (t *task) link(ctx context.Context) error {
	inOrder, err := t.readSection(ctx, *t.Results[numbering][t.number].IDs, 0)
	if err != nil || len(inOrder) == 0 {
		return err
	}
	ids := newStringSet()
	for id := range eachItem[[]byte](inOrder) {
		ids.add(string(id))
	}
	var firstNodes []uint32 // by chunk, of the range that sent it
	first := uint32(0)
	for _, r := range t.Results[numbering] {
		firstNodes, first = append(firstNodes, slices.Repeat([]uint32{first}, len(r.Chunks))...), first+uint32(r.Count)
	}
	var pairs [2][]byte // by kind of entry
	err = t.gather(ctx, t.total(numbering).Chunks, t.number, func(chunk int, items []byte) error {
		for node, list := range eachPair(items) {
			owner, entry := ids.add(string(list[1:])), firstNodes[chunk]+binary.LittleEndian.Uint32(node)
			pairs[list[0]] = binary.LittleEndian.AppendUint64(withRoom(pairs[list[0]], pairBytes), uint64(owner)|uint64(entry)<<32)
		}
		return nil
	})
	if err != nil {
		return err
	}
	piece, err := t.putGraph(ctx, friendships(t.schema), ids.len(), func(node int) string { return ids.at(uint32(node)) },
		func(_ context.Context, w *shardfmt.GraphWriter, forwards, _ bool) (written int64, _ error) {
			kind := followerEntry
			if forwards {
				kind = friendEntry
			}
			for list := range new(bucketSorter).lists(pairs[kind], ids.len()) {
				w.Add(list)
				written += int64(len(list))
			}
			t.out.Count += written
			return written, nil
		})
	t.out.Piece = &piece.Pieces[0]
	return err
}

func (p *plan) joinPieces() {
	// An edge is an entry at each of its ends, directed or not.
	graph := &shardfmt.GraphRef{Nodes: int(p.total(numbering).Count), Edges: p.total(linking).Count / 2}
	for _, r := range p.Results[linking] {
		if r.Piece != nil {
			graph.Pieces = append(graph.Pieces, *r.Piece)
		}
	}
	p.Next.Graph = graph
	for _, stage := range []string{readingEdges, dealingEdges, numbering} {
		delete(p.Results, stage)
	}
}
