package plainscan

import (
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Answer returns the total, hits and facets of a request without a cursor, and no
// highlights. Unlike Check, it fixes the order of hits that only rounding parts.
func (s *Scanner) Answer(r search.Request) (*search.Result, error) {
	a, err := s.scan(r)
	if err != nil {
		return nil, err
	}
	result := &search.Result{Index: s.schema.Name, Total: len(a.matches), Facets: map[string][]search.FacetCount{}}
	for _, m := range a.page(r) {
		hit := search.Hit{ID: m.ID, Score: m.score, Doc: s.project(m.Document, r.Fields), Graph: s.connection(a.viewer, m.ID)}
		if r.Explain {
			hit.Explain = &m.parts
		}
		result.Hits = append(result.Hits, hit)
	}
	for _, field := range a.query.Facets {
		result.Facets[s.schema.Fields[field].Name] = a.facet(field, valueOr(r.FacetLimit, defaultFacetLimit))
	}
	return result, nil
}

func (a *answer) page(r search.Request) []*match {
	rest := a.matches[min(r.Offset, len(a.matches)):]
	return rest[:min(valueOr(r.Limit, defaultLimit), len(rest))]
}

// Pool returns what the built-in scorer should give each id.
func Pool(edges [][2]string, viewer string, p schema.Graph) map[string]int64 {
	return newGraph(edges, p.Directed).pool(viewer, p)
}
