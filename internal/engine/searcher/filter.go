package searcher

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/shardfmt"
)

// condition turns a filter's values into this segment's codes.
func (s *scan) condition(r *shardfmt.Reader, f query.Filter) condition {
	return s.combine(f, func(m query.Match) condition { return s.match(r, m) })
}

func (s *scan) combine(f query.Filter, match func(query.Match) condition) condition {
	switch f := f.(type) {
	case query.And:
		return allOf(s.combineEach(joinExclusions(f), match))
	case query.Or:
		return anyOf(s.combineEach(joinMatches(f), match)).simplest()
	case query.Not:
		return not{s.combine(f.Filter, match)}
	case query.Friend:
		return s.circle.friends
	case query.Match:
		return match(f)
	}
	panic(fmt.Sprintf("unknown filter %T", f))
}

func (s *scan) combineEach(filters []query.Filter, match func(query.Match) condition) []condition {
	conditions := make([]condition, len(filters))
	for i, f := range filters {
		conditions[i] = s.combine(f, match)
	}
	return conditions
}

// joinMatches makes one pass over a column of `a = 1 OR a = 2 OR …`.
func joinMatches(alternatives query.Or) (joined query.Or) {
	byField := map[int][]query.Range{}
	for _, f := range alternatives {
		if m, ok := f.(query.Match); ok {
			byField[m.Field] = append(byField[m.Field], m.Ranges...)
		} else {
			joined = append(joined, f)
		}
	}
	for field, ranges := range byField {
		joined = append(joined, query.Match{Field: field, Ranges: ranges})
	}
	return joined
}

// joinExclusions makes one pass over a column of `a != 1 AND a != 2 AND …`.
func joinExclusions(operands query.And) (joined query.And) {
	var excluded query.Or
	for _, f := range operands {
		if negation, ok := f.(query.Not); ok {
			excluded = append(excluded, negation.Filter)
		} else {
			joined = append(joined, f)
		}
	}
	for _, f := range joinMatches(excluded) {
		joined = append(joined, query.Not{Filter: f})
	}
	return joined
}

func (s *scan) match(r *shardfmt.Reader, m query.Match) condition {
	column := s.column(m.Field)
	ranges, codes := codeRanges(r, &column.Values, m.Ranges)
	if m.Field != query.IDField || codes > len(m.Ranges) {
		return &hasCode{column.Codes(r), ranges}
	}
	var docs oneOf
	for _, c := range ranges {
		docs = append(docs, s.segment.Attributes.ByID(r, int(c.low-1), int(c.high-c.low+1))...)
	}
	slices.Sort(docs)
	return docs
}

// codeRange is the codes from low to high, both included.
type codeRange struct{ low, high uint32 }

// codeRanges returns the codes of the values in some ranges, as ascending ranges
// that do not touch, and how many they are.
func codeRanges(r *shardfmt.Reader, values *shardfmt.Keys, ranges []query.Range) (joined []codeRange, codes int) {
	var all []codeRange
	for _, v := range ranges {
		first, end := 0, values.Len()
		if v.Min != "" {
			at, found := values.Search(r, string(v.Min))
			if first = at; found && v.MinOpen {
				first++
			}
		}
		if v.Max != "" {
			at, found := values.Search(r, string(v.Max))
			if end = at; found && !v.MaxOpen {
				end++
			}
		}
		if first < end {
			all = append(all, codeRange{uint32(first + 1), uint32(end)})
		}
	}
	slices.SortFunc(all, func(a, b codeRange) int { return cmp.Compare(a.low, b.low) })
	for _, c := range all {
		if last := len(joined) - 1; last >= 0 && c.low <= joined[last].high+1 {
			joined[last].high = max(joined[last].high, c.high)
		} else {
			joined = append(joined, c)
		}
	}
	for _, c := range joined {
		codes += int(c.high - c.low + 1)
	}
	return joined, codes
}

// hasCode holds for the documents that have a code in one of some ranges.
type hasCode struct {
	codes  shardfmt.Codes
	ranges []codeRange
}

func (h *hasCode) narrow(window int, set *docset.Set, m *memory) bool {
	base := uint32(window) << docset.Shift
	switch {
	case len(h.ranges) == 0:
		return false
	case len(h.ranges) == 1 && h.codes.Starts == nil:
		keepRange(set, &h.codes, base, h.ranges[0], m)
	default:
		set.Keep(func(doc uint16) bool { return h.holds(base | uint32(doc)) })
	}
	return true
}

func (h *hasCode) holds(doc uint32) bool {
	for i, end := h.codes.Of(doc); i < end; i++ {
		code, ranges := h.codes.At(i), h.ranges
		for len(ranges) > 1 {
			if half := len(ranges) / 2; code < ranges[half].low {
				ranges = ranges[:half]
			} else {
				ranges = ranges[half:]
			}
		}
		if len(ranges) == 1 && code >= ranges[0].low && code <= ranges[0].high {
			return true
		}
	}
	return false
}

func keepRange(set *docset.Set, codes *shardfmt.Codes, base uint32, c codeRange, m *memory) {
	if codes.Coarse != nil {
		docset.KeepRange(set, codes.Coarse[base:], uint8(c.low>>codes.CoarseShift), uint8(c.high>>codes.CoarseShift), &m.list)
	}
	switch {
	case codes.U8 != nil:
		docset.KeepRange(set, codes.U8[base:], uint8(c.low), uint8(c.high), &m.list)
	case codes.U16 != nil:
		docset.KeepRange(set, codes.U16[base:], uint16(c.low), uint16(c.high), &m.list)
	default:
		docset.KeepRange(set, codes.U32[base:], c.low, c.high, &m.list)
	}
}
