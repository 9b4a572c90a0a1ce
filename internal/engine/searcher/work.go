package searcher

import (
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// A unit of work takes about a quarter of a nanosecond.
const (
	// maxWork is the most that a filter may take, unless it is within shortFilter.
	maxWork = 500_000_000
	// These are the work of one pass over a column, per document. A single range is
	// tested on many documents at once. A list of values, or a field with many values,
	// is tested a document at a time.
	fastPass, slowPass = 4, 16
	// A filter of up to shortFilter slow passes is allowed on an index of any size.
	shortFilter = 64
	// In every segment, a pass has to be set up and each value has to be looked up.
	workPerPass, workPerValue = 1024, 32
)

// CheckWork refuses a filter that would take too long on so many documents, which
// lie in so many segments.
func CheckWork(s *schema.Schema, f query.Filter, documents, segments int) error {
	w := filterWork{schema: s}
	w.add(f)
	if w.total(documents, segments) <= allowedWork(documents, segments) {
		return nil
	}
	// The size of the index is not every caller's to know, so the message leaves it out.
	return search.Errorf(search.LimitExceeded, "the filter's %d comparisons are over the limit on the work of one search in an index of this size; use fewer, or list a field's values with IN", w.passes)
}

// ShareOfWork returns the work of a query as a part of the most that one search may do on
// the same documents: the longest filter, with every term, every facet and all stats. A
// term, a facet, the stats of a field and the ranking each count as a slow pass.
func ShareOfWork(s *schema.Schema, q *query.Query, documents, segments int) float64 {
	w := filterWork{schema: s}
	w.add(q.Filter)
	passes := 1 + len(q.Facets) + len(q.Stats)
	for _, clause := range q.Text.Clauses {
		passes += len(clause)
	}
	mostPasses := 1 + search.MaxQueryTerms
	for _, f := range s.Fields {
		if query.IsCountable(f.Type) && !f.Hidden {
			mostPasses++
		}
		if query.HasStats(f.Type) && !f.Hidden {
			mostPasses++
		}
	}
	work := w.total(documents, segments) + passes*slowPassWork(documents, segments)
	most := allowedWork(documents, segments) + mostPasses*slowPassWork(documents, segments)
	return float64(work) / float64(most)
}

// allowedWork is the most that a filter may take.
func allowedWork(documents, segments int) int {
	return max(maxWork, shortFilter*slowPassWork(documents, segments))
}

func slowPassWork(documents, segments int) int {
	return slowPass*documents + (workPerPass+workPerValue)*segments
}

// filterWork adds up the passes over columns that scan.buildTree makes of a filter.
type filterWork struct {
	schema                      *schema.Schema
	passes, perDocument, values int
}

func (w *filterWork) total(documents, segments int) int {
	return w.perDocument*documents + (w.passes*workPerPass+w.values*workPerValue)*segments
}

func (w *filterWork) add(f query.Filter) {
	switch f := f.(type) {
	case query.And:
		for _, operand := range joinExclusions(f) {
			w.add(operand)
		}
	case query.Or:
		for _, operand := range joinMatches(f) {
			w.add(operand)
		}
	case query.Not:
		w.add(f.Filter)
	case query.Friend:
		w.passes++
		w.perDocument += fastPass
	case query.Within:
		w.passes++
		w.values += maxAreas
		w.perDocument += slowPass
	case query.Match:
		w.passes++
		w.values += len(f.Ranges)
		if len(f.Ranges) > 1 || query.OfSecondDegree(f.Field) || query.FieldAt(w.schema, f.Field).Many {
			w.perDocument += slowPass
		} else {
			w.perDocument += fastPass
		}
	}
}
