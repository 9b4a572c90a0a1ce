package plainscan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// key is what a match has for one key of a sort.
type key struct {
	// value is nil if it is missing.
	value any
	// tolerance is 0 unless the value is rounded, as a score or a distance is.
	tolerance float64
	// from is what a rounded value is made of. Where that is equal, so is the value, to the last bit.
	from any
}

// scoreParts is what a score is made of.
type scoreParts struct {
	weighted [5]float64
	// places are those that boost it, as text.
	places string
}

func (s *Scanner) key(r Request, a *answer, m *match, field string) key {
	if field == "_score" {
		w, p := a.weights, m.parts
		from := scoreParts{weighted: [5]float64{w.Static * p.Static, w.Graph * p.Graph, w.Text * p.Text, w.Exact * p.Exact, p.Boost}}
		for _, boost := range s.schema.Ranking.Boosts {
			_, viewerHas := s.place(s.docs[a.viewer.id], boost.Near)
			if p, hitHas := s.place(m.document, boost.Near); hitHas && viewerHas {
				from.places += fmt.Sprint(boost.Near, p)
			}
		}
		return key{m.score, tolerance, from}
	}
	if p, found := s.place(m.document, field); found {
		return key{Place(r.Near).distance(p), distanceTolerance, p}
	}
	if values := s.values(m.document, field, a.viewer); len(values) > 0 {
		return key{value: values[0]}
	}
	return key{}
}

// order compares two matches by their keys, and then by id.
func (a *answer) order(x, y *match) int {
	return cmp.Or(compareKeys(a.sort, x.keys, y.keys), cmp.Compare(x.ID, y.ID))
}

// compareKeys has a missing value last in either direction.
func compareKeys(sort []SortKey, x, y []key) int {
	for i, by := range sort {
		c := cmp.Compare(oneIf(x[i].value == nil), oneIf(y[i].value == nil))
		if x[i].value != nil && y[i].value != nil {
			c = compare(x[i].value, y[i].value)
			if by.Descending {
				c = -c
			}
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

// nearKeys reports whether two keys are rounded, and so close that either may be the greater.
func nearKeys(x, y key) bool {
	return x.tolerance > 0 && y.tolerance > 0 && math.Abs(x.value.(float64)-y.value.(float64)) <= x.tolerance
}

// interchangeable returns the match with the given id, if it is want or if rounding
// could have put it in want's place.
func (a *answer) interchangeable(want *match, id string) (*match, bool) {
	if id == want.ID {
		return want, true
	}
	tied := a.matches
	for i, k := range want.keys {
		tied = slices.DeleteFunc(slices.Clone(tied), func(m *match) bool {
			return !nearKeys(m.keys[i], k) && compareKeys(a.sort[i:i+1], m.keys[i:], want.keys[i:]) != 0
		})
		if slices.ContainsFunc(tied, func(m *match) bool { return m.keys[i].from != k.from }) {
			if at := slices.IndexFunc(tied, func(m *match) bool { return m.ID == id }); at >= 0 {
				return tied[at], true
			}
		}
	}
	return nil, false
}

// mayPrecede reports whether x may come before y, given the keys that reported has.
func (a *answer) mayPrecede(x, y *match) bool {
	for i := range a.sort {
		if nearKeys(x.keys[i], y.keys[i]) && x.keys[i].from != y.keys[i].from {
			return true
		}
		if c := compareKeys(a.sort[i:i+1], x.keys[i:], y.keys[i:]); c != 0 {
			return c < 0
		}
	}
	return x.ID < y.ID
}

// reported returns a match with the engine's own values for the keys that a hit shows.
// Those leave no room for rounding.
func (a *answer) reported(m *match, shown map[string]*float64) *match {
	keys := slices.Clone(m.keys)
	for i, by := range a.sort {
		if value := shown[by.Field]; value != nil {
			keys[i] = key{value: *value}
		}
	}
	return &match{document: m.document, keys: keys}
}
