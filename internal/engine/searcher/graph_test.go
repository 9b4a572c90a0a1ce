package searcher

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// addSecondDegree gives mutual friends to some strangers, and to some of the viewer's friends.
func (tr *trial) addSecondDegree(dice *rand.Rand) {
	others := sample().randomPool(dice, 1+dice.IntN(20_000), 1)
	maps.Copy(others.Newcomers, tr.Viewer.Pool.Newcomers)
	friends := tr.Viewer.Pool.Friends
	tr.mutual = map[uint32]uint32{}
	for _, node := range slices.Concat(others.Nodes, friends[:len(friends)/2], friends[len(friends)*3/4:]) {
		tr.mutual[node] = 1 + dice.Uint32N(1<<dice.IntN(9))
	}
	mutuals := &Mutuals{Nodes: slices.Sorted(maps.Keys(tr.mutual)), Newcomers: others.Newcomers}
	for _, node := range mutuals.Nodes {
		mutuals.Counts = append(mutuals.Counts, tr.mutual[node])
	}
	tr.Viewer.SecondDegree = &SecondDegree{Key: others.Key, Mutuals: mutuals}
}

// hops is 0 for someone who is further than two away.
func (tr *trial) hops(p *person) int {
	switch {
	case tr.isFriend(p):
		return 1
	case tr.mutual[p.node] > 0:
		return 2
	}
	return 0
}

func (tr *trial) addGraphFilter(dice *rand.Rand) {
	n := dice.Uint32N(6)
	filters := []struct {
		text  string
		holds func(*person) bool
	}{
		{"_hops = 2", func(p *person) bool { return tr.hops(p) == 2 }},
		{"_hops < 2", func(p *person) bool { return tr.hops(p) == 1 }},
		{"_hops != 2", func(p *person) bool { return tr.hops(p) != 2 }},
		{"_hops -5 TO 9", func(p *person) bool { return tr.hops(p) != 0 }},
		{fmt.Sprint("_mutual > ", n), func(p *person) bool { return tr.mutual[p.node] > n }},
		{fmt.Sprint("_mutual <= ", n), func(p *person) bool { return tr.mutual[p.node] <= n }},
		{"_mutual IN [0, 3, 999999] AND _hops EXISTS", func(p *person) bool { return tr.hops(p) != 0 && (tr.mutual[p.node] == 0 || tr.mutual[p.node] == 3) }},
	}
	chosen := filters[dice.IntN(len(filters))]
	tr.Search.Filter, tr.filter = chosen.text, chosen.holds
}

func (tr *trial) addGraphSort(dice *rand.Rand) {
	closeness := func(p *person) int {
		if i, member := slices.BinarySearch(tr.Viewer.Pool.Nodes, p.node); member {
			return 1 + int(tr.Viewer.Pool.Scores[i])
		}
		return 1
	}
	mutual := func(p *person) int { return 1 + int(tr.mutual[p.node]) }
	i := dice.IntN(3)
	tr.sortValue = []func(*person) int{tr.hops, mutual, closeness}[i]
	tr.descending = dice.IntN(2) == 0
	tr.Search.Sort = []string{[]string{"_hops", "_mutual", "_closeness"}[i] + map[bool]string{true: ":desc", false: ":asc"}[tr.descending]}
}

func (tr *trial) addGraphFacets(dice *rand.Rand) {
	tr.Search.Facets = []string{"_hops", "age", "_mutual"}
	tr.Page.FacetLimit = 1 + dice.IntN(300)
}

func TestCountNodesAgreesWithAMap(t *testing.T) {
	for seed := range uint64(20) {
		dice := rand.New(rand.NewPCG(seed, 0))
		// These crowd around the ends of windows, up to the last node that there can be.
		draw := func() uint32 {
			return []uint32{40, 1 << 16, 5 << 16, math.MaxUint32 - 41}[dice.IntN(4)] + dice.Uint32N(81) - 40
		}
		except, want := draw(), map[uint32]uint32{}
		lists := make([][]uint32, dice.IntN(30))
		for i := range lists {
			for range dice.IntN(100) {
				lists[i] = append(lists[i], draw())
			}
			slices.Sort(lists[i])
			lists[i] = slices.Compact(lists[i])
			for _, node := range lists[i] {
				want[node]++
			}
		}
		delete(want, except)
		counted, got := countNodes(lists, except), map[uint32]uint32{}
		for i, node := range counted.Nodes {
			got[node] = counted.Counts[i]
		}
		if !maps.Equal(got, want) || !slices.Equal(counted.Nodes, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("seed %d: got %+v, want %v", seed, counted, want)
		}
	}
}
