package query

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Filter is a condition on a document: an And, Or, Not, Match, Within or Friend.
type Filter interface{ isFilter() }

// And holds when all of its two or more operands do.
type And []Filter

// Or holds when any of its two or more operands does.
type Or []Filter

// Not is the plain complement of its operand.
type Not struct{ Filter Filter }

// Friend holds for the viewer's friends.
type Friend struct{}

// Match holds when some value of a field lies in some range, and so never when
// the value is missing or there are no ranges.
type Match struct {
	// Field is a position in the schema, IDField, HopsField or MutualField.
	Field int
	// Ranges are in the order written, and may repeat.
	Ranges []Range
}

// Within holds when a place lies in a circle, and so never when it is missing.
type Within struct {
	// Field is a position in the schema.
	Field  int
	Circle geo.Circle
}

func (And) isFilter()    {}
func (Or) isFilter()     {}
func (Not) isFilter()    {}
func (Friend) isFilter() {}
func (Match) isFilter()  {}
func (Within) isFilter() {}

// fieldOf returns the position in the schema of the field that a leaf reads, if it reads one.
func fieldOf(leaf Filter) (position int, ok bool) {
	switch leaf := leaf.(type) {
	case Match:
		return leaf.Field, leaf.Field >= 0
	case Within:
		return leaf.Field, true
	}
	return 0, false
}

// eachLeaf visits what a filter's And, Or and Not combine. A leaf is negated if it is
// under an odd number of Nots, counting from the negated that is passed in.
func eachLeaf(f Filter, negated bool, visit func(leaf Filter, negated bool)) {
	var operands []Filter
	switch f := f.(type) {
	case And:
		operands = f
	case Or:
		operands = f
	case Not:
		eachLeaf(f.Filter, !negated, visit)
	default:
		visit(f, negated)
	}
	for _, operand := range operands {
		eachLeaf(operand, negated, visit)
	}
}

// FriendUse reports whether being the viewer's friend can help a document to pass a
// filter, and whether it can count against one.
func FriendUse(f Filter) (helps, hurts bool) {
	eachLeaf(f, false, func(leaf Filter, negated bool) {
		if _, isFriend := leaf.(Friend); isFriend {
			helps = helps || !negated
			hurts = hurts || negated
		}
	})
	return helps, hurts
}

// NeedsViewer reports whether a filter, which may be nil, asks about the viewer's network.
func NeedsViewer(f Filter) bool {
	helps, hurts := FriendUse(f)
	return helps || hurts || filtersBySecondDegree(f)
}

// filtersBySecondDegree reports whether a filter, which may be nil, compares _hops or _mutual.
func filtersBySecondDegree(f Filter) (compares bool) {
	eachLeaf(f, false, func(leaf Filter, _ bool) {
		if match, ok := leaf.(Match); ok && OfSecondDegree(match.Field) {
			compares = true
		}
	})
	return compares
}

// Range is an interval of values. An empty Min or Max leaves that side
// unbounded. Where both are set, Min is at most Max.
type Range struct {
	Min, Max         schema.Value
	MinOpen, MaxOpen bool
}

// Contains reports whether v, which is not missing, lies in the range.
func (r Range) Contains(v schema.Value) bool {
	return (v > r.Min || v == r.Min && !r.MinOpen) &&
		(r.Max == "" || v < r.Max || v == r.Max && !r.MaxOpen)
}

// upTo returns r, whose Max is a literal, unless no value can lie in it. The
// literal "" is below every value, whereas a Max of "" would be above them all.
func upTo(r Range) []Range {
	if r.Max == "" || r.Min > r.Max {
		return nil
	}
	return []Range{r}
}

// matchFriend turns a comparison on _friend, a bool that every document has,
// into a filter.
func matchFriend(ranges []Range) Filter {
	switch friends, others := accepts(ranges, schema.BoolValue(true)), accepts(ranges, schema.BoolValue(false)); {
	case friends && others: // everyone
		return Match{Field: IDField, Ranges: []Range{{}}}
	case friends:
		return Friend{}
	case others:
		return Not{Friend{}}
	default: // nobody
		return Match{Field: IDField}
	}
}

// matchHops turns a comparison on _hops into a filter. One that accepts only friends
// becomes Friend, which spares the search from reading their friends.
func matchHops(ranges []Range) Filter {
	if accepts(ranges, schema.IntValue(1)) && !accepts(ranges, schema.IntValue(2)) {
		return Friend{}
	}
	return Match{Field: HopsField, Ranges: ranges}
}

func accepts(ranges []Range, v schema.Value) bool {
	return slices.ContainsFunc(ranges, func(r Range) bool { return r.Contains(v) })
}
