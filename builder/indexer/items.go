package indexer

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Spools and chunks hold items: strings of bytes, each behind its length.

func appendItem[S string | []byte](items []byte, item S) []byte {
	items = withRoom(items, binary.MaxVarintLen64+len(item))
	return append(binary.AppendUvarint(items, uint64(len(item))), item...)
}

// withRoom makes room for n more by doubling. Left to itself, append grows a large
// slice by a quarter, and so copies everything four times over.
func withRoom[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

func cutItem(items []byte) (item, rest []byte) {
	size, n := binary.Uvarint(items)
	end := n + int(size)
	return items[n:end:end], items[end:]
}

func eachItem[T ~[]byte](items []byte) iter.Seq[T] {
	return func(yield func(T) bool) {
		var item []byte
		for rest := items; len(rest) > 0; {
			if item, rest = cutItem(rest); !yield(item) {
				return
			}
		}
	}
}

func eachPair(items []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		var first, second []byte
		for rest := items; len(rest) > 0; {
			first, rest = cutItem(rest)
			if second, rest = cutItem(rest); !yield(first, second) {
				return
			}
		}
	}
}
