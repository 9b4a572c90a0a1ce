package schema

import (
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Columns are names, or dotted paths, in the input. A manifest has a lone one as a string,
// which is all that format 1 knew.
type Columns []string

// MarshalJSON implements json.Marshaler.
func (c Columns) MarshalJSON() ([]byte, error) {
	if len(c) == 1 {
		return json.Marshal(c[0])
	}
	return json.Marshal([]string(c))
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Columns) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil && one != "" {
		*c = Columns{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(c))
}

// Columns returns where the field's value is in the input.
func (f *Field) Columns() Columns {
	if len(f.From) == 0 {
		return Columns{f.Name}
	}
	return f.From
}

// IsJoined reports whether the field's value is made of several columns.
func (f *Field) IsJoined() bool { return len(f.From) > 1 }

// from reads a column, or a list of them.
func (l *loader) from(n node, t Type) (columns Columns) {
	if !n.Given() {
		return nil
	}
	if n.YAML.Kind == yaml.ScalarNode {
		return Columns{l.Text(n, "")}
	}
	if !l.Is(n, yaml.SequenceNode, "a column, or a list of columns such as [family, given]") {
		return nil
	}
	items := l.List(n)
	if len(items) == 0 || len(items) > maxJoinedColumns {
		l.Fail(n, "must list from 1 to %d columns", maxJoinedColumns)
		return nil
	}
	switch {
	case t == Place && len(items) > 2:
		l.Fail(n, "a place comes from one column, or from two: [latitude, longitude]")
	case t != Place && len(items) > 1 && !t.IsText():
		l.Fail(n, "only a name, a text or a place can join several columns, and this field is of type %s", t)
	}
	for _, item := range items {
		column := l.Text(l.Require(item), "")
		if slices.Contains(columns, column) {
			l.Fail(item, "%q is already in the list", column)
		}
		columns = append(columns, column)
	}
	if t == Place && len(columns) == 2 && (NamesLongitude(columns[0]) || NamesLatitude(columns[1])) {
		l.Fail(n, "the latitude comes first; write [%s, %s]", columns[1], columns[0])
	}
	return columns
}
