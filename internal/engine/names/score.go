package names

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/rank"
)

// The factors of a score. They are chosen so that, under the default weights, a friend whose
// name is only begun beats a stranger who has the term as a whole part, while a friend who
// needs a slip loses to a stranger whose whole name was typed.
const (
	begunFactor     = 0.8  // a part was only begun
	reorderedFactor = 0.97 // parts were typed in another order
	sharedFactor    = 0.5  // two terms can only mean the same part
	midNameFactor   = 0.85 // a half-typed query does not start where the name does
	guessedFactor   = 0.97 // no stored reading agrees with a guess
	accentsFactor   = 0.95 // accents differ
	wholeNameFactor = 0.95 // E, for a whole name that is not exactly as stored
)

var slipFactors = [...]float64{1, 0.2, 0.14}

// Quality is the worth of a fit in a field of the largest weight, slips aside.
func (f Fit) Quality() float64 {
	if f.Whole {
		return levels[f.Level].quality
	}
	return levels[f.Level].quality * begunFactor
}

// SlipFactor multiplies the whole of T, so that a slip costs as much in a long query as in a short one.
func (f Fit) SlipFactor() float64 { return slipFactors[f.Slips] }

// Quality is what the match adds to the mean over the terms.
func (m *Match) Quality(q *rank.Qualities) float64 {
	if m.Second.IsEmpty() {
		return q.Share(m.First.Field) * m.Fit.Quality()
	}
	return min(q.Share(m.First.Field), q.Share(m.Second.Field)) * m.Fit.Quality() * reorderedFactor
}

// Worth is what decides between two matches of a term.
func (m *Match) Worth(q *rank.Qualities) float64 { return m.Quality(q) * m.SlipFactor() }

// Arrangement returns the factor of T for order, accents, place and guesses. It takes one document's
// matches for each of a query's clauses.
func Arrangement(clauses [][]Match, q *rank.Qualities) float64 {
	factor := 1.0
	for i := 1; i < len(clauses); i++ {
		factor = min(factor, orderOf(clauses[i-1], clauses[i]))
	}
	if slices.ContainsFunc(clauses, func(matches []Match) bool { return accentsDiffer(matches, q) }) {
		factor *= accentsFactor
	}
	if isMidName(clauses) {
		factor *= midNameFactor
	}
	if slices.ContainsFunc(clauses, isOnlyGuessed) {
		factor *= guessedFactor
	}
	return factor
}

// isOnlyGuessed reports whether a term's closest match without slips is a guessed reading.
// A stored reading thus counts for something even in a field of little weight.
func isOnlyGuessed(matches []Match) bool {
	closest := Inside
	for i := range matches {
		if m := &matches[i]; m.Slips == 0 {
			closest = min(closest, m.Level)
		}
	}
	return closest == Guessed || closest == LooselyGuessed
}

// isMidName reports whether the last term only begins parts, and the first starts no name.
// Whoever is still typing has most likely started with the name's first letter.
func isMidName(clauses [][]Match) bool {
	first, last := clauses[0], clauses[len(clauses)-1]
	return len(first) > 0 && len(last) > 0 &&
		!slices.ContainsFunc(last, func(m Match) bool { return m.Whole }) &&
		!slices.ContainsFunc(first, func(m Match) bool { return m.First.Start == 0 })
}

// accentsDiffer reports whether a term's best match would be as typed but for accents.
func accentsDiffer(matches []Match, q *rank.Qualities) bool {
	var unaccented, other float64
	for i := range matches {
		if m := &matches[i]; m.Level == Unaccented {
			unaccented = max(unaccented, m.Worth(q))
		} else {
			other = max(other, m.Worth(q))
		}
	}
	return unaccented > other
}

// orderOf returns the factor for two neighbouring terms: the best that any field gives in
// which both match, or 1 if there is no such field.
func orderOf(first, second []Match) float64 {
	common := fieldsOf(first) & fieldsOf(second)
	if common == 0 || areOnePart(first, second) {
		return 1
	}
	factor := sharedFactor
	for ; common != 0; common &= common - 1 {
		field := uint8(bits.TrailingZeros64(common))
		firstStart, firstEnd := bounds(first, field)
		secondStart, secondEnd := bounds(second, field)
		if firstEnd <= secondStart {
			return 1
		}
		if secondEnd <= firstStart {
			factor = reorderedFactor
		}
	}
	return factor
}

// areOnePart reports whether two terms match some part together, as "o connell" does Oconnell.
func areOnePart(first, second []Match) bool {
	return slices.ContainsFunc(first, func(a Match) bool {
		return a.Shared && slices.ContainsFunc(second, func(b Match) bool { return b.Shared && b.First == a.First })
	})
}

func fieldsOf(matches []Match) (fields uint64) {
	for i := range matches {
		if !matches[i].Shared {
			fields |= 1 << matches[i].First.Field
		}
	}
	return fields
}

// bounds returns the latest start and the earliest end of a term's matches in a field.
func bounds(matches []Match, field uint8) (start, end uint8) {
	end = MaxLetters
	for i := range matches {
		if m := &matches[i]; !m.Shared && m.First.Field == field {
			start = max(start, m.First.Start)
			end = min(end, m.First.End)
		}
	}
	return start, end
}

// WholeName returns E for one document's matches. It is 0 unless there is a name of which
// every term matches whole parts, and every part is matched.
func WholeName(clauses [][]Match, q *rank.Qualities) float64 {
	var fields uint64
	for _, matches := range clauses {
		for i := range matches {
			if m := &matches[i]; m.EndsName {
				fields |= 1 << m.First.Field
			}
		}
	}
	best := 0.0
	for ; fields != 0; fields &= fields - 1 {
		best = max(best, coverage(clauses, uint8(bits.TrailingZeros64(fields)), q))
	}
	return best * wholeNameFactor
}

// coverage returns the worth of the worst term's best whole match in a field, if the
// whole matches cover the field's name, and otherwise 0.
func coverage(clauses [][]Match, field uint8, q *rank.Qualities) float64 {
	var covered [MaxLetters]bool
	length := 0
	worst := 1.0
	for _, matches := range clauses {
		best := 0.0
		// Someone called Gray gains nothing by being one slip from their handle, sgray.
		needsSlips := !slices.ContainsFunc(matches, func(m Match) bool { return m.Slips == 0 && m.Whole })
		for i := range matches {
			m := &matches[i]
			if !m.isWholePartsOf(field) || m.Slips > 0 && !needsSlips {
				continue
			}
			if len(clauses) == 1 && !m.isWholeName() { // ann is not all of Ann Ann
				continue
			}
			best = max(best, m.Worth(q))
			for _, span := range [...]Span{m.First, m.Second} {
				for letter := span.Start; letter < span.End; letter++ {
					covered[letter] = true
				}
			}
			if m.EndsName {
				length = int(max(m.First.End, m.Second.End))
			}
		}
		worst = min(worst, best)
	}
	if length == 0 || slices.Contains(covered[:length], false) {
		return 0
	}
	return worst
}

// isWholePartsOf reports whether a match is of whole parts, all in one field.
func (m *Match) isWholePartsOf(field uint8) bool {
	return m.Whole && m.Level != Inside && m.First.Field == field && (m.Second.IsEmpty() || m.Second.Field == field)
}

// isWholeName reports whether a match within one field leaves none of its letters out.
func (m *Match) isWholeName() bool {
	letters := m.First.End - m.First.Start + m.Second.End - m.Second.Start
	return m.EndsName && letters == max(m.First.End, m.Second.End)
}

// Compare orders the matches of a term, the best first. It returns 0 only for equal ones,
// so the best does not depend on the order in which they were found.
func Compare(a, b *Match, q *rank.Qualities) int {
	if order := cmp.Compare(b.Worth(q), a.Worth(q)); order != 0 {
		return order
	}
	x, y := a.bytes(), b.bytes()
	return bytes.Compare(x[:], y[:])
}

// bytes lists all that a match says, in the order in which it breaks ties.
func (m *Match) bytes() [13]byte {
	flag := func(set bool) byte {
		if set {
			return 1
		}
		return 0
	}
	return [...]byte{
		m.Slips, byte(m.Level), flag(!m.Whole), m.First.Field, m.First.Start, m.First.End,
		m.Second.Field, m.Second.Start, m.Second.End, m.Untyped, m.Pieces, flag(m.EndsName), flag(m.Shared),
	}
}
