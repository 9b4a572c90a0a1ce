package wasmhost

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/testkit/wasmtest"
)

// mutualPool is what examples/mutual should compute, worked out person by person.
func mutualPool(weighted weightedGraph, everyone []uint32, viewer uint32, p scorer.Params) map[uint32]uint64 {
	g := weighted.mapGraph
	shares := map[uint32]map[uint32]uint64{}
	for _, friend := range g[viewer] {
		shares[friend] = weighted.shares(friend, 1<<22, p.Alpha)
	}
	spreads := len(p.Keep) > 0 && uint32(len(g[viewer])) <= p.MaxFanout
	pool, others := map[uint32]uint64{}, map[uint32]uint64{}
	for _, person := range everyone {
		score, reached := uint64(0), false
		for _, friend := range g[viewer] {
			if spreads && uint32(len(g[friend])) <= p.MaxFanout && slices.Contains(g[friend], person) {
				score, reached = score+shares[friend][person], true
			}
		}
		if slices.Contains(g[viewer], person) {
			pool[person] = min(1<<22+score, 100<<22)
		} else if reached && person != viewer {
			others[person] = min(score, 100<<22)
		}
	}
	scores := slices.Sorted(maps.Values(others))
	for person, score := range others {
		if worse := slices.Index(scores, score); uint32(len(scores)-worse) <= p.Keep[0] {
			pool[person] = score
		}
	}
	pool[viewer] = 100 << 22
	return pool
}

func TestExampleEqualsAPlainComputation(t *testing.T) {
	s := newPlugin(t, wasmtest.Example(t))
	allow(s, time.Minute)
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		unweighted, nodes := randomGraph(r)
		g := weighAtRandom(r, unweighted)
		for range 5 {
			viewer, p := pick(r, nodes...), randomParams(r)
			checkPool(t, s, g, viewer, p, mutualPool(g, nodes, viewer, p))
		}
	}
}
