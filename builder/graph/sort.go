package graph

import (
	"slices"

	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/shardfmt"
)

// weightedEntryBytes is the size of an entry that ShuffleEdges sends with its weight.
const weightedEntryBytes = shuffle.PairBytes + shuffle.Uint16Bytes

// listSorter is the memory in which the entries of one range after another are sorted.
// Entries with weights take twice the room, so those without have a sort of their own.
type listSorter struct {
	// next first counts each owner's entries, and then says where its next one goes.
	next     []int
	entries  []uint32
	weighted []weightedEntry
}

// sort groups a range's entries by their owner, with a counting sort. It passes each
// owner's list to add, and returns how many entries there were.
func (s *listSorter) sort(sections [][]byte, owners int, add func(shardfmt.Adjacency)) int64 {
	total := s.count(sections, shuffle.PairBytes, owners)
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
		add(sortedList(s.entries[start:end]))
		start = end
	}
	return int64(total)
}

// sortWeighted is sort for entries that have weights.
func (s *listSorter) sortWeighted(sections [][]byte, owners int, add func(shardfmt.Adjacency)) int64 {
	total := s.count(sections, weightedEntryBytes, owners)
	s.weighted = slices.Grow(s.weighted[:0], total)[:total]
	for _, entries := range sections {
		for at := 0; at < len(entries); at += weightedEntryBytes {
			owner, other := shuffle.PairAt(entries, at)
			s.weighted[s.next[owner]] = newWeightedEntry(other, shuffle.Uint16At(entries, at+shuffle.PairBytes))
			s.next[owner]++
		}
	}
	var list shardfmt.Adjacency
	start := 0
	for _, end := range s.next {
		list = sortedWeightedList(list, s.weighted[start:end])
		add(list)
		start = end
	}
	return int64(total)
}

// count sets s.next to where each owner's first entry goes, and returns the number of entries.
func (s *listSorter) count(sections [][]byte, entryBytes, owners int) (total int) {
	s.next = append(s.next[:0], make([]int, owners)...)
	for _, entries := range sections {
		for at := 0; at < len(entries); at += entryBytes {
			owner, _ := shuffle.PairAt(entries, at)
			s.next[owner]++
		}
	}
	for owner, count := range s.next {
		s.next[owner] = total
		total += count
	}
	return total
}

// sortedList sorts some nodes in place, and drops the repeats.
func sortedList(nodes []uint32) shardfmt.Adjacency {
	slices.Sort(nodes)
	return shardfmt.Adjacency{Nodes: slices.Compact(nodes)}
}

// weightedEntry is a node and a weight in one number, which sorts by the node and then by the weight.
type weightedEntry uint64

func newWeightedEntry(node uint32, weight uint16) weightedEntry {
	return weightedEntry(node)<<16 | weightedEntry(weight)
}

func (e weightedEntry) node() uint32   { return uint32(e >> 16) }
func (e weightedEntry) weight() uint16 { return uint16(e) }

// sortedWeightedList sorts some entries, and makes a list of them in the memory of an old one.
// Of several entries for one node, the heaviest counts.
func sortedWeightedList(old shardfmt.Adjacency, entries []weightedEntry) shardfmt.Adjacency {
	slices.Sort(entries)
	list := shardfmt.Adjacency{Nodes: old.Nodes[:0], Weights: old.Weights[:0]}
	for i, e := range entries {
		if i+1 < len(entries) && entries[i+1].node() == e.node() {
			continue
		}
		list.Nodes = append(list.Nodes, e.node())
		list.Weights = append(list.Weights, e.weight())
	}
	return list
}
