package searcher

import (
	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/shardfmt"
)

// codedColumn is a field as facets and stats read it: each document's codes, and the
// values that they stand for.
type codedColumn struct {
	values dictionary
	// Either codes or graph is set.
	codes shardfmt.Codes
	graph *graphColumn
}

func (s *scan) codedColumn(r *shardfmt.Reader, field int) codedColumn {
	if query.OfSecondDegree(field) {
		graph := s.graphColumn(field)
		return codedColumn{values: graph.values(), graph: graph}
	}
	column := s.column(field)
	return codedColumn{values: &column.Values, codes: column.Codes(r)}
}

// aggregate adds a window's matches to each facet and each stat. It lists them only if it has to.
func (s *scan) aggregate(window int, matches *docset.Set) {
	var docs []uint16
	listed := func() []uint16 {
		if docs == nil {
			docs = matches.List(&s.workspace.list)
		}
		return docs
	}
	for i := range s.facets {
		if f := &s.facets[i]; f.graph != nil {
			f.graph.count(f.byCode, window, matches)
		} else {
			f.count(window, listed())
		}
	}
	for i := range s.stats {
		switch st := &s.stats[i]; {
		case st.isSettled():
		case st.graph != nil:
			st.addGraphCodes(window, matches)
		default:
			st.addStoredCodes(window, listed())
		}
	}
}
