package query

import (
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/engine/schema"
)

// These take the place of a position in the schema, for the fields that no schema declares.
const (
	IDField = -1 - iota
	ScoreField
	HopsField
	MutualField
	ClosenessField
)

// field is what a name in a request refers to.
type field struct {
	schema.Field
	position int
}

// The fields that no schema declares.
var (
	idField     = field{schema.Field{Name: "id", Type: schema.Keyword}, IDField}
	ownIDField  = field{schema.Field{Name: "_id", Type: schema.Keyword}, IDField} // always the id, even if a schema has a field called "id"
	scoreField  = field{schema.Field{Name: "_score", Type: schema.Float}, ScoreField}
	friendField = field{Field: schema.Field{Name: "_friend", Type: schema.Bool}} // becomes Friend, so has no position

	hopsField      = field{schema.Field{Name: "_hops", Type: schema.Int}, HopsField}
	mutualField    = field{schema.Field{Name: "_mutual", Type: schema.Int}, MutualField}
	closenessField = field{schema.Field{Name: "_closeness", Type: schema.Float}, ClosenessField}

	builtInFields = []field{idField, ownIDField, scoreField, friendField, hopsField, mutualField, closenessField}
)

// builtInUses says where each of builtInFields may stand, for the message to someone who has put it elsewhere.
var builtInUses = map[string]string{
	idField.Name:        "filters and sorts",
	ownIDField.Name:     "filters and sorts",
	scoreField.Name:     "sorts",
	friendField.Name:    "filters; a sort or a facet can use _hops, which is 1 for a friend",
	hopsField.Name:      "filters, sorts, facets and stats",
	mutualField.Name:    "filters, sorts, facets and stats",
	closenessField.Name: "sorts",
}

// FieldAt describes the field at a position, which may be that of a built-in one.
func FieldAt(s *schema.Schema, position int) *schema.Field {
	if position >= 0 {
		return &s.Fields[position]
	}
	i := slices.IndexFunc(builtInFields, func(f field) bool { return f.position == position })
	return &builtInFields[i].Field
}

// OfSecondDegree reports whether a field's values come from the friends of the viewer's friends.
func OfSecondDegree(position int) bool { return position == HopsField || position == MutualField }

// resolve finds a name among the schema's fields or else the built-in ones
// given. A hidden field gets the same error as an absent one, so as not to reveal it.
func resolve(s *schema.Schema, name string, builtIn ...field) (field, error) {
	if i := s.FieldIndex(name); i >= 0 {
		if !s.Fields[i].Hidden {
			return field{s.Fields[i], i}, nil
		}
	} else if i := slices.IndexFunc(builtIn, func(f field) bool { return f.Name == name }); i >= 0 {
		return builtIn[i], nil
	}

	switch {
	case s.FieldIndex(name) >= 0: // hidden
	case builtInUses[name] != "":
		return field{}, fmt.Errorf("%q cannot be used here; it is for %s", name, builtInUses[name])
	case name == s.ID && s.FieldIndex(idField.Name) < 0:
		return field{}, fmt.Errorf("unknown field %q; in a request, the id column is called %q", name, idField.Name)
	}

	var known []string
	for _, f := range s.Fields {
		if !f.Hidden {
			known = append(known, f.Name)
		}
	}
	for _, f := range builtIn {
		if s.FieldIndex(f.Name) < 0 {
			known = append(known, f.Name)
		}
	}
	return field{}, unknown("field", name, known)
}

func unknown(kind, name string, known []string) error {
	name = clip(name)
	if nearest := suggest.Nearest(name, known); nearest != "" {
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, nearest)
	}
	return fmt.Errorf("unknown %s %q", kind, name)
}
