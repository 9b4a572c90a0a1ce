package searcher

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/shardfmt"
)

// filterTree turns a filter into a match tree for the segment.
func (s *scan) filterTree(r *shardfmt.Reader, f query.Filter) matchTree {
	return s.buildTree(f, func(leaf query.Filter) matchTree {
		if within, ok := leaf.(query.Within); ok {
			return s.circleTree(r, within)
		}
		return s.comparison(r, leaf.(query.Match))
	})
}

// buildTree makes the inner nodes of a filter's tree, and calls leaf for each Match or Within.
func (s *scan) buildTree(f query.Filter, leaf func(query.Filter) matchTree) matchTree {
	children := func(operands []query.Filter) []matchTree {
		trees := make([]matchTree, len(operands))
		for i, operand := range operands {
			trees[i] = s.buildTree(operand, leaf)
		}
		return trees
	}
	switch f := f.(type) {
	case query.And:
		return andTree(children(joinExclusions(f)))
	case query.Or:
		return orTree(children(joinMatches(f))).simplify()
	case query.Not:
		return notTree{s.buildTree(f.Filter, leaf)}
	case query.Friend:
		return sparseTree{s.pool.friendDocs}
	case query.Match, query.Within:
		return leaf(f)
	}
	panic(fmt.Sprintf("unknown filter %T", f))
}

// joinMatches rewrites `a = 1 OR a = 2 OR …` as one comparison, which takes one pass
// over the column.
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

// joinExclusions does the same for `a != 1 AND a != 2 AND …`.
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

// comparison translates a comparison's values into the segment's codes. A list of ids
// is looked up, and anything else is a scan of the column.
func (s *scan) comparison(r *shardfmt.Reader, m query.Match) matchTree {
	if query.OfSecondDegree(m.Field) {
		column := s.graphColumn(m.Field)
		ranges, _ := codeRanges(r, column.values(), m.Ranges)
		return &graphTree{column, ranges}
	}
	column := s.column(m.Field)
	ranges, codes := codeRanges(r, &column.Values, m.Ranges)
	if m.Field != query.IDField || codes > len(m.Ranges) {
		return &columnTree{column.Codes(r), ranges}
	}
	var docs sparseTree
	for _, c := range ranges {
		docs.Add(s.segment.Attributes.ByID(r, int(c.low-1), int(c.high-c.low+1))...)
	}
	return docs
}

// codeRange is the codes from low to high, both included. A value's code is its
// position in the column's sorted values plus one, and 0 stands for a missing value.
type codeRange struct{ low, high uint32 }

// codeRanges returns the codes of the values in some ranges, as ascending ranges
// that do not touch, and how many they are.
func codeRanges(r *shardfmt.Reader, values dictionary, ranges []query.Range) (joined []codeRange, codes int) {
	var all []codeRange
	for _, v := range ranges {
		var found bool
		first, end := 0, values.Len()
		if v.Min != "" {
			first, found = values.Search(r, string(v.Min))
			if found && v.MinOpen {
				first++
			}
		}
		if v.Max != "" {
			end, found = values.Search(r, string(v.Max))
			if found && !v.MaxOpen {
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

// columnTree matches the documents that have a code in one of some ranges.
type columnTree struct {
	codes  shardfmt.Codes
	ranges []codeRange
}

func (t *columnTree) narrow(window int, set *docset.Set, w *workspace) bool {
	base := uint32(window) << docset.Shift
	switch {
	case len(t.ranges) == 0:
		return false
	case len(t.ranges) == 1 && t.codes.Starts == nil:
		keepRange(set, &t.codes, base, t.ranges[0], w)
	default:
		set.Keep(func(doc uint16) bool { return t.Has(base | uint32(doc)) })
	}
	return true
}

// Has reports whether one document matches. Its binary search is written out, because
// it runs for every document of a scan.
func (t *columnTree) Has(doc uint32) bool {
	for i, end := t.codes.Of(doc); i < end; i++ {
		code, ranges := t.codes.At(i), t.ranges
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

// keepRange removes the documents whose code is outside a range, from the window that
// starts at base. The coarse codes are a byte each, so a vector loop over them first
// leaves few documents whose wider codes have to be read.
func keepRange(set *docset.Set, codes *shardfmt.Codes, base uint32, c codeRange, w *workspace) {
	if codes.Coarse != nil {
		docset.KeepRange(set, codes.Coarse[base:], uint8(c.low>>codes.CoarseShift), uint8(c.high>>codes.CoarseShift), &w.list)
	}
	switch {
	case codes.U8 != nil:
		docset.KeepRange(set, codes.U8[base:], uint8(c.low), uint8(c.high), &w.list)
	case codes.U16 != nil:
		docset.KeepRange(set, codes.U16[base:], uint16(c.low), uint16(c.high), &w.list)
	default:
		docset.KeepRange(set, codes.U32[base:], c.low, c.high, &w.list)
	}
}
