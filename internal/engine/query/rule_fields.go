package query

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// RuleFields returns the positions of the fields that the visibility rule reads, in
// ascending order. The id and _friend are not fields. A rule that does not parse
// counts as reading every field.
func RuleFields(s *schema.Schema) []int {
	rule, err := parseRule(s, &binding{checking: true})
	read := fieldsOf(rule)
	var fields []int
	for i := range s.Fields {
		if err != nil || slices.Contains(read, i) {
			fields = append(fields, i)
		}
	}
	return fields
}

func fieldsOf(f Filter) []int {
	var operands []Filter
	switch f := f.(type) {
	case Match:
		return []int{f.Field}
	case Not:
		return fieldsOf(f.Filter)
	case And:
		operands = f
	case Or:
		operands = f
	}
	var fields []int
	for _, operand := range operands {
		fields = append(fields, fieldsOf(operand)...)
	}
	return fields
}
