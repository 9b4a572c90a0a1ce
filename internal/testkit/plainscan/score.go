package plainscan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// weights returns those of the schema, with the request's in their place.
func (s *Scanner) weights(r Request) schema.Weights {
	w := s.schema.Ranking.Weights
	byName := map[string]*float64{"static": &w.Static, "graph": &w.Graph, "text": &w.Text, "exact": &w.Exact}
	for name, weight := range r.Weights {
		*byName[name] = weight
	}
	return w
}

// rank scores a document by the formula of docs/reference/ranking.md.
func (s *Scanner) rank(a *answer, d *document, g grade) *match {
	p := search.Explanation{Static: d.static, Text: g.text, Exact: g.exact}
	if v := a.viewer; d.ID != v.id {
		p.Closeness = v.closeness(d.ID)
		p.Graph = math.Log(1+1000*p.Closeness) / math.Log(100001)
		p.Boost = s.boost(d, s.docs[v.id])
	}
	w := a.weights
	return &match{document: d, score: (1-w.Text*(1-p.Text))*(1+w.Static*p.Static+w.Graph*p.Graph+p.Boost) + w.Exact*p.Exact, parts: p, grade: g}
}

func (s *Scanner) boost(d, viewer *document) float64 {
	if viewer == nil {
		return 0
	}
	sum := 0.0
	for _, boost := range s.schema.Ranking.Boosts {
		if boost.Near != "" {
			sum += s.nearBoost(boost, d, viewer)
			continue
		}
		field := s.schema.FieldIndex(boost.Same)
		if slices.ContainsFunc(d.Values[field], func(a any) bool {
			return slices.ContainsFunc(viewer.Values[field], func(b any) bool { return compare(a, b) == 0 })
		}) {
			sum += boost.Weight
		}
	}
	return sum
}

func (s *Scanner) nearBoost(boost schema.Boost, d, viewer *document) float64 {
	theirs, hitHas := s.place(d, boost.Near)
	own, viewerHas := s.place(viewer, boost.Near)
	if !hitHas || !viewerHas {
		return 0
	}
	return boost.Weight * boost.Half / (boost.Half + own.distance(theirs))
}

func (s *Scanner) static(d Document) float64 {
	sum, weights := 0.0, 0.0
	for _, signal := range s.schema.Ranking.Signals {
		values := []any{int64(len(s.degrees[d.ID]))}
		if signal.Field != schema.DegreeField {
			values = d.Values[s.schema.FieldIndex(signal.Field)]
		}
		best := 0.0
		for _, value := range values {
			best = max(best, s.signal(signal, value))
		}
		sum += signal.Weight * best
		weights += signal.Weight
	}
	if weights == 0 {
		return 0
	}
	return sum / weights
}

func (s *Scanner) signal(signal schema.Signal, value any) float64 {
	if signal.Values != nil {
		return signal.Values[fmt.Sprint(value)]
	}
	var x float64
	switch value := value.(type) {
	case time.Time:
		// Centuries do not fit a time.Duration.
		asOf := s.schema.AsOf
		age := float64(asOf.Unix()-value.Unix()) + float64(asOf.Nanosecond()-value.Nanosecond())/1e9
		return math.Exp2(-max(0, age) / signal.HalfLife.Seconds())
	case int64:
		x = float64(value)
	case float64:
		x = value
	}
	if x <= 0 {
		return 0
	}
	return x / (x + signal.Half)
}
