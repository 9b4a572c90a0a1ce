package plainscan

import (
	"cmp"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Answer returns the total, hits and facets of a request without a cursor, and no
// highlights. It picks one order for hits whose scores differ only by rounding, where Check allows any.
func (s *Scanner) Answer(r Request) (*search.Result, error) {
	a, err := s.scan(r)
	if err != nil {
		return nil, err
	}
	result := &search.Result{Index: s.schema.Name, Total: len(a.matches), Facets: s.facets(r, a)}
	for _, m := range a.page(r) {
		hit := search.Hit{ID: m.ID, Score: m.score, Doc: s.project(m.Document, r.Fields), Graph: s.connection(a.viewer, m.ID)}
		if r.Explain {
			hit.Explain = &m.parts
		}
		result.Hits = append(result.Hits, hit)
	}
	return result, nil
}

func (a *answer) page(r Request) []*match {
	rest := a.matches[min(r.Offset, len(a.matches)):]
	return rest[:min(*cmp.Or(r.Limit, new(defaultLimit)), len(rest))]
}

// Pool returns what the built-in scorer should give each id.
func Pool(edges [][2]string, viewer string, p schema.Graph) map[string]int64 {
	return newGraph(edges, p.Directed).pool(viewer, p)
}
