package textindex

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tsute-search/tsute/shardfmt"
)

// postingLog collects postings in the order of the text, and sorts them by key at the
// end. Both steps go through memory in order, whereas appending each posting to its
// key's own list would miss the processor's cache every time.
type postingLog struct{ entries, spare []entry }

type entry struct {
	key uint64
	// The occurrence's document counts from the first of the batch.
	occurrence shardfmt.Occurrence
}

func (l *postingLog) add(key uint64, o shardfmt.Occurrence) {
	l.entries = append(l.entries, entry{key, o})
}

// sort is a radix sort, which keeps the order of equal keys. It skips the
// bits in which no keys differ.
func (l *postingLog) sort() {
	const digitBits = 11
	var differing uint64
	for _, e := range l.entries {
		differing |= e.key ^ l.entries[0].key
	}
	l.spare = slices.Grow(l.spare[:0], len(l.entries))[:len(l.entries)]
	for differing != 0 {
		shift := bits.TrailingZeros64(differing)
		differing &^= (1<<digitBits - 1) << shift
		var next [1 << digitBits]int32
		for _, e := range l.entries {
			next[e.key>>shift%(1<<digitBits)]++
		}
		var sum int32
		for digit, n := range next {
			next[digit] = sum
			sum += n
		}
		for _, e := range l.entries {
			at := &next[e.key>>shift%(1<<digitBits)]
			l.spare[*at] = e
			*at++
		}
		l.entries, l.spare = l.spare, l.entries
	}
}

// numbering gives keys small numbers to be logged under, in the order of their first use.
type numbering[K cmp.Ordered] struct {
	numbers map[K]uint32
	keys    []K
}

func (n *numbering[K]) of(key K) uint32 {
	number, ok := n.numbers[key]
	if !ok {
		if n.numbers == nil {
			n.numbers = map[K]uint32{}
		}
		number = uint32(len(n.keys))
		n.numbers[key] = number
		n.keys = append(n.keys, key)
	}
	return number
}

// finish returns the keys in order, renumbers a log to match, and starts anew.
func (n *numbering[K]) finish(l *postingLog) []K {
	keys := n.keys
	slices.Sort(keys)
	positions := make([]uint32, len(keys))
	for position, key := range keys {
		positions[n.numbers[key]] = uint32(position)
	}
	for i := range l.entries {
		l.entries[i].key = uint64(positions[l.entries[i].key])
	}
	clear(n.numbers)
	n.keys = nil
	return keys
}
