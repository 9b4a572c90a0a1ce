package query

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// RuleFields returns the positions of the fields that the visibility rule reads, in
// ascending order. The id and _friend are not fields. A rule that does not parse
// counts as reading every field.
func RuleFields(s *schema.Schema) (fields []int) {
	rule, err := parseRule(s, &binding{checking: true})
	read := map[int]bool{}
	eachLeaf(rule, false, func(leaf Filter, _ bool) {
		if match, ok := leaf.(Match); ok {
			read[match.Field] = true
		}
	})
	for i := range s.Fields {
		if err != nil || read[i] {
			fields = append(fields, i)
		}
	}
	return fields
}

// HidingFields names the fields in which a missing value can pass the rule, as in
// `private != true`. A build that loses the values of such a field shows people who
// were hidden.
func HidingFields(s *schema.Schema) (names []string) {
	rule, err := parseRule(s, &binding{checking: true})
	if err != nil {
		return nil
	}
	eachLeaf(rule, false, func(leaf Filter, negated bool) {
		match, ok := leaf.(Match)
		if ok && negated && match.Field != IDField && !slices.Contains(names, s.Fields[match.Field].Name) {
			names = append(names, s.Fields[match.Field].Name)
		}
	})
	return names
}
