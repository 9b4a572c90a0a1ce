package searcher

import (
	"math"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/shardfmt"
)

// stat finds the least and the greatest code that the matches have in a column. Codes order
// as their values do, so only those two values are ever read.
type stat struct {
	codedColumn
	// greatest is 0, and least means nothing, until a match has a value.
	least, greatest uint32
}

func newStat(r *shardfmt.Reader, s *scan, field int) stat {
	return stat{codedColumn: s.codedColumn(r, field), least: math.MaxUint32}
}

// isSettled reports whether no other match could change the answer.
func (s *stat) isSettled() bool {
	return s.values.Len() == 0 || s.least == 1 && int(s.greatest) == s.values.Len()
}

func (s *stat) add(code uint32) {
	if code != 0 { // 0 stands for a missing value
		s.least = min(s.least, code)
		s.greatest = max(s.greatest, code)
	}
}

// addStoredCodes adds some documents of a window. Only keywords can be many, so each has one code.
func (s *stat) addStoredCodes(window int, docs []uint16) {
	switch base := window << docset.Shift; {
	case s.codes.U8 != nil:
		addCodes(s, s.codes.U8[base:], docs)
	case s.codes.U16 != nil:
		addCodes(s, s.codes.U16[base:], docs)
	default:
		addCodes(s, s.codes.U32[base:], docs)
	}
}

// addCodes has no branch in its loop, which missing values would make unpredictable. It
// looks for the least code minus one, since that wraps a missing value round to the largest number.
func addCodes[T uint8 | uint16 | uint32](s *stat, codes []T, docs []uint16) {
	belowLeast, greatest := uint32(math.MaxUint32), uint32(0)
	for _, doc := range docs {
		code := uint32(codes[doc])
		belowLeast = min(belowLeast, code-1)
		greatest = max(greatest, code)
	}
	s.add(belowLeast + 1)
	s.add(greatest)
}

// addGraphCodes adds a window's matches in _hops or _mutual.
func (s *stat) addGraphCodes(window int, matches *docset.Set) {
	others := matches.Count()
	for _, cell := range s.graph.window(window) {
		if matches.Has(uint16(cell.doc)) {
			s.add(cell.value + 1)
			others--
		}
	}
	if others > 0 {
		s.add(s.graph.othersCode())
	}
}

func (s *stat) extremes(r *shardfmt.Reader) Extremes {
	if s.greatest == 0 {
		return Extremes{}
	}
	return Extremes{Min: valueOf(r, s.values, s.least), Max: valueOf(r, s.values, s.greatest)}
}

// include widens e to hold the values of other.
func (e *Extremes) include(other Extremes) {
	switch {
	case other == Extremes{}:
	case *e == Extremes{}:
		*e = other
	default:
		*e = Extremes{Min: min(e.Min, other.Min), Max: max(e.Max, other.Max)}
	}
}
