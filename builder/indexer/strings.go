package indexer

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
	"unsafe"
)

// stringList keeps strings end to end.
type stringList struct {
	bytes []byte
	ends  []int // after a first 0
}

func newStringList() stringList { return stringList{ends: []int{0}} }

func (l *stringList) len() int { return len(l.ends) - 1 }

func (l *stringList) push(text string) {
	l.bytes = append(l.bytes, text...)
	l.ends = append(l.ends, len(l.bytes))
}

// at returns a string that lasts until reset.
func (l *stringList) at(number uint32) string {
	b := l.bytes[l.ends[number]:l.ends[number+1]]
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func (l *stringList) truncate(n int) { l.bytes, l.ends = l.bytes[:l.ends[n]], l.ends[:n+1] }

// stringSet numbers distinct strings as they come. Unlike a map it holds no
// pointers and spends about 25 bytes on each, which tells with tens of millions.
type stringSet struct {
	stringList
	seed maphash.Seed
	// slots is an open-addressed table. A slot has the upper half of a string's
	// hash, then its number plus one.
	slots []uint64
	// touched keeps the compiler from dropping reads that only warm the cache.
	touched byte
}

// batchedStrings is the most that addAll takes.
const batchedStrings = 128

func newStringSet() *stringSet {
	return &stringSet{stringList: newStringList(), seed: maphash.MakeSeed(), slots: make([]uint64, 64)}
}

// add returns a string's number.
func (s *stringSet) add(text string) uint32 { return s.addHashed(text, s.hash(text)) }

func (s *stringSet) hash(text string) uint64 { return maphash.String(s.seed, text) >> 32 }

func (s *stringSet) addHashed(text string, hash uint64) uint32 {
	mask := uint64(len(s.slots) - 1)
	i := hash & mask
	for ; s.slots[i] != 0; i = (i + 1) & mask {
		if number := uint32(s.slots[i]) - 1; s.slots[i]>>32 == hash && s.at(number) == text {
			return number
		}
	}
	s.push(text)
	s.slots[i] = hash<<32 | uint64(s.len())
	if s.len() > len(s.slots)/4*3 {
		s.grow()
	}
	return uint32(s.len() - 1)
}

// addAll appends the number of each of some strings. In a large set, a look-up is
// three cache misses in a row; taking each step for all before the next lets the
// processor wait for many at once.
func (s *stringSet) addAll(numbers []uint32, texts *stringList) []uint32 {
	var hashes, slots [batchedStrings]uint64
	n, mask := texts.len(), uint64(len(s.slots)-1)
	for i := range n {
		hashes[i] = s.hash(texts.at(uint32(i)))
	}
	for i := range n {
		slots[i] = s.slots[hashes[i]&mask]
	}
	for i := range n {
		for at := hashes[i]; slots[i] != 0 && slots[i]>>32 != hashes[i]; slots[i] = s.slots[at&mask] {
			at++
		}
	}
	for i := range n {
		slots[i] = uint64(s.ends[uint32(slots[i])])
	}
	for _, end := range slots[:n] {
		if end > 0 {
			s.touched += s.bytes[end-1]
		}
	}
	for i := range n {
		numbers = append(numbers, s.addHashed(texts.at(uint32(i)), hashes[i]))
	}
	return numbers
}

func (s *stringSet) grow() {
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

// sort ends the adding. It returns the strings' numbers in their order, and
// each number's position in that order.
func (s *stringSet) sort() (order, positions []uint32) {
	s.slots = nil
	order = sortedOrder(s.len(), s.at)
	positions = make([]uint32, len(order))
	for position, number := range order {
		positions[number] = uint32(position)
	}
	return order, positions
}

// sortedOrder returns the numbers of n strings in the order of the strings, and
// those of equal strings ascending.
func sortedOrder(n int, text func(uint32) string) []uint32 {
	// Most comparisons are settled by a prefix, without a visit to the string.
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
