package indexer

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// A pair is two u32.
	pairBytes = 8
	// Pairs are dealt into buckets by ranges of nodes, small enough that a bucket is
	// sorted within the processor's cache, and few enough to keep them all open.
	pairsPerBucket = 2 << 20
	maxBuckets     = 512
)

// edgeList is the edges as read.
type edgeList struct {
	// pairs holds each edge's ends by their numbers in order of appearance.
	pairs []byte
	// nodes maps those numbers to the final ones, which are in order of id.
	nodes []uint32
}

// writeLists is the listWriter of edges as read.
func (b *build) writeLists(ctx context.Context, w *shardfmt.GraphWriter, edges edgeList, forwards, backwards bool) (written int64, err error) {
	if len(edges.nodes) == 0 {
		return 0, nil
	}
	perBucket := min(pairsPerBucket, max(1, int(b.memory/pairBytes)))
	span := ceilDiv(len(edges.nodes), min(maxBuckets, ceilDiv(2*len(edges.pairs)/pairBytes, perBucket)))
	buckets := make([]*scratch.File, ceilDiv(len(edges.nodes), span))
	defer func() {
		for _, bucket := range buckets {
			_ = bucket.Close()
		}
	}()
	for i := range buckets {
		if buckets[i], err = scratch.New(); err != nil {
			return 0, err
		}
	}
	if err := edges.deal(ctx, buckets, uint32(span), forwards, backwards); err != nil {
		return 0, err
	}
	var sorter bucketSorter
	for i, bucket := range buckets {
		pairs, err := bucket.Map()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		for list := range sorter.lists(pairs, min(span, len(edges.nodes)-i*span)) {
			w.Add(list)
			written += int64(len(list))
		}
		b.meter.add(int64(len(pairs) / pairBytes))
		_ = bucket.Close()
	}
	return written, nil
}

// deal writes to each bucket the pairs that start in its span of nodes, with
// their starts counted from the span's.
func (e edgeList) deal(ctx context.Context, buckets []*scratch.File, span uint32, forwards, backwards bool) error {
	put := func(from, to uint32) {
		bucket := buckets[from/span]
		_, _ = bucket.Write(binary.LittleEndian.AppendUint64(bucket.AvailableBuffer(), uint64(from%span)|uint64(to)<<32)) // Map reports the error
	}
	// Renumbering in a loop of its own lets its cache misses overlap.
	var ends [4096]uint32
	for some := range slices.Chunk(e.pairs, 4*len(ends)) {
		n := len(some) / 4
		for i := range n {
			ends[i] = e.nodes[binary.LittleEndian.Uint32(some[4*i:])]
		}
		for i := 0; i < n; i += 2 {
			if forwards {
				put(ends[i], ends[i+1])
			}
			if backwards {
				put(ends[i+1], ends[i])
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// bucketSorter is the memory in which one bucket after another is sorted.
type bucketSorter struct {
	// next first counts each node's entries, then says where its next one goes.
	next    []int
	entries []uint32
}

// lists yields the ascending, distinct entries of each of a bucket's nodes.
func (s *bucketSorter) lists(pairs []byte, nodes int) iter.Seq[[]uint32] {
	s.next = append(s.next[:0], make([]int, nodes)...)
	for at := 0; at < len(pairs); at += pairBytes {
		s.next[binary.LittleEndian.Uint32(pairs[at:])]++
	}
	size := 0
	for node, n := range s.next {
		s.next[node], size = size, size+n
	}
	s.entries = slices.Grow(s.entries[:0], size)[:size]
	for at := 0; at < len(pairs); at += pairBytes {
		next := &s.next[binary.LittleEndian.Uint32(pairs[at:])]
		s.entries[*next] = binary.LittleEndian.Uint32(pairs[at+4:])
		*next++
	}
	return func(yield func([]uint32) bool) {
		start := 0
		for _, end := range s.next {
			list := s.entries[start:end]
			if slices.Sort(list); !yield(slices.Compact(list)) {
				return
			}
			start = end
		}
	}
}
