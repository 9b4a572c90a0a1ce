package wasmhost

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

const (
	// batchWords keeps a batch in the processor's cache, and a call short: Go cannot preempt one.
	batchWords = 16 << 10
	// weighted is set in a list's first word, beside its length, when weights follow the friends.
	weighted = 1 << 31
)

// feedBatch sends lists until they fill a batch, and returns the rest.
func (in *instance) feedBatch(ctx context.Context, lists []scorer.List, req request) ([]scorer.List, error) {
	var count, size int
	for ; count < len(lists) && size < batchWords; count++ {
		friends, weights := req.wanted(&lists[count])
		size += 1 + len(friends) + weightWords(weights)
	}
	address, err := in.call(ctx, in.buffer, uint32(size))
	if err != nil {
		return nil, err
	}
	batch, err := in.words(address, uint64(size))
	if err != nil {
		return nil, err
	}
	req.preload(lists[:count])
	for i := range count {
		batch = req.write(batch, &lists[i])
	}
	_, err = in.call(ctx, in.feed, uint32(count))
	return lists[count:], err
}

// wanted returns what to send of a list, which is nothing if it is too long.
func (r *request) wanted(list *scorer.List) (friends []uint32, weights []uint16) {
	switch {
	case uint32(len(list.Friends)) > r.longest:
		return nil, nil
	case r.weights:
		return list.Friends, list.Weights
	default:
		return list.Friends, nil
	}
}

// weightWords is the room that weights take, at two to a word.
func weightWords(weights []uint16) int { return (len(weights) + 1) / 2 }

// write puts a list at the start of a batch, and returns the room that is left.
func (r *request) write(batch []uint32, list *scorer.List) []uint32 {
	friends, weights := r.wanted(list)
	batch[0] = uint32(len(list.Friends))
	copy(batch[1:], friends)
	rest := batch[1+len(friends):]
	if len(weights) == 0 {
		return rest
	}
	batch[0] |= weighted
	words := weightWords(weights)
	rest[words-1] = 0 // an odd number of weights leaves half of it unused
	copy(unsafe.Slice((*uint16)(unsafe.Pointer(&rest[0])), len(weights)), weights)
	return rest[words:]
}

// preload reads from each cache line of the lists, so that the misses overlap.
func (r *request) preload(lists []scorer.List) {
	const lineWords = 64 / wordBytes
	var sum uint32
	for l := range lists {
		friends, weights := r.wanted(&lists[l])
		for i := 0; i < len(friends); i += lineWords {
			sum += friends[i]
		}
		for i := 0; i < len(weights); i += 2 * lineWords {
			sum += uint32(weights[i])
		}
	}
	runtime.KeepAlive(sum) // or the compiler would drop the reads
}
