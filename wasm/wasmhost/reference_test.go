package wasmhost

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

// mapGraph is a Graph whose nodes may have any numbers.
type mapGraph map[uint32][]uint32

func (mapGraph) Len() uint32 { return math.MaxUint32 }

func (g mapGraph) Friends(_ context.Context, nodes []uint32) ([]scorer.List, error) {
	lists := make([]scorer.List, len(nodes))
	for i, node := range nodes {
		lists[i].Friends = g[node]
	}
	return lists, nil
}

func (g mapGraph) link(from, to uint32, directed bool) {
	if i, found := slices.BinarySearch(g[from], to); !found && from != to {
		g[from] = slices.Insert(g[from], i, to)
	}
	if !directed {
		g.link(to, from, true)
	}
}

// weightedGraph has weights for some of its lists.
type weightedGraph struct {
	mapGraph
	weights map[uint32][]uint16
}

func (g weightedGraph) Friends(_ context.Context, nodes []uint32) ([]scorer.List, error) {
	lists := make([]scorer.List, len(nodes))
	for i, node := range nodes {
		lists[i] = scorer.List{Friends: g.mapGraph[node], Weights: g.weights[node]}
	}
	return lists, nil
}

// shares divides a score among a member's friends.
func (g weightedGraph) shares(member uint32, score uint64, alpha uint32) map[uint32]uint64 {
	weights := g.weights[member]
	if weights == nil {
		weights = slices.Repeat([]uint16{1}, len(g.mapGraph[member]))
	}
	parts := uint64(alpha)
	for _, weight := range weights {
		parts += uint64(weight)
	}
	shares := map[uint32]uint64{}
	for i, friend := range g.mapGraph[member] {
		shares[friend] = score * uint64(weights[i]) / parts
	}
	return shares
}

func referencePool(g mapGraph, viewer uint32, p scorer.Params) map[uint32]uint64 {
	return weightedGraph{mapGraph: g}.referencePool(viewer, p)
}

// referencePool is the algorithm of docs/reference/scorer.md, written for reading. Its sums cannot overflow.
func (g weightedGraph) referencePool(viewer uint32, p scorer.Params) map[uint32]uint64 {
	pool := g.referenceRound(map[uint32]uint64{viewer: 100 << 22}, viewer, p)
	if uint32(len(g.mapGraph[viewer])) > p.MaxFanout {
		return pool
	}
	isOther := func(node uint32) bool {
		_, isFriend := slices.BinarySearch(g.mapGraph[viewer], node)
		return node != viewer && !isFriend
	}
	for _, k := range p.Keep {
		pool = g.referenceRound(pool, viewer, p)
		var others []uint64
		for node, score := range pool {
			if isOther(node) {
				others = append(others, score)
			}
		}
		if uint32(len(others)) > k {
			slices.Sort(others)
			slices.Reverse(others)
			maps.DeleteFunc(pool, func(node uint32, score uint64) bool { return isOther(node) && score <= others[k] })
		}
	}
	return pool
}

func (g weightedGraph) referenceRound(pool map[uint32]uint64, viewer uint32, p scorer.Params) map[uint32]uint64 {
	next := maps.Clone(pool)
	for member, score := range pool {
		if member != viewer && uint32(len(g.mapGraph[member])) > p.MaxFanout {
			continue
		}
		for friend, share := range g.shares(member, score, p.Alpha) {
			if share > 0 {
				next[friend] += share
			}
		}
	}
	return next
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomGraph returns a graph and its nodes. Sparse ones have friendless people and many ties; the
// first few nodes are hubs; the numbers are dense, at the top of the range, or scattered.
func randomGraph(r *rand.Rand) (mapGraph, []uint32) {
	nodes := make([]uint32, pick(r, 1, 3, 10, 60, 500))
	stride := pick[uint32](r, 1, 1<<11, 1<<22, 7_654_321)
	descending := r.IntN(2) == 0
	for i := range nodes {
		nodes[i] = uint32(i) * stride
		if descending {
			nodes[i] = 1<<32 - 2 - nodes[i]
		}
	}
	g, directed := mapGraph{}, r.IntN(2) == 0
	for range len(nodes) * pick(r, 1, 2, 8) {
		g.link(pick(r, nodes...), pick(r, nodes...), directed)
	}
	for _, hub := range nodes[:min(r.IntN(4), len(nodes))] {
		for range len(nodes) / 2 {
			g.link(hub, pick(r, nodes...), directed)
			g.link(pick(r, nodes...), hub, directed)
		}
	}
	return g, nodes
}

// weighAtRandom leaves some lists without weights, and gives the others light ones, any, or extremes.
func weighAtRandom(r *rand.Rand, g mapGraph) weightedGraph {
	weights := map[uint32][]uint16{}
	for _, node := range slices.Sorted(maps.Keys(g)) {
		kind := r.IntN(4)
		if kind == 3 {
			continue
		}
		for range g[node] {
			choices := [...]int{1 + r.IntN(9), 1 + r.IntN(math.MaxUint16), pick(r, 1, math.MaxUint16)}
			weights[node] = append(weights[node], uint16(choices[kind]))
		}
	}
	return weightedGraph{g, weights}
}

func randomParams(r *rand.Rand) scorer.Params {
	p := scorer.Params{
		Alpha:     pick[uint32](r, 0, 0, 1, 1, 1, 7, 1000, 20_000, 100<<22-1, 1<<31-1<<17, 1<<32-1),
		MaxFanout: pick[uint32](r, 0, 3, 8, 20, 20, 2000, 2000, 1<<32-1),
	}
	for range pick(r, 0, 1, 2, 2, 2) {
		p.Keep = append(p.Keep, pick[uint32](r, 0, 1, 2, 5, 20, 100, 3000, 1<<32-1))
	}
	return p
}
