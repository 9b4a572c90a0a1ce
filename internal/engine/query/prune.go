package query

import "github.com/tsute-search/tsute/internal/engine/schema"

// MayMatch reports whether a filter, which may be nil, can hold for a document
// whose value of a field is from least to greatest, as in a partition. If both are
// empty, the value is missing.
func MayMatch(f Filter, field int, least, greatest schema.Value) bool {
	mayHold, _ := span{field, least, greatest}.outcomes(f)
	return mayHold
}

// span is all that is known of some documents: the bounds of their values in one field.
type span struct {
	field           int
	least, greatest schema.Value
}

// outcomes reports whether f may hold for one of the documents, and whether it may fail
// for one. When in doubt it says yes, so that no partition is wrongly left out.
func (s span) outcomes(f Filter) (mayHold, mayFail bool) {
	switch f := f.(type) {
	case And:
		mayHold = true
		for _, operand := range f {
			holds, fails := s.outcomes(operand)
			mayHold = mayHold && holds
			mayFail = mayFail || fails
		}
		return mayHold, mayFail
	case Or:
		mayFail = true
		for _, operand := range f {
			holds, fails := s.outcomes(operand)
			mayHold = mayHold || holds
			mayFail = mayFail && fails
		}
		return mayHold, mayFail
	case Not:
		mayFail, mayHold = s.outcomes(f.Filter)
		return mayHold, mayFail
	case Match:
		if f.Field == s.field || len(f.Ranges) == 0 {
			return s.compare(f.Ranges)
		}
	}
	return true, true
}

func (s span) compare(ranges []Range) (mayHold, mayFail bool) {
	if s.least == "" {
		return false, true
	}
	for _, r := range ranges {
		if r.Contains(s.least) && r.Contains(s.greatest) {
			return true, false
		}
		startsBelow := Range{Min: r.Min, MinOpen: r.MinOpen}.Contains(s.greatest)
		endsAbove := Range{Max: r.Max, MaxOpen: r.MaxOpen}.Contains(s.least)
		mayHold = mayHold || startsBelow && endsAbove
	}
	return mayHold, true
}
