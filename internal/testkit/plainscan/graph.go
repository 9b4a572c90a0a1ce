package plainscan

import (
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// poolUnit is the pool score of a closeness of 1.
const poolUnit = 1 << 22

// maxWeight is the most that an edge's weight counts for.
const maxWeight = 65_535

// graph holds each person's friends, with the weights of those friendships.
type graph map[string]map[string]int64

func (g graph) has(from, to string) bool { return g[from][to] > 0 }

func (g graph) isWeighted() bool {
	for _, friends := range g {
		for _, weight := range friends {
			if weight > 1 {
				return true
			}
		}
	}
	return false
}

// link keeps the heaviest of repeated edges.
func (g graph) link(from, to string, weight int64) {
	if from == to {
		return
	}
	if g[from] == nil {
		g[from] = map[string]int64{}
	}
	g[from][to] = max(g[from][to], min(weight, maxWeight), 1)
}

func newGraph(edges []Edge, directed bool) graph {
	g := graph{}
	for _, edge := range edges {
		g.link(edge.From, edge.To, edge.Weight)
		if !directed {
			g.link(edge.To, edge.From, edge.Weight)
		}
	}
	return g
}

// pool spreads a score from the viewer through the graph, as docs/reference/ranking.md describes.
func (g graph) pool(viewer string, p schema.Graph) map[string]int64 {
	pool := g.round(map[string]int64{viewer: 100 * poolUnit}, viewer, p)
	if len(g[viewer]) > int(p.MaxFanout) {
		return pool
	}
	for _, keep := range p.Keep {
		pool = g.round(pool, viewer, p)
		g.cut(pool, viewer, int(keep))
	}
	return pool
}

// round has each member of the pool pass a share of their score to each friend.
func (g graph) round(pool map[string]int64, viewer string, p schema.Graph) map[string]int64 {
	next := maps.Clone(pool)
	for member, score := range pool {
		if member != viewer && len(g[member]) > int(p.MaxFanout) {
			continue
		}
		sum := int64(0)
		for _, weight := range g[member] {
			sum += weight
		}
		for friend, weight := range g[member] {
			if share := score * weight / (sum + int64(p.Alpha)); share > 0 {
				next[friend] += share
			}
		}
	}
	return next
}

// cut leaves the viewer, their friends, and at most keep others. Those who tie at the cut all go.
func (g graph) cut(pool map[string]int64, viewer string, keep int) {
	isOther := func(member string) bool { return member != viewer && !g.has(viewer, member) }
	var others []int64
	for member, score := range pool {
		if isOther(member) {
			others = append(others, score)
		}
	}
	if len(others) > keep {
		slices.Sort(others)
		slices.Reverse(others)
		maps.DeleteFunc(pool, func(member string, score int64) bool { return isOther(member) && score <= others[keep] })
	}
}

// Friends returns each id's friends, with the weights that count.
func Friends(edges []Edge, directed bool) map[string]map[string]int64 {
	return newGraph(edges, directed)
}

// Pool returns what the built-in scorer should give each id.
func Pool(edges []Edge, viewer string, p schema.Graph) map[string]int64 {
	return newGraph(edges, p.Directed).pool(viewer, p)
}
