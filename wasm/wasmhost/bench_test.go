package wasmhost

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

// denseGraph holds the lists of nodes 0 to n−1, and counts what is read.
type denseGraph struct {
	friends      [][]uint32
	lists, edges int
}

func (g *denseGraph) Len() uint32 { return uint32(len(g.friends)) }

func (g *denseGraph) Friends(_ context.Context, nodes []uint32) ([]scorer.List, error) {
	lists := make([]scorer.List, len(nodes))
	for i, node := range nodes {
		lists[i].Friends = g.friends[node]
		g.edges += len(g.friends[node])
	}
	g.lists += len(nodes)
	return lists, nil
}

// clusteredGraph gives people a log-normal sociability and lays them in a row. Most friendships
// join people who are near in the row, and the rest join anyone. Node numbers say nothing of either.
func clusteredGraph(r *rand.Rand, people, friendships int) *denseGraph {
	const sociabilitySpread, nearShare, nearPeople = 1.45, 0.7, 150
	perPerson := 2 * float64(friendships) / float64(people)
	var ends []uint32 // each person, repeated by their sociability
	for _, node := range r.Perm(people) {
		weight := math.Exp(sociabilitySpread*r.NormFloat64() - sociabilitySpread*sociabilitySpread/2)
		for range int(perPerson*weight) + 1 {
			ends = append(ends, uint32(node))
		}
	}
	g := &denseGraph{friends: make([][]uint32, people)}
	for made := 0; made < friendships; {
		i, j := r.IntN(len(ends)), r.IntN(len(ends))
		if r.Float64() < nearShare {
			j = (len(ends) + i + int(r.NormFloat64()*nearPeople*perPerson)) % len(ends)
		}
		if a, b := ends[i], ends[j]; a != b && !slices.Contains(g.friends[a], b) {
			g.friends[a], g.friends[b] = append(g.friends[a], b), append(g.friends[b], a)
			made++
		}
	}
	packed := make([]uint32, 0, 2*friendships) // end to end, as in a mapped file
	for node, list := range g.friends {
		slices.Sort(list)
		packed = append(packed, list...)
		g.friends[node] = packed[len(packed)-len(list):]
	}
	return g
}

// BenchmarkPool times the module and native Go on the same viewers, in alternating turns so that
// a busy machine slows both alike. A turn has enough viewers that neither warms the other's lists.
func BenchmarkPool(b *testing.B) {
	const people, friendships, viewersPerTurn = 1_000_000, 13_000_000, 100
	r := rand.New(rand.NewPCG(1, 0))
	g := clusteredGraph(r, people, friendships)
	scorers := [2]interface {
		Pool(context.Context, scorer.Graph, uint32, scorer.Params) (scorer.Pool, error)
	}{newScorer(b), &native{}}

	var spent [2]time.Duration
	var pools [2][viewersPerTurn]scorer.Pool
	for turn := 0; b.Loop(); turn++ {
		var viewers [viewersPerTurn]uint32
		for i := range viewers {
			viewers[i] = r.Uint32N(people)
		}
		for _, side := range [2]int{turn % 2, 1 - turn%2} {
			start := time.Now()
			for i, viewer := range viewers {
				var err error
				if pools[side][i], err = scorers[side].Pool(b.Context(), g, viewer, defaults); err != nil {
					b.Fatal(err)
				}
			}
			spent[side] += time.Since(start)
		}
		for i, pool := range pools[0] {
			if !slices.Equal(pool.Nodes, pools[1][i].Nodes) || !slices.Equal(pool.Scores, pools[1][i].Scores) {
				b.Fatalf("the scorers disagree on viewer %d", viewers[i])
			}
		}
	}
	viewers := float64(b.N * viewersPerTurn)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(g.lists)/2/viewers, "lists/viewer")
	b.ReportMetric(float64(g.edges)/2/viewers, "edges/viewer")
	b.ReportMetric(spent[0].Seconds()*1000/viewers, "wasm-ms/viewer")
	b.ReportMetric(spent[1].Seconds()*1000/viewers, "native-ms/viewer")
	b.ReportMetric(float64(spent[0])/float64(spent[1]), "wasm/native")
}
