package query

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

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
		matches := func(v schema.Value) bool {
			return slices.ContainsFunc(f.ranges, func(r Range) bool { return r.Contains(v) })
		}
		return !slices.ContainsFunc(fewer, matches) || slices.ContainsFunc(more, matches)
	}
	return holds(c.formula)
}
