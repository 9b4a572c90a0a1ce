package query

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/schema"
)

// HidesAsMuch reports whether the rule of a hides everyone whom the rule of b
// hides, from every viewer. It goes by the form of the rules, so it may say no of
// two that mean the same, but never says yes wrongly.
func HidesAsMuch(a, b *schema.Schema) bool {
	if b.Visibility == "" {
		return true
	}
	x, hasX := ruleFormula(a)
	y, hasY := ruleFormula(b)
	return hasX && hasY && implies(x, y)
}

// unbound is a comparison with $viewer or a claim, in a rule that is read for no request.
type unbound struct {
	field int
	// tokens are those after the field's name, without a negation.
	tokens string
}

func (unbound) isFilter() {}

// tokensBetween returns a stretch of a rule in the form that unbound keeps: with single
// spaces, and = for !=. It also reports whether the stretch has a variable.
func tokensBetween(rule string, start, end int) (tokens string, hasVariable bool) {
	var words []string
	for t := scan(rule, start); t.start < end; t = scan(rule, t.end) {
		word := rule[t.start:t.end]
		if t.is("!=") {
			word = "="
		}
		words = append(words, word)
		hasVariable = hasVariable || t.isVariable()
	}
	return strings.Join(words, " "), hasVariable
}

// formula is a rule in negation normal form, which has every NOT on a comparison. It
// has fields by name, so that the rules of two schemas can be compared. A formula is
// a conjunction (all), a disjunction (any), or else one comparison.
type formula struct {
	all, any []formula

	negated bool
	// field is zero for the id and for _friend.
	field comparedField
	// A comparison with constants has ranges or a circle, and any other has its text.
	ranges []Range
	circle *geo.Circle
	text   string
}

// comparedField is what must agree for the fields of two schemas to be the same one.
type comparedField struct {
	Name string
	Type schema.Type
	Many bool
}

// ruleFormula reports false for a schema that has no rule, or a faulty one.
func ruleFormula(s *schema.Schema) (formula, bool) {
	rule, err := parseRule(s, &binding{checking: true, symbolic: true})
	if rule == nil || err != nil {
		return formula{}, false
	}
	return newFormula(s, rule, false), true
}

func newFormula(s *schema.Schema, f Filter, negated bool) formula {
	fieldAt := func(position int) comparedField {
		if position == IDField {
			return comparedField{}
		}
		f := s.Fields[position]
		return comparedField{Name: f.Name, Type: f.Type, Many: f.Many}
	}
	join := func(operands []Filter, needsAll bool) formula {
		var parts []formula
		for _, operand := range operands {
			parts = append(parts, newFormula(s, operand, negated))
		}
		if needsAll {
			return formula{all: parts}
		}
		return formula{any: parts}
	}
	switch f := f.(type) {
	case And:
		return join(f, !negated)
	case Or:
		return join(f, negated)
	case Not:
		return newFormula(s, f.Filter, !negated)
	case Match:
		return formula{negated: negated, field: fieldAt(f.Field), ranges: f.Ranges}
	case Within:
		return formula{negated: negated, field: fieldAt(f.Field), circle: &f.Circle}
	case unbound:
		return formula{negated: negated, field: fieldAt(f.field), text: f.tokens}
	default:
		return formula{negated: negated, text: friendField.Name}
	}
}

// implies reports whether b holds wherever a does.
func implies(a, b formula) bool {
	impliesB := func(part formula) bool { return implies(part, b) }
	followsFromA := func(part formula) bool { return implies(a, part) }
	switch {
	case b.all != nil:
		return every(b.all, followsFromA)
	case a.any != nil:
		return every(a.any, impliesB)
	case a.all != nil || b.any != nil:
		return slices.ContainsFunc(a.all, impliesB) || slices.ContainsFunc(b.any, followsFromA)
	case a.field != b.field:
		return false
	case a.text != "" || b.text != "":
		return a.text == b.text && a.negated == b.negated
	case !a.negated && !b.negated:
		return b.acceptsAllOf(a)
	case a.negated && b.negated:
		return a.acceptsAllOf(b)
	default:
		// `private = false` implies `private != true`. The reverse fails on a missing value.
		return b.negated && !a.field.Many && a.circle == nil && b.circle == nil && disjoint(a.ranges, b.ranges)
	}
}

// accepts reports whether a value passes a comparison with constants, before any negation.
func (f formula) accepts(v schema.Value) bool {
	if f.circle != nil {
		return f.circle.Contains(v.Point())
	}
	return accepts(f.ranges, v)
}

// acceptsAllOf reports whether f accepts every value that another comparison does.
func (f formula) acceptsAllOf(other formula) bool {
	switch {
	case f.circle != nil:
		return other.circle != nil && f.circle.Covers(*other.circle)
	case other.circle != nil:
		return slices.Contains(f.ranges, Range{}) // EXISTS
	}
	return covers(f.ranges, other.ranges)
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// covers reports whether each inner range lies within one of the outer ones.
func covers(outer, inner []Range) bool {
	return every(inner, func(in Range) bool {
		return slices.ContainsFunc(outer, func(out Range) bool {
			startsWithin := in.Min > out.Min || in.Min == out.Min && (in.MinOpen || !out.MinOpen)
			endsWithin := out.Max == "" || in.Max != "" && (in.Max < out.Max || in.Max == out.Max && (in.MaxOpen || !out.MaxOpen))
			return startsWithin && endsWithin
		})
	})
}

func disjoint(a, b []Range) bool {
	isBelow := func(x, y Range) bool {
		return x.Max != "" && (x.Max < y.Min || x.Max == y.Min && (x.MaxOpen || y.MinOpen))
	}
	return every(a, func(x Range) bool {
		return every(b, func(y Range) bool { return isBelow(x, y) || isBelow(y, x) })
	})
}

// Comparer compares versions of a document by a schema's visibility rule.
type Comparer struct {
	schema  *schema.Schema
	formula formula
}

// NewComparer is for the documents of a schema. Without a rule, all versions are alike.
func NewComparer(s *schema.Schema) Comparer {
	f, _ := ruleFormula(s)
	return Comparer{s, f}
}

// HidesAsMuch reports whether a is hidden from every viewer from whom b is. Like the
// function of that name, it never says yes wrongly: it needs each comparison in the
// rule that a can pass to be one that b passes too, whoever the viewer is.
func (c Comparer) HidesAsMuch(a, b *schema.Document) bool {
	var holds func(formula) bool
	holds = func(f formula) bool {
		if f.field.Name == "" {
			return every(f.all, holds) && every(f.any, holds)
		}
		position := c.schema.FieldIndex(f.field.Name)
		fewer, more := a.Values[position], b.Values[position]
		if f.negated {
			fewer, more = more, fewer
		}
		if f.text != "" { // a comparison with a variable, which may match any value
			return every(fewer, func(v schema.Value) bool { return slices.Contains(more, v) })
		}
		return !slices.ContainsFunc(fewer, f.accepts) || slices.ContainsFunc(more, f.accepts)
	}
	return holds(c.formula)
}
