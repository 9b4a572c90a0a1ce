package wasmhost

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

func TestWeightsByHand(t *testing.T) {
	g := weightedGraph{mapGraph{0: {1, 2}, 1: {0, 3, 4}}, map[uint32][]uint16{0: {3, 1}, 1: {3, 2, 1}}}
	// The viewer has 5 parts of 83,886,080 to give, twice. Person 1 has 7 parts of 35,951,177 1/7.
	want := map[uint32]uint64{0: 419_430_400 + 107_853_531, 1: 503_316_480, 2: 167_772_160, 3: 71_902_354, 4: 35_951_177}
	checkPool(t, newScorer(t), g, 0, scorer.Params{Alpha: 1, MaxFanout: 3, Keep: []uint32{9}}, want)
}

// A list's sum of weights passes 2³¹ and 2³² here, and with alpha it lands on either side of each.
func TestLargeSumsOfWeights(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 0)), newScorer(t)
	for _, friends := range []uint32{1, 7, 32_771, 65_541, 100_000} {
		weights, sum := make([]uint16, friends), uint64(0)
		for i := range weights {
			weights[i] = math.MaxUint16 - uint16(r.IntN(9))
			sum += uint64(weights[i])
		}
		g := weightedGraph{mapGraph{0: sequence(1, friends)}, map[uint32][]uint16{0: weights}}
		for _, parts := range []uint64{sum, 1<<31 - 1, 1 << 31, 3 << 30, 1<<32 - 1, 1 << 32, sum + math.MaxUint32} {
			if parts >= sum {
				p := scorer.Params{Alpha: uint32(parts - sum)}
				checkPool(t, s, g, 0, p, g.referencePool(0, p))
			}
		}
	}
}

func TestEveryWeightGetsItsExactShare(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 0)), newScorer(t)
	const each = 255
	for first := 1; first <= math.MaxUint16; first += each {
		weights := make([]uint16, each)
		for i := range weights {
			weights[i] = uint16(first + i)
		}
		g := weightedGraph{mapGraph{0: sequence(1, each)}, map[uint32][]uint16{0: weights}}
		for bits := range 33 {
			p := scorer.Params{Alpha: r.Uint32() >> bits}
			checkPool(t, s, g, 0, p, g.referencePool(0, p))
		}
	}
}

func TestFriendTooLightForAShareStaysOnceReached(t *testing.T) {
	const viewer, heavy, reached, unreached, stranger = 0, 1, 2, 3, 4
	g := weightedGraph{
		mapGraph{viewer: {heavy, reached, unreached}, heavy: {reached, stranger}, reached: {5}, unreached: {6}},
		map[uint32][]uint16{viewer: {math.MaxUint16, 1, 1}, heavy: {30_000, math.MaxUint16}},
	}
	s := newScorer(t)
	for _, c := range []struct{ keep, members []uint32 }{
		{nil, []uint32{viewer, heavy}},
		{[]uint32{0}, []uint32{viewer, heavy, reached}},
		{[]uint32{0, 0}, []uint32{viewer, heavy, reached}},
		{[]uint32{1, 1}, []uint32{viewer, heavy, reached, stranger}}, // the friend takes nobody's place
	} {
		p := scorer.Params{Alpha: 100 << 22, MaxFanout: 3, Keep: c.keep}
		checkPool(t, s, g, viewer, p, g.referencePool(viewer, p))
		if got, err := s.Pool(t.Context(), g, viewer, p); err != nil || !slices.Equal(got.Nodes, c.members) {
			t.Errorf("keep %v: got %v, %v; want the members %v", c.keep, got, err, c.members)
		}
	}
}

func TestPluginOfABI1IsGivenNoWeights(t *testing.T) {
	module, err := os.ReadFile("../../testdata/frozen/scorer-1/builtin.wasm")
	if err != nil {
		t.Fatal(err)
	}
	s := newPlugin(t, module)
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		g, nodes := randomGraph(r)
		viewer := pick(r, nodes...)
		checkPool(t, s, weighAtRandom(r, g), viewer, defaults, referencePool(g, viewer, defaults))
	}
}
