package shardfmt

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// ShardOf returns which of n shards holds the document with an id. Stored
// indexes depend on it, so it is part of the format.
func ShardOf(id string, n int) int { return int(xxh3.HashString(id) % uint64(n)) }

// Sort puts a shard's segments in their order: by partition, and then the
// largest first.
func (s Shard) Sort() {
	slices.SortStableFunc(s.Segments, func(a, b SegmentRef) int {
		return cmp.Or(strings.Compare(a.Partition, b.Partition), b.Live()-a.Live())
	})
}

// Partitions yields the segments of each partition that the shard has any of.
func (s Shard) Partitions() iter.Seq2[string, []SegmentRef] {
	return func(yield func(string, []SegmentRef) bool) {
		for rest := s.Segments; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Partition == rest[0].Partition {
				n++
			}
			if !yield(rest[0].Partition, rest[:n:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Partitions returns the number of partitions that have documents.
func (m *Manifest) Partitions() int {
	names := map[string]bool{}
	for _, segment := range m.allSegments() {
		names[segment.Partition] = true
	}
	return len(names)
}
