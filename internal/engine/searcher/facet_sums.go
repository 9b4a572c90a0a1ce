package searcher

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

var errTooManyValues = search.Errorf(search.LimitExceeded,
	"a facet has more than the limit of %d distinct values among the matches; narrow the search or drop the facet", search.MaxFacetValues)

// facetSums adds up the facets of replies as they arrive, so that a value is
// held once however many parts have it, and too many are refused early.
type facetSums struct {
	mu      sync.Mutex
	byFacet []map[schema.Value]int
}

func newFacetSums(q *query.Query) *facetSums {
	return &facetSums{byFacet: make([]map[schema.Value]int, len(q.Facets))}
}

// take adds a reply's facets, and returns the rest of it.
func (s *facetSums) take(reply *Reply) (*Reply, error) {
	if len(s.byFacet) == 0 {
		return reply, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, counts := range reply.Facets {
		if s.byFacet[i] == nil {
			s.byFacet[i] = make(map[schema.Value]int, len(counts))
		}
		for _, c := range counts {
			s.byFacet[i][c.Value] += c.Count
		}
		if len(s.byFacet[i]) > search.MaxFacetValues {
			return nil, errTooManyValues
		}
	}
	rest := *reply
	rest.Facets = nil
	return &rest, nil
}

// commonest orders even AllValues, since an answer that is sent in pages must
// come out the same each time.
func (s *facetSums) commonest(limit int) [][]Count {
	facets := make([][]Count, len(s.byFacet))
	for i, sums := range s.byFacet {
		counts := slices.Grow([]Count(nil), len(sums))
		for value, n := range sums {
			counts = append(counts, Count{value, n})
		}
		slices.SortFunc(counts, func(a, b Count) int {
			if a.Count != b.Count {
				return b.Count - a.Count
			}
			return cmp.Compare(a.Value, b.Value)
		})
		if facets[i] = counts; limit != AllValues {
			facets[i] = counts[:min(limit, len(counts))]
		}
	}
	return facets
}
