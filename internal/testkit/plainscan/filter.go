package plainscan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// ErrForbidden is the answer to a request whose claims do not fit the rule.
var ErrForbidden = errors.New("a claim is absent, empty or of the wrong type")

// bind returns f with the request's values in place of its variables, and with every
// value of its field's type.
func (s *Scanner) bind(f Filter, r Request) (Filter, error) {
	bound := Filter{Op: f.Op, Field: f.Field, Circle: f.Circle}
	for _, operand := range f.Operands {
		operand, err := s.bind(operand, r)
		if err != nil {
			return bound, err
		}
		bound.Operands = append(bound.Operands, operand)
	}
	for _, value := range f.Values {
		if value == Variable("$viewer") {
			bound.Values = append(bound.Values, r.Viewer)
			continue
		}
		entries := []any{value}
		if variable, ok := value.(Variable); ok {
			entries[0] = r.Claims[strings.TrimPrefix(string(variable), "$claims.")]
			if f.Op == "IN" {
				entries, _ = entries[0].([]any)
			}
			if len(entries) == 0 || slices.Contains(entries, "") {
				return bound, ErrForbidden
			}
		}
		for _, entry := range entries {
			typed, err := s.convert(f.Field, entry)
			if err != nil {
				return bound, errors.Join(ErrForbidden, err)
			}
			bound.Values = append(bound.Values, typed)
		}
	}
	return bound, nil
}

// convert gives a literal or a claim the type of a field, if docs/reference/schema.md lets it fit.
func (s *Scanner) convert(field string, value any) (any, error) {
	kind := schema.Keyword
	if i := s.schema.FieldIndex(field); i >= 0 {
		kind = s.schema.Fields[i].Type
	} else if field == "_friend" {
		kind = schema.Bool
	} else if field == hopsField || field == mutualField {
		kind = schema.Int
	}
	switch value := value.(type) {
	case int64, float64, time.Time:
		return value, nil
	case bool:
		if kind == schema.Bool {
			return value, nil
		}
	case json.Number:
		if kind != schema.Keyword || field == "id" {
			return ParseValue(kind, value.String())
		}
	case string:
		return ParseValue(kind, value)
	}
	return nil, ErrForbidden
}

// ParseValue reads the usual spelling of a value, and gives it the type that it has in a Document.
func ParseValue(kind schema.Type, text string) (any, error) {
	switch kind {
	case schema.Int:
		return strconv.ParseInt(text, 10, 64)
	case schema.Float:
		return strconv.ParseFloat(text, 64)
	case schema.Bool:
		return strconv.ParseBool(text)
	case schema.Time:
		return time.Parse(time.RFC3339Nano, text)
	case schema.Place:
		var p Place
		_, err := fmt.Sscanf(text, "%g,%g", &p[0], &p[1])
		return p, err
	}
	return text, nil
}

// passes evaluates a filter that bind has returned.
func (s *Scanner) passes(f Filter, d *document, v viewer) bool {
	passes := func(operand Filter) bool { return s.passes(operand, d, v) }
	switch f.Op {
	case "", "AND":
		return !slices.ContainsFunc(f.Operands, func(operand Filter) bool { return !passes(operand) })
	case "OR":
		return slices.ContainsFunc(f.Operands, passes)
	case "NOT":
		return !passes(f.Operands[0])
	}
	return slices.ContainsFunc(s.values(d, f.Field, v), f.accepts)
}

// accepts applies a comparison to one value of a document.
func (f Filter) accepts(value any) bool {
	switch f.Op {
	case "EXISTS":
		return true
	case "WITHIN":
		return f.Circle.margin(value.(Place)) >= 0
	case "=", "IN":
		return slices.ContainsFunc(f.Values, func(other any) bool { return compare(value, other) == 0 })
	case "TO":
		return compare(value, f.Values[0]) >= 0 && compare(value, f.Values[1]) <= 0
	}
	// The operator lists the outcomes that it accepts, as <= does < and =.
	return strings.Contains(f.Op, []string{"<", "=", ">"}[1+compare(value, f.Values[0])])
}

// compare returns -1, 0 or 1 for two values of one type.
func compare(a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case time.Time:
		return a.Compare(b.(time.Time))
	case bool:
		return cmp.Compare(oneIf(a), oneIf(b.(bool)))
	}
	return cmp.Compare(a.(string), b.(string))
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
