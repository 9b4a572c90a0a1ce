package plainscan

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// Request is a search whose query, filter and sort are trees. They shadow the text
// fields of the same names, which stay empty. The scan evaluates the trees and the
// engine gets Text, so a mistake in the engine's parsers shows as a wrong answer.
type Request struct {
	search.Request
	Query  []Clause
	Filter Filter
	Sort   []SortKey
}

// MarshalJSON writes the request as the engine gets it.
func (r Request) MarshalJSON() ([]byte, error) { return json.Marshal(r.Text()) }

// Clause holds when any of its terms does. A query needs all of its clauses to hold.
type Clause []Term

// Term holds when its text, once folded, occurs in some searched field or, with Exclude, in
// none. Unless it is excluded or quoted, it also holds when a name field forgives it.
type Term struct {
	Text    string
	Exclude bool `json:",omitempty"`
	// Quoted asks for quotes around a text that does not need them.
	Quoted bool `json:",omitempty"`
}

func (t Term) isQuoted() bool {
	isOperator := t.Text == "OR" || !t.Exclude && len(t.Text) > 1 && t.Text[0] == '-'
	return t.Quoted || isOperator || strings.ContainsFunc(t.Text, unicode.IsSpace)
}

// Terms returns the query that asks for all of some terms.
func Terms(texts ...string) (query []Clause) {
	for _, text := range texts {
		query = append(query, Clause{{Text: text}})
	}
	return query
}

// These fields say how a document is related to the viewer.
const (
	hopsField      = "_hops"
	mutualField    = "_mutual"
	closenessField = "_closeness"
)

func (r Request) sortsBy(field string) bool {
	return slices.ContainsFunc(r.Sort, func(key SortKey) bool { return key.Field == field })
}

// readsSecondDegree reports whether _hops or _mutual decides a request's hits or their order.
func (r Request) readsSecondDegree() bool {
	return r.sortsBy(hopsField) || r.sortsBy(mutualField) || r.Filter.reads(hopsField) || r.Filter.reads(mutualField)
}

func (f Filter) reads(field string) bool {
	return f.Field == field || slices.ContainsFunc(f.Operands, func(operand Filter) bool { return operand.reads(field) })
}

// SortKey orders hits by a field of the schema or of the graph, by "id" or by "_score".
type SortKey struct {
	Field      string
	Descending bool `json:",omitempty"`
}

// Filter is the tree of a filter or of a visibility rule. Every document passes the zero Filter.
type Filter struct {
	// Op is AND, OR or NOT, which have Operands. Or else it is one of =, <, <=, >, >=,
	// TO, IN and EXISTS, which have a Field and Values, or WITHIN, which has a Field and a Circle.
	Op       string
	Operands []Filter `json:",omitempty"`
	// Field is a field of the schema, "id", "_friend", "_hops" or "_mutual".
	Field string `json:",omitempty"`
	// Each value has the field's type as in a Document, or is a string or json.Number
	// that can be read as that type, or is a Variable.
	Values []any   `json:",omitempty"`
	Circle *Circle `json:",omitempty"`
}

// Variable stands for a value in a visibility rule, or for the list after IN. It is
// "$viewer", or "$claims." and a name.
type Variable string

// IsFriend and IsViewer hold for the viewer's friends, and for the viewer.
var (
	IsFriend = Where("_friend", "=", true)
	IsViewer = Where("id", "=", Variable("$viewer"))
)

// Where compares a field, as in Where("age", "TO", "20", "39") or Where("age", "EXISTS").
func Where(field, op string, values ...any) Filter {
	return Filter{Op: op, Field: field, Values: values}
}

// Within holds for a place in a circle, or on its edge.
func Within(field string, c *Circle) Filter { return Filter{Op: "WITHIN", Field: field, Circle: c} }

// Claim returns the variable for a claim.
func Claim(name string) Variable { return Variable("$claims." + name) }

// And holds when all of its operands do.
func And(operands ...Filter) Filter { return Filter{Op: "AND", Operands: operands} }

// Or holds when any of its operands does.
func Or(operands ...Filter) Filter { return Filter{Op: "OR", Operands: operands} }

// Not holds when its operand does not. It also stands for != and NOT IN.
func Not(operand Filter) Filter { return Filter{Op: "NOT", Operands: []Filter{operand}} }
