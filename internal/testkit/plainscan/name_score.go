package plainscan

import (
	"cmp"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/names"
)

// These are all the factors of a name's score. They are copied, so that a change to the
// engine's alone fails the tests.
var (
	levelQualities = map[names.Level]float64{
		names.AsTyped: 1, names.Unaccented: 1, names.Respelled: 0.75, names.Romanized: 0.75, names.Synonym: 0.72,
		names.LooselyRomanized: 0.7, names.Nickname: 0.65, names.Guessed: 0.62, names.LooselyGuessed: 0.58, names.Inside: 0.4,
	}
	slipFactors = []float64{1, 0.2, 0.14}
)

const (
	begunFactor     = 0.8
	reorderedFactor = 0.97
	samePartFactor  = 0.5
	midNameFactor   = 0.85
	guessedFactor   = 0.97
	accentsFactor   = 0.95
	wholeNameFactor = 0.95

	lettersForOneSlip  = 5
	lettersForTwoSlips = 9
)

// quality is what a match adds to the mean over the terms.
func (q *query) quality(m nameMatch) float64 {
	quality := levelQualities[m.level]
	if m.begun {
		quality *= begunFactor
	}
	if len(m.spans) == 1 {
		return q.shares[m.spans[0].field] * quality
	}
	return min(q.shares[m.spans[0].field], q.shares[m.spans[1].field]) * quality * reorderedFactor
}

// worth is what decides between a term's matches.
func (q *query) worth(m nameMatch) float64 { return q.quality(m) * slipFactors[m.slips] }

// best returns the best of some matches, or false if there are none.
func (q *query) best(matches []nameMatch) (nameMatch, bool) {
	if len(matches) == 0 {
		return nameMatch{}, false
	}
	return slices.MinFunc(matches, func(a, b nameMatch) int {
		return cmp.Or(cmp.Compare(q.worth(b), q.worth(a)), cmp.Compare(a.slips, b.slips), cmp.Compare(a.level, b.level), cmp.Compare(oneIf(a.begun), oneIf(b.begun)))
	}), true
}

// bestWorth returns the highest worth among the matches that pass a test, or 0.
func (q *query) bestWorth(matches []nameMatch, passes func(nameMatch) bool) (best float64) {
	for _, m := range matches {
		if passes(m) {
			best = max(best, q.worth(m))
		}
	}
	return best
}

// accents returns the factor of T for a clause whose best match differs only in accents.
func (q *query) accents(clauses [][]nameMatch) float64 {
	for _, matches := range clauses {
		unaccented := q.bestWorth(matches, func(m nameMatch) bool { return m.level == names.Unaccented })
		if unaccented > q.bestWorth(matches, func(m nameMatch) bool { return m.level != names.Unaccented }) {
			return accentsFactor
		}
	}
	return 1
}

// order returns the factor of T for the worst pair of neighbouring clauses. A pair counts
// as the best two of its matches that start in one field, and not at all without such.
func order(clauses [][]nameMatch) float64 {
	worst := 1.0
	for i := 1; i < len(clauses); i++ {
		best := 0.0
		for _, a := range clauses[i-1] {
			for _, b := range clauses[i] {
				switch first, second := a.spans[0], b.spans[0]; {
				case a.shared && b.shared && first == second:
					best = 1
				case a.shared || b.shared || first.field != second.field:
				case first.overlaps(second):
					best = max(best, samePartFactor)
				case second.start < first.start:
					best = max(best, reorderedFactor)
				default:
					best = 1
				}
			}
		}
		worst = min(worst, cmp.Or(best, 1))
	}
	return worst
}

// place returns the factor of T for a half-typed query whose first clause starts no name.
func place(clauses [][]nameMatch) float64 {
	var begun, finished, startsName bool
	for _, m := range clauses[len(clauses)-1] {
		begun = begun || m.begun
		finished = finished || !m.begun
	}
	for _, m := range clauses[0] {
		startsName = startsName || m.spans[0].start == 0
	}
	if begun && !finished && len(clauses[0]) > 0 && !startsName {
		return midNameFactor
	}
	return 1
}

// guesses returns the factor of T for a clause that has nothing closer than a guessed reading, slips aside.
func guesses(clauses [][]nameMatch) float64 {
	for _, matches := range clauses {
		has := func(upTo names.Level) bool {
			return slices.ContainsFunc(matches, func(m nameMatch) bool { return m.slips == 0 && m.level <= upTo })
		}
		if has(names.LooselyGuessed) && !has(names.Nickname) {
			return guessedFactor
		}
	}
	return 1
}

// wholeName returns the E that a name earns. Every clause must match whole parts of it,
// and no letter may be left over. A lone term must do that with one match. Slips do not
// count for a clause that matches a whole part without any.
func (q *query) wholeName(clauses [][]nameMatch, n name) float64 {
	clauses = slices.Clone(clauses)
	for i, matches := range clauses {
		if slices.ContainsFunc(matches, func(m nameMatch) bool { return m.slips == 0 && !m.begun }) {
			clauses[i] = slices.DeleteFunc(slices.Clone(matches), func(m nameMatch) bool { return m.slips > 0 })
		}
	}
	counts := func(m nameMatch) bool {
		letters := 0
		for _, s := range m.spans {
			if s.field != n.field {
				return false
			}
			letters += s.end - s.start
		}
		return !m.begun && m.level != names.Inside && (len(clauses) > 1 || letters == n.letters)
	}
	worst := 1.0
	for _, matches := range clauses {
		worst = min(worst, q.bestWorth(matches, counts))
	}
	all := slices.Concat(clauses...)
	for i := range n.letters {
		letter := span{n.field, i, i + 1}
		if !slices.ContainsFunc(all, func(m nameMatch) bool { return counts(m) && slices.ContainsFunc(m.spans, letter.overlaps) }) {
			return 0
		}
	}
	return worst * wholeNameFactor
}
