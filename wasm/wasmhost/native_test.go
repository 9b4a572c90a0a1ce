package wasmhost

import (
	"context"
	"math/bits"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

// native is the benchmark's peer: the scorer in Go, without weights, tuned as the C is, and reading
// lists in place instead of from copies. An entry is score<<32 | node+1.
type native struct {
	slots          []uint64
	filled         []uint32
	count          int
	members, spare []uint64
	nodes          []uint32
}

func (n *native) Pool(ctx context.Context, g scorer.Graph, viewer uint32, p scorer.Params) (scorer.Pool, error) {
	n.members = append(n.members[:0], 100<<22<<32|uint64(viewer+1))
	inner := 0
	for round := 0; round <= len(p.Keep); round++ {
		n.nodes = n.nodes[:0]
		for _, e := range n.members {
			n.nodes = append(n.nodes, uint32(e)-1)
		}
		lists, err := g.Friends(ctx, n.nodes)
		if err != nil {
			return scorer.Pool{}, err
		}
		for i, e := range n.members {
			n.spread(e>>32, n.nodes[i:i+1])
		}
		loaded := 0
		for i := range lists {
			list := lists[i].Friends
			if i == loaded {
				loaded += nativePreload(lists[i:], request{longest: p.MaxFanout})
			}
			if len(list) > 0 && (i == 0 || uint32(len(list)) <= p.MaxFanout) {
				if share := n.members[i] >> 32 / (uint64(len(list)) + uint64(p.Alpha)); share > 0 {
					n.spread(share, list)
				}
			}
		}
		if round > 0 {
			n.collect(inner, int(p.Keep[round-1]))
			continue
		}
		n.members, n.count = n.drain(n.members[:0], n.filled[:n.count], 0), 0
		if inner = len(n.members); uint32(len(lists[0].Friends)) > p.MaxFanout {
			break
		}
	}
	return n.sorted(), nil
}

// nativePreload brings a batch of the lists into the cache and counts them.
func nativePreload(lists []scorer.List, req request) (count int) {
	for size := 0; count < len(lists) && size < batchWords; count++ {
		friends, _ := req.wanted(&lists[count])
		size += len(friends)
	}
	req.preload(lists[:count])
	return count
}

func (n *native) spread(share uint64, friends []uint32) {
	if 2*(n.count+len(friends)) > len(n.slots) {
		size := 1 << max(17, bits.Len(uint(2*(n.count+len(friends)))))
		old := n.drain(nil, n.filled[:n.count], 0)
		n.slots, n.filled, n.count = make([]uint64, size), make([]uint32, size/2), 0
		for _, e := range old {
			n.spread(e>>32, []uint32{uint32(e) - 1})
		}
	}
	slots, filled, count := n.slots, n.filled, n.count
	mask := uint32(len(slots) - 1)
	shift := bits.LeadingZeros32(mask) & 31
	for _, friend := range friends {
		key := friend + 1
		i := key * 0x9E3779B1 >> shift
		found := slots[i]
		for uint64(uint32(found))*uint64(uint32(found)^key) != 0 {
			i = (i + 1) & mask
			found = slots[i]
		}
		slots[i] = found | uint64(key) + share<<32
		filled[count] = i
		count += int((uint64(uint32(found)) - 1) >> 63)
	}
	n.count = count
}

func (n *native) collect(inner, k int) {
	sample := min(n.count, inner+2*k)
	bar := n.cut(n.drain(n.members[:0], n.filled[:sample], 0), inner, uint32(k))
	if n.count-sample > len(n.slots)/32 {
		n.cut(n.sweep(n.members, bar), inner, uint32(k))
	} else {
		n.cut(n.drain(n.members, n.filled[sample:n.count], bar), inner, uint32(k))
	}
	n.count = 0
}

func (n *native) drain(into []uint64, filled []uint32, bar uint64) []uint64 {
	size := len(into)
	into = slices.Grow(into, len(filled))[:size+len(filled)]
	slots := n.slots
	for _, slot := range filled {
		e := slots[slot]
		into[size], slots[slot] = e, 0
		size += int((bar - e>>32) >> 63)
	}
	return into[:size]
}

func (n *native) sweep(into []uint64, bar uint64) []uint64 {
	size, limit := len(into), bar<<32|(1<<32-1)
	into = slices.Grow(into, n.count+1)[:size+n.count+1]
	for rest := n.slots; len(rest) >= 8; rest = rest[8:] {
		if s := (*[8]uint64)(rest); max(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]) > limit {
			for _, e := range s {
				into[size] = e
				size += int((bar - e>>32) >> 63)
			}
		}
	}
	clear(n.slots)
	return into[:size]
}

// cut makes the pool of the members who stay, and returns the score that they beat.
func (n *native) cut(members []uint64, inner int, k uint32) uint64 {
	n.members = members
	others := members[inner:]
	if uint32(len(others)) <= k {
		return 0
	}
	var union, bar uint64
	for _, e := range others {
		union |= e
	}
	for unknown := bits.Len64(union >> 32); unknown > 0; {
		width := min(unknown, 11)
		unknown -= width
		var histogram [1 << 11]uint32
		digits := uint64(1) << width
		for _, e := range others {
			if digit := (e>>32 ^ bar) >> (unknown & 63); digit < digits {
				histogram[digit%(1<<11)]++
			}
		}
		digit := digits - 1
		for ; histogram[digit] <= k; digit-- {
			k -= histogram[digit]
		}
		bar |= digit << unknown
	}
	kept := 0
	for _, e := range others {
		others[kept] = e
		kept += int((bar - e>>32) >> 63)
	}
	n.members = members[:inner+kept]
	return bar
}

func (n *native) sorted() scorer.Pool {
	size := len(n.members)
	n.spare = slices.Grow(n.spare[:0], size)[:size]
	from, to := n.members, n.spare
	for shift := 0; shift < 32; shift += 11 {
		var histogram [1 << 11]uint32
		for _, e := range from {
			histogram[uint32(e)>>shift%(1<<11)]++
		}
		var start uint32
		for digit := range histogram {
			histogram[digit], start = start, start+histogram[digit]
		}
		for _, e := range from {
			next := &histogram[uint32(e)>>shift%(1<<11)]
			to[*next] = e
			*next++
		}
		from, to = to, from
	}
	pool := scorer.Pool{Nodes: make([]uint32, size), Scores: make([]uint32, size)}
	for i, e := range from {
		pool.Nodes[i], pool.Scores[i] = uint32(e)-1, uint32(e>>32)
	}
	return pool
}
