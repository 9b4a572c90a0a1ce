//go:build wasip1

// Mutual is a plug-in scorer that ranks people by the friends they share with the viewer, and
// counts a mutual friend for more the fewer friends they have, and the heavier their tie to the
// person. Build it with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -ldflags=-s -o mutual.wasm ./wasm/examples/mutual
//
// docs/reference/scorer.md describes the functions that it exports.
package main

import (
	"maps"
	"slices"
)

const (
	point    = 1 << 22 // a closeness of 1, which is what being a friend is worth
	maxScore = 100 * point
	weighted = 1 << 31 // in a list's first word: weights follow the friends
)

// search is the state of one run.
type search struct {
	viewer, alpha, maxFanout uint32
	// spreads says whether to look beyond friends, and keep how many of those people may stay.
	spreads bool
	keep    uint32

	round   int
	friends []uint32
	scores  map[uint32]uint32
}

var (
	run search
	// shared is what the host reads or writes next. Being global keeps it from the garbage collector.
	shared []uint32
)

func share(parts ...[]uint32) *uint32 {
	shared = slices.Concat(parts...)
	return &shared[0]
}

func request(longest uint32, nodes ...uint32) *uint32 {
	return share([]uint32{uint32(len(nodes)), longest}, nodes)
}

//go:wasmexport tsute_abi
func abi() uint32 { return 2 }

//go:wasmexport tsute_start
func start(viewer, alpha, maxFanout, cuts, keep, _ uint32) *uint32 {
	run = search{viewer: viewer, alpha: alpha, maxFanout: maxFanout, spreads: cuts > 0, keep: keep}
	run.scores = map[uint32]uint32{viewer: maxScore}
	return request(^uint32(0), viewer)
}

//go:wasmexport tsute_buffer
func buffer(words uint32) *uint32 {
	shared = slices.Grow(shared[:0], int(words))[:words]
	return &shared[0]
}

//go:wasmexport tsute_feed
func feed(lists uint32) {
	batch := shared
	for range lists {
		if run.round > 0 && batch[0]&^weighted > run.maxFanout {
			batch = batch[1:] // the host left the friends out
			continue
		}
		var friends, weights []uint32
		friends, weights, batch = readList(batch)
		if run.round == 0 {
			run.befriend(friends)
		} else {
			run.spread(friends, weights)
		}
	}
}

// readList takes the first list from a batch.
func readList(batch []uint32) (friends, weights, rest []uint32) {
	length := batch[0] &^ weighted
	friends, rest = batch[1:1+length], batch[1+length:]
	if batch[0]&weighted == 0 {
		return friends, slices.Repeat([]uint32{1}, len(friends)), rest
	}
	words := (length + 1) / 2
	for _, pair := range rest[:words] {
		weights = append(weights, pair&0xffff, pair>>16)
	}
	return friends, weights[:length], rest[words:]
}

//go:wasmexport tsute_step
func step() *uint32 {
	run.round++
	if run.round == 1 && run.spreads && uint32(len(run.friends)) <= run.maxFanout {
		return request(run.maxFanout, run.friends...)
	}
	run.cut()
	return request(0)
}

//go:wasmexport tsute_pool
func pool() *uint32 {
	nodes := slices.Sorted(maps.Keys(run.scores))
	scores := make([]uint32, len(nodes))
	for i, node := range nodes {
		scores[i] = run.scores[node]
	}
	return share([]uint32{uint32(len(nodes))}, nodes, scores)
}

// befriend gives each of the viewer's friends a point.
func (s *search) befriend(friends []uint32) {
	s.friends = slices.Clone(friends)
	for _, friend := range friends {
		s.award(friend, point)
	}
}

// spread shares one point among a friend's friends, by weight.
func (s *search) spread(friends, weights []uint32) {
	parts := uint64(s.alpha)
	for _, weight := range weights {
		parts += uint64(weight)
	}
	for i, friend := range friends {
		s.award(friend, uint32(point*uint64(weights[i])/parts))
	}
}

func (s *search) award(node, points uint32) {
	s.scores[node] = min(s.scores[node]+points, maxScore)
}

// cut leaves the viewer, their friends and the best of the others. Those who tie for the last
// place all go, so that node numbers never decide.
func (s *search) cut() {
	var others []uint32
	for node, score := range s.scores {
		if s.isOther(node) {
			others = append(others, score)
		}
	}
	if uint32(len(others)) <= s.keep {
		return
	}
	slices.Sort(others)
	bar := others[len(others)-1-int(s.keep)]
	maps.DeleteFunc(s.scores, func(node, score uint32) bool { return score <= bar && s.isOther(node) })
}

func (s *search) isOther(node uint32) bool {
	_, isFriend := slices.BinarySearch(s.friends, node)
	return !isFriend && node != s.viewer
}

// main is never called: the module is a library.
func main() {}
