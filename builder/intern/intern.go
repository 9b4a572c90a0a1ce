// Package intern keeps and numbers tens of millions of strings. Unlike a slice or a
// map of strings, its types hold no pointers for the garbage collector to follow.
package intern

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
	"unsafe"
)

// List keeps strings end to end, and numbers them from 0.
type List struct {
	bytes []byte
	// ends has a 0, and then where each string ends.
	ends []int
}

// NewList returns an empty list.
func NewList() *List { return &List{ends: []int{0}} }

// Len counts the strings.
func (l *List) Len() int { return len(l.ends) - 1 }

// Size is the length of all the strings together.
func (l *List) Size() int { return len(l.bytes) }

// Push appends a copy of a string.
func (l *List) Push(text string) {
	l.bytes = append(l.bytes, text...)
	l.ends = append(l.ends, len(l.bytes))
}

// At returns a string, which is valid until Truncate drops it.
func (l *List) At(number uint32) string {
	b := l.bytes[l.ends[number]:l.ends[number+1]]
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Truncate keeps the first n strings.
func (l *List) Truncate(n int) {
	l.bytes = l.bytes[:l.ends[n]]
	l.ends = l.ends[:n+1]
}

// Set numbers distinct strings in order of appearance. It spends about 25 bytes on each.
type Set struct {
	List
	seed maphash.Seed
	// slots is a hash table with linear probing. A slot has a string's 32-bit hash in
	// its upper half, and the string's number plus one in its lower. An empty slot is 0.
	slots []uint64
	// prefetched keeps the compiler from dropping reads that only warm the cache.
	prefetched byte
}

// BatchSize is the most strings that AddAll takes.
const BatchSize = 128

// NewSet returns an empty set.
func NewSet() *Set {
	return &Set{List: *NewList(), seed: maphash.MakeSeed(), slots: make([]uint64, 64)}
}

// Add returns the number of a string, which it adds if it is new.
func (s *Set) Add(text string) uint32 { return s.addHashed(text, s.hash(text)) }

func (s *Set) hash(text string) uint64 { return maphash.String(s.seed, text) >> 32 }

func (s *Set) addHashed(text string, hash uint64) uint32 {
	mask := uint64(len(s.slots) - 1)
	i := hash & mask
	for ; s.slots[i] != 0; i = (i + 1) & mask {
		if number := uint32(s.slots[i]) - 1; s.slots[i]>>32 == hash && s.At(number) == text {
			return number
		}
	}
	s.Push(text)
	s.slots[i] = hash<<32 | uint64(s.Len())
	if s.Len() > len(s.slots)/4*3 {
		s.grow()
	}
	return uint32(s.Len() - 1)
}

// AddAll is Add for a batch of strings, whose numbers it appends to numbers.
//
// In a large set a look-up misses the processor's cache three times in a row: at the
// slot, at the string's end and at its bytes. AddAll first takes each of these steps
// for the whole batch, so that the misses overlap and the look-ups then hit.
func (s *Set) AddAll(numbers []uint32, texts *List) []uint32 {
	var hashes, slots [BatchSize]uint64
	var ends [BatchSize]int
	n, mask := texts.Len(), uint64(len(s.slots)-1)
	for i := range n {
		hashes[i] = s.hash(texts.At(uint32(i)))
	}
	for i := range n {
		slots[i] = s.slots[hashes[i]&mask]
	}
	for i := range n {
		for at := hashes[i] + 1; slots[i] != 0 && slots[i]>>32 != hashes[i]; at++ {
			slots[i] = s.slots[at&mask]
		}
	}
	for i := range n {
		ends[i] = s.ends[uint32(slots[i])]
	}
	for _, end := range ends[:n] {
		if end > 0 {
			s.prefetched += s.bytes[end-1]
		}
	}
	for i := range n {
		numbers = append(numbers, s.addHashed(texts.At(uint32(i)), hashes[i]))
	}
	return numbers
}

func (s *Set) grow() {
	old := s.slots
	s.slots = make([]uint64, 2*len(old))
	mask := uint64(len(s.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			i := slot >> 32 & mask
			for s.slots[i] != 0 {
				i = (i + 1) & mask
			}
			s.slots[i] = slot
		}
	}
}

// Sort ends the adding. It returns the strings' numbers in the order of the strings,
// and for each number its rank in that order.
func (s *Set) Sort() (order, ranks []uint32) {
	s.slots = nil
	order = SortedOrder(s.Len(), s.At)
	ranks = make([]uint32, len(order))
	for rank, number := range order {
		ranks[number] = uint32(rank)
	}
	return order, ranks
}

// SortedOrder returns the numbers of n strings in the order of the strings. Equal
// strings stay in the order of their numbers.
func SortedOrder(n int, text func(uint32) string) []uint32 {
	// Most comparisons are settled by the first eight bytes, without a visit to the string.
	type entry struct {
		prefix uint64
		number uint32
	}
	entries := make([]entry, n)
	for i := range entries {
		var prefix [8]byte
		copy(prefix[:], text(uint32(i)))
		entries[i] = entry{binary.BigEndian.Uint64(prefix[:]), uint32(i)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(strings.Compare(text(a.number), text(b.number)), cmp.Compare(a.number, b.number))
	})
	order := make([]uint32, n)
	for i, e := range entries {
		order[i] = e.number
	}
	return order
}
