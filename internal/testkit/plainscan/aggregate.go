package plainscan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// facets counts the values of the fields that a request names.
func (s *Scanner) facets(r Request, a *answer) map[string][]search.FacetCount {
	facets := map[string][]search.FacetCount{}
	for _, field := range r.Facets {
		counts := map[any]int{}
		for _, m := range a.matches {
			values := s.values(m.document, field, a.viewer)
			for i, value := range values {
				if !slices.Contains(values[:i], value) {
					counts[value]++
				}
			}
		}
		var facet []search.FacetCount
		for value, count := range counts {
			if strings.Contains(fold.String(fmt.Sprint(value)), fold.String(r.FacetQuery)) {
				facet = append(facet, search.FacetCount{Value: value, Count: count})
			}
		}
		slices.SortFunc(facet, func(x, y search.FacetCount) int { return cmp.Or(y.Count-x.Count, compare(x.Value, y.Value)) })
		facets[field] = facet[:min(*cmp.Or(r.FacetLimit, new(defaultFacetLimit)), len(facet))]
	}
	return facets
}

// stats finds the least and the greatest value of the fields that a request names.
func (s *Scanner) stats(r Request, a *answer) map[string]search.Stats {
	if len(r.Stats) == 0 {
		return nil
	}
	stats := map[string]search.Stats{}
	for _, field := range r.Stats {
		var values []any
		for _, m := range a.matches {
			values = append(values, s.values(m.document, field, a.viewer)...)
		}
		if len(values) > 0 {
			stats[field] = search.Stats{Min: slices.MinFunc(values, compare), Max: slices.MaxFunc(values, compare)}
		}
	}
	return stats
}
