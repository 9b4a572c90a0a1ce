package graph

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/builder/intern"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/shardfmt"
)

// edgesAtOnce are given their nodes in a loop of their own, so that its cache misses overlap.
const edgesAtOnce = 2048

// entriesSection returns the section in which ShuffleEdges puts a range's entries for one
// table: that of friends, or that of followers.
func entriesSection(rel Relation, rangeNumber, table int) int {
	return rangeNumber*rel.tables() + table
}

// ShuffleEdges turns each edge of a batch into two entries, one for a list of each end.
// An entry is a pair: the rank of the list's owner in its range, and the other end's node.
// It goes to the owner's range. numbered has the output of Number for every range.
func ShuffleEdges(ctx context.Context, s shuffle.Shuffle, name string, rel Relation, batch shuffle.Output, batchNumber int, numbered []shuffle.Output) (sent shuffle.Output, err error) {
	numbering := newNumbering(numbered)
	nodes := make([]uint32, batch.Count) // by position in the batch
	err = s.Read(ctx, numbered, firstBatchSection+batchNumber, func(byRange [][]byte) error {
		for r, pairs := range byRange {
			for at := 0; at < len(pairs); at += shuffle.PairBytes {
				position, rank := shuffle.PairAt(pairs, at)
				nodes[position] = numbering.firsts[r] + rank
			}
		}
		return nil
	})
	if err != nil {
		return sent, err
	}
	out := s.NewWriter(name, len(numbered)*rel.tables())
	send := func(table int, owner, other uint32) {
		r, rank := numbering.locate(owner)
		out.AddPair(entriesSection(rel, r, table), rank, other)
	}
	reverseTable := friendsTable
	if rel.Directed {
		reverseTable = followersTable
	}
	err = s.Read(ctx, []shuffle.Output{batch}, edgesSection, func(data [][]byte) error {
		edges := data[0] // of the one output that was read
		var from, to [edgesAtOnce]uint32
		for pairs := range slices.Chunk(edges, edgesAtOnce*shuffle.PairBytes) {
			n := len(pairs) / shuffle.PairBytes
			for i := range n {
				first, second := shuffle.PairAt(pairs, i*shuffle.PairBytes)
				from[i], to[i] = nodes[first], nodes[second]
			}
			for i := range n {
				send(friendsTable, from[i], to[i])
				send(reverseTable, to[i], from[i])
			}
			if err := out.SpillIfFull(ctx); err != nil {
				return err
			}
		}
		sent.Chunks, err = out.Finish(ctx)
		return err
	})
	return sent, err
}

// Link stores the nodes of some neighbouring ranges as one piece of the graph. numbered has
// the output of Number for those ranges, from firstRange on, and sent has that of
// ShuffleEdges for every batch. Link returns the number of entries in the piece's lists,
// and no piece if the ranges are empty.
func Link(ctx context.Context, w *workspace.Workspace, s shuffle.Shuffle, rel Relation, firstRange int, numbered, sent []shuffle.Output) (_ *shardfmt.BlobRef, entries int64, err error) {
	ids := intern.NewList()
	err = s.Read(ctx, numbered, sortedIDsSection, func(byRange [][]byte) error {
		for id := range shuffle.Items(byRange...) {
			ids.Push(string(id))
		}
		return nil
	})
	if err != nil || ids.Len() == 0 {
		return nil, 0, err
	}
	var sorter listSorter
	writeTable := func(table int, add func([]uint32)) error {
		for i, r := range numbered {
			err := s.Read(ctx, sent, entriesSection(rel, firstRange+i, table), func(byBatch [][]byte) error {
				sorter.sort(byBatch, int(r.Count), add)
				return ctx.Err()
			})
			if err != nil {
				return err
			}
			w.Meter.Add(int64(len(sorter.entries)))
		}
		return nil
	}
	piece, entries, err := put(ctx, w, rel, ids.Len(), func(node int) string { return ids.At(uint32(node)) }, writeTable)
	return &piece, entries, err
}

// listSorter is the memory in which the entries of one range after another are sorted.
type listSorter struct {
	// next first counts each owner's entries, and then says where its next one goes.
	next    []int
	entries []uint32
}

// sort groups a range's entries by their owner, with a counting sort. It passes each
// owner's list to add, ascending and without repeats.
func (s *listSorter) sort(sections [][]byte, owners int, add func(list []uint32)) {
	s.next = append(s.next[:0], make([]int, owners)...)
	for _, pairs := range sections {
		for at := 0; at < len(pairs); at += shuffle.PairBytes {
			owner, _ := shuffle.PairAt(pairs, at)
			s.next[owner]++
		}
	}
	total := 0
	for owner, count := range s.next {
		s.next[owner] = total
		total += count
	}
	s.entries = slices.Grow(s.entries[:0], total)[:total]
	for _, pairs := range sections {
		for at := 0; at < len(pairs); at += shuffle.PairBytes {
			owner, other := shuffle.PairAt(pairs, at)
			s.entries[s.next[owner]] = other
			s.next[owner]++
		}
	}
	start := 0
	for _, end := range s.next {
		list := s.entries[start:end]
		slices.Sort(list)
		add(slices.Compact(list))
		start = end
	}
}
