package plainscan

import (
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// edges makes up friendships among so many people.
func (g Generator) edges(people int, weighted bool) (edges []Edge) {
	for range min(people*pick(g, 1, 3, 6), 50_000) {
		from := g.IntN(people)
		to := pick(g, (from+g.IntN(9))%people, (from+g.IntN(9))%people, g.IntN(people), g.IntN(1+g.IntN(people)/20))
		edge := Edge{From: personID(from), To: personID(to)}
		if weighted {
			edge.Weight = g.weight()
		}
		edges = append(edges, edge)
	}
	return edges
}

// weight is mostly light, and at times so heavy that the friends beside it get nothing.
func (g Generator) weight() int64 {
	if g.oneIn(6) {
		return pick(g, 255, 256, g.Int64N(maxWeight), maxWeight, maxWeight+1, maxWeight+3, 1<<32+2)
	}
	return pick[int64](g, 0, 0, 1, 1, 2, 3, 20)
}

func (g Generator) viewer(c *Corpus) string {
	return pick(g, g.edge(c)[0], g.edge(c)[1], g.document(c).ID, personID(g.IntN(10)), "nobody")
}

// askTheGraph has some requests filter, sort or count by the graph.
func (g Generator) askTheGraph(c *Corpus, r *Request) {
	if g.oneIn(4) {
		r.ViaFields = g.few(fieldNames(c, func(schema.Field) bool { return true }))
	}
	if !g.oneIn(4) {
		return
	}
	// Few of a viewer's second degree would match a query, and without a viewer there is none.
	if g.oneIn(2) {
		r.Query = nil
	}
	if !g.oneIn(8) {
		r.Viewer = g.edge(c)[g.IntN(2)]
	}
	if g.oneIn(2) {
		r.Filter = g.tree(g.IntN(3), func() Filter { return pick(g, g.graphComparison(), g.graphComparison(), g.comparison(c)) })
	}
	if g.oneIn(2) {
		g.addSortKeys(r, hopsField, mutualField, closenessField)
	}
	if g.oneIn(2) {
		r.Facets = append(r.Facets, g.few([]string{hopsField, mutualField})...)
	}
}

func (g Generator) graphComparison() Filter {
	name := pick(g, hopsField, mutualField)
	value := func() any { return pick[int64](g, -1, 0, 0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 5, 1<<32+1) }
	return pick(g, Where(hopsField, "=", int64(2)), g.compared(name, value), g.compared(name, value), g.compared(name, value))
}

// addSortKeys mixes some of the named keys into a request's sort.
func (g Generator) addSortKeys(r *Request, names ...string) {
	for _, name := range g.few(names) {
		r.Sort = slices.Insert(r.Sort, pick(g, 0, g.IntN(len(r.Sort)+1)), SortKey{name, g.oneIn(2)})
	}
}

// PathRequest makes up a request for a path, whose end is as likely to be at one distance as at another.
func (g Generator) PathRequest(c *Corpus, s *Scanner) search.PathRequest {
	r := search.PathRequest{Viewer: pick(g, g.edge(c)[0], g.viewer(c)), To: pick(g, g.viewer(c), g.document(c).ID)}
	hops, wanted := s.friends.walk(r.Viewer, func(string) bool { return true }), pick(g, 0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, -1)
	maps.DeleteFunc(hops, func(_ string, n int) bool { return n != wanted })
	if len(hops) > 0 {
		r.To = pick(g, slices.Sorted(maps.Keys(hops))...)
	}
	if g.oneIn(2) {
		r.Fields = g.few(fieldNames(c, func(schema.Field) bool { return true }))[1:]
	}
	return r
}
