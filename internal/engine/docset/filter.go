package docset

import "math/bits"

// Keep removes the documents that fail a test.
func (s *Set) Keep(test func(doc uint16) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if bit := bits.TrailingZeros64(word); !test(uint16(i<<6 + bit)) {
				s[i] &^= 1 << bit
			}
		}
	}
}

// KeepRange removes the documents whose code is not from low to high. codes is indexed
// by document, and must reach the set's last. room is overwritten.
func KeepRange[T uint8 | uint16 | uint32](s *Set, codes []T, low, high T, room *List) {
	// With this many documents or more, it is quicker to test every code than to list them.
	const sparse = Size / 3
	done := 0 // the words that the vector loop has dealt with
	if narrow, ok := any(&codes).(*[]uint8); ok && haveVectors {
		done = min(Words, len(codes)/64)
		keepVector(s[:done], *narrow, uint8(low), uint8(high-low))
	} else if s.Count() < sparse {
		// With no branch in the loop, its cache misses overlap.
		for _, doc := range s.List(room) {
			s[doc>>6] &^= outside(codes[doc], low, high-low) << (doc & 63)
		}
		return
	}
	keepPortable(s[done:], codes[done*64:], low, high-low)
}
