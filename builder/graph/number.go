package graph

import (
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/tsute-search/tsute/builder/intern"
	"github.com/tsute-search/tsute/builder/shuffle"
)

// Ranges splits all ids into ranges. It lists the ids at which the second and later ones start.
type Ranges []string

// NewRanges returns up to n ranges that have about equal shares of a sample, which it sorts.
// The sample may be empty only if n is 1.
func NewRanges(sample []string, n int) (r Ranges) {
	slices.Sort(sample)
	for i := 1; i < n; i++ {
		r = append(r, sample[i*len(sample)/n])
	}
	return slices.Compact(r)
}

// Count counts the ranges.
func (r Ranges) Count() int { return len(r) + 1 }

func (r Ranges) of(id []byte) int {
	return sort.Search(len(r), func(i int) bool { return r[i] > string(id) })
}

// positionBytes is the size of the position that ShuffleIDs puts before an id.
const positionBytes = 4

// ShuffleIDs sends each id of a batch to the section of its range, along with its position in the batch.
func ShuffleIDs(ctx context.Context, s shuffle.Shuffle, name string, batch shuffle.Output, ranges Ranges) (sent shuffle.Output, err error) {
	out := s.NewWriter(name, ranges.Count())
	err = s.Read(ctx, []shuffle.Output{batch}, idsSection, func(data [][]byte) error {
		var item []byte
		var position uint32
		for id := range shuffle.Items(data...) {
			item = binary.LittleEndian.AppendUint32(item[:0], position)
			item = append(item, id...)
			out.AddItem(ranges.of(id), item)
			position++
			if err := out.SpillIfFull(ctx); err != nil {
				return err
			}
		}
		sent.Chunks, err = out.Finish(ctx)
		return err
	})
	return sent, err
}

// The sections that Number writes: the range's ids in order, and then one for each batch.
const (
	sortedIDsSection = iota
	firstBatchSection
)

// Number sorts the ids that the batches have sent to one range. It answers each batch with
// a pair for each of its ids: the id's position in the batch, and its rank in the range.
// The output's Count is the number of distinct ids, which are the range's nodes.
func Number(ctx context.Context, s shuffle.Shuffle, name string, sent []shuffle.Output, rangeNumber int) (numbered shuffle.Output, err error) {
	out := s.NewWriter(name, firstBatchSection+len(sent))
	err = s.Read(ctx, sent, rangeNumber, func(byBatch [][]byte) error {
		ids := intern.NewSet()
		var handles []uint32 // for each item, the number that the set gave its id
		for item := range shuffle.Items(byBatch...) {
			handles = append(handles, ids.Add(string(item[positionBytes:])))
		}
		order, ranks := ids.Sort()
		numbered.Count = int64(len(order))
		for _, handle := range order {
			out.AddItem(sortedIDsSection, []byte(ids.At(handle)))
		}
		for batch, items := range byBatch {
			for item := range shuffle.Items(items) {
				out.AddPair(firstBatchSection+batch, binary.LittleEndian.Uint32(item), ranks[handles[0]])
				handles = handles[1:]
			}
		}
		numbered.Chunks, err = out.Finish(ctx)
		return err
	})
	return numbered, err
}

// numbering says which nodes each range has. Nodes are in order of id, so a node's number
// is its rank in its range plus the number of nodes in all the earlier ranges.
type numbering struct {
	// firsts has the first node of each range, and then the number of nodes.
	firsts []uint32
	// hints has the range of every node whose low hintShift bits are 0.
	hints []uint32
}

// hintShift keeps the hints in the processor's cache, and close enough that a search seldom takes a step.
const hintShift = 8

func newNumbering(numbered []shuffle.Output) numbering {
	n := numbering{firsts: []uint32{0}}
	for r, output := range numbered {
		end := n.firsts[r] + uint32(output.Count)
		n.firsts = append(n.firsts, end)
		for len(n.hints)<<hintShift < int(end) {
			n.hints = append(n.hints, uint32(r))
		}
	}
	return n
}

// locate returns the range of a node, and its rank there.
func (n numbering) locate(node uint32) (rangeNumber int, rank uint32) {
	r := n.hints[node>>hintShift]
	for node >= n.firsts[r+1] {
		r++
	}
	return int(r), node - n.firsts[r]
}
