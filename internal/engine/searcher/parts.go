package searcher

import (
	"math"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/textindex"
	"github.com/tsute-search/tsute/shardfmt"
)

type wanted struct {
	terms   []*textindex.Iterator
	ceiling float64
}

// textPart works out how well the terms occur.
type textPart struct {
	// clauses are the wanted terms of each clause that has any, in the query's
	// order so that sums round alike in every segment. With none, the part is 1.
	clauses   []wanted
	qualities *rank.Qualities
	ceiling   float64
}

func newTextPart(s *scan) textPart {
	p := textPart{qualities: s.qualities, ceiling: 1}
	if s.Weights.Text == 0 && !s.explain {
		return p
	}
	sum := 0.0
	for i, clause := range s.Text.Clauses {
		var w wanted
		for j, t := range clause {
			if !t.Exclude {
				w = wanted{append(w.terms, s.terms[i][j]), max(w.ceiling, s.terms[i][j].Ceiling())}
			}
		}
		if w.terms != nil {
			p.clauses, sum = append(p.clauses, w), sum+w.ceiling
			p.ceiling = sum / float64(len(p.clauses))
		}
	}
	return p
}

// prune drops documents whose part is certainly less than least: those in which
// one clause falls short by more than the others could make up.
func (p *textPart) prune(window int, least float64, set *docset.Set, m *memory) {
	reaching := m.push()
	defer m.pop()
	spare := (p.ceiling - least) * float64(len(p.clauses))
	for _, clause := range p.clauses {
		if clause.ceiling <= spare {
			continue
		}
		reaching.Clear()
		for _, term := range clause.terms {
			term.MatchAtLeast(window, clause.ceiling-spare, set, reaching)
		}
		set.And(reaching)
	}
}

// grade makes of valid for the documents of a set.
func (p *textPart) grade(window int, set *docset.Set, m *memory) {
	if len(p.clauses) == 0 {
		return
	}
	docs := set.List(&m.list)
	for _, doc := range docs {
		m.grades[doc], m.quality[doc] = 0, 0
	}
	for _, clause := range p.clauses {
		for _, term := range clause.terms {
			term.Grade(window, set, &m.grades)
		}
		for _, doc := range docs {
			m.quality[doc] += p.qualities[m.grades[doc]]
			m.grades[doc] = 0
		}
	}
}

func (p *textPart) of(doc uint16, m *memory) float64 {
	if len(p.clauses) == 0 {
		return 1
	}
	return m.quality[doc] / float64(len(p.clauses))
}

// boostPart adds up what a document has in common with the viewer.
type boostPart struct {
	boosts  []boost
	viewer  uint32 // the viewer's own document, which earns none
	ceiling float64
}

type boost struct {
	hasCode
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
		codes := column.Codes(r)
		if ranges, _ := codeRanges(r, &column.Values, wanted); len(ranges) > 0 {
			p.boosts, p.ceiling = append(p.boosts, boost{hasCode{codes, ranges}, rule.Weight}), p.ceiling+rule.Weight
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
		if b := &p.boosts[i]; doc != p.viewer && b.holds(doc) {
			sum += b.weight
		}
	}
	return sum
}
