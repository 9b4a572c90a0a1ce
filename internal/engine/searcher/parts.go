package searcher

import (
	"math"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/textindex"
	"github.com/tsute-search/tsute/shardfmt"
)

// scoredClause is the terms of a clause that are not excluded, and the best quality
// that any of them can have.
type scoredClause struct {
	terms   []*textindex.Iterator
	ceiling float64
}

// textPart works out the Text part of scores: the mean, over the clauses, of the quality
// of each one's best occurrence.
type textPart struct {
	// clauses are in the query's order, so that sums round alike in every segment.
	// With none, the part is 1.
	clauses   []scoredClause
	qualities *rank.Qualities
	ceiling   float64 // no document's part is higher
}

func newTextPart(s *scan) textPart {
	p := textPart{qualities: s.qualities, ceiling: 1}
	if s.Weights.Text == 0 && !s.explain {
		return p
	}
	sum := 0.0
	for i, clause := range s.Text.Clauses {
		var c scoredClause
		for j, t := range clause {
			if !t.Exclude {
				c.terms = append(c.terms, s.terms[i][j])
				c.ceiling = max(c.ceiling, s.terms[i][j].Ceiling())
			}
		}
		if c.terms != nil {
			p.clauses = append(p.clauses, c)
			sum += c.ceiling
			p.ceiling = sum / float64(len(p.clauses))
		}
	}
	return p
}

// prune drops documents whose part is certainly less than least: those in which
// one clause falls short by more than the others could make up.
func (p *textPart) prune(window int, least float64, set *docset.Set, w *workspace) {
	goodEnough := w.push()
	defer w.pop()
	spare := (p.ceiling - least) * float64(len(p.clauses))
	for _, clause := range p.clauses {
		if clause.ceiling <= spare {
			continue
		}
		goodEnough.Clear()
		for _, term := range clause.terms {
			term.MatchAtLeast(window, clause.ceiling-spare, set, goodEnough)
		}
		set.And(goodEnough)
	}
}

// grade works out the qualities of a set's documents, and leaves them in the workspace.
func (p *textPart) grade(window int, set *docset.Set, w *workspace) {
	if len(p.clauses) == 0 {
		return
	}
	docs := set.List(&w.list)
	for _, doc := range docs {
		w.grades[doc], w.quality[doc] = 0, 0
	}
	for _, clause := range p.clauses {
		for _, term := range clause.terms {
			term.Grade(window, set, &w.grades)
		}
		for _, doc := range docs {
			w.quality[doc] += p.qualities[w.grades[doc]]
			w.grades[doc] = 0
		}
	}
}

// of returns the part of a document that has been graded.
func (p *textPart) of(doc uint16, w *workspace) float64 {
	if len(p.clauses) == 0 {
		return 1
	}
	return w.quality[doc] / float64(len(p.clauses))
}

// boostPart works out the Boost part of scores, from the values that a document has in
// common with the viewer.
type boostPart struct {
	boosts  []boost
	viewer  uint32 // the viewer's own document, which earns none
	ceiling float64
}

type boost struct {
	columnTree
	weight float64
}

func newBoostPart(r *shardfmt.Reader, s *scan) boostPart {
	p := boostPart{viewer: math.MaxUint32}
	for i, values := range s.viewer.Values {
		if len(values) == 0 {
			continue
		}
		rule := s.schema.Ranking.Boosts[i]
		column := s.column(s.schema.FieldIndex(rule.Same))
		wanted := make([]query.Range, len(values))
		for j, v := range values {
			wanted[j] = query.Range{Min: v, Max: v}
		}
		codes := column.Codes(r) // read before it is known to be needed, to save a round of fetches
		if ranges, _ := codeRanges(r, &column.Values, wanted); len(ranges) > 0 {
			p.boosts = append(p.boosts, boost{columnTree{codes, ranges}, rule.Weight})
			p.ceiling += rule.Weight
		}
	}
	if len(s.viewer.Values) > 0 {
		if doc, ok := s.segment.Attributes.Find(r, s.viewer.ID); ok {
			p.viewer = doc
		}
	}
	return p
}

func (p *boostPart) of(doc uint32) (sum float64) {
	for i := range p.boosts {
		if b := &p.boosts[i]; doc != p.viewer && b.Has(doc) {
			sum += b.weight
		}
	}
	return sum
}
