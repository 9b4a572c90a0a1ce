package cdc

import (
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// Layout says where the columns that matter lie in the rows of an SQL table.
type Layout struct {
	Table
	// Names are those of all the columns. The other fields are indexes into it.
	Names      []string
	KeyColumns []int
	// GuardedColumns are the keys, and those that decide who is shown.
	GuardedColumns []int
	// WeightColumn is -1 unless the rows are edges with weights.
	WeightColumn int
}

// NewLayout finds a table's keys and guarded columns among names. It fails if one is missing.
func NewLayout(t Table, names []string) (Layout, error) {
	l := Layout{Table: t, Names: names, WeightColumn: slices.Index(names, t.Weight)}
	if t.Weight != "" && l.WeightColumn < 0 {
		return l, changelog.Fatalf("%s has no column %q, which the option EdgeWeight names, only %q", t.Name, t.Weight, names)
	}
	for i := 0; t.IsPositional() && len(l.KeyColumns) < 2; i++ {
		if i == len(names) {
			return l, changelog.Fatalf("an edge needs two columns for its ends, but %s has only %q", t.Name, names)
		}
		if i != l.WeightColumn {
			l.KeyColumns = append(l.KeyColumns, i)
		}
	}
	for _, key := range t.Keys {
		i := slices.Index(names, key)
		if i < 0 {
			return l, changelog.Fatalf("%s has no column %q, only %q", t.Name, key, names)
		}
		l.KeyColumns = append(l.KeyColumns, i)
	}
	l.GuardedColumns = slices.Clone(l.KeyColumns)
	for _, path := range t.guarded {
		i := FindColumn(names, path)
		if i < 0 {
			return l, changelog.Fatalf("%s has no column %q, which the visibility rule or the retention reads, only %q; "+
				"give the column its name back, or rebuild the index with a schema that fits the table", t.Name, path, names)
		}
		l.GuardedColumns = append(l.GuardedColumns, i)
	}
	return l, nil
}

// LoggedLayout is NewLayout for logged rows, whose columns may have had other names than
// the table has at present. If the logged names will not do, and exactly one differs from
// the present ones, that column is taken to have been renamed, and the present names are used.
func LoggedLayout(t Table, logged, present []string) (Layout, error) {
	if l, err := NewLayout(t, logged); err == nil {
		return l, nil
	}
	l, err := NewLayout(t, present)
	if err != nil {
		return l, err
	}
	differences := 0
	for i := range min(len(logged), len(present)) {
		if logged[i] != present[i] {
			differences++
		}
	}
	if len(logged) != len(present) || differences != 1 {
		return l, changelog.Fatalf("the log has rows of %s from when its columns were %q, which lack an id, the weight, or what the visibility rule "+
			"or the retention reads; start again from a snapshot", t.Name, logged)
	}
	return l, nil
}

// Column returns one value from each row of a query's result.
func Column(rows [][]string, i int) (values []string) {
	for _, row := range rows {
		values = append(values, row[i])
	}
	return values
}

// Needs reports whether a column has a bearing on the index.
func (l Layout) Needs(column int) bool {
	return slices.Contains(l.KeyColumns, column) || l.Reads(l.Names[column])
}

// RowVersion is a row as it was before or after a change. It appends the value of one
// column as JSON.
type RowVersion func(dst []byte, column int) ([]byte, error)

// Write adds a row's change to a transaction. An insert has no version before, and a delete
// none after.
func (l Layout) Write(x *Transaction, before, after RowVersion) error {
	old, err := l.keys(before)
	if err != nil {
		return err
	}
	current, err := l.row(after)
	if err != nil {
		return err
	}
	x.Write(l.Table, old, current)
	return nil
}

// keys encodes those of a version, which may be all that the log has of an old one.
func (l Layout) keys(value RowVersion) (r *Row, err error) {
	if value == nil {
		return nil, nil
	}
	r = new(Row)
	for i, column := range l.KeyColumns {
		if r.Key[i], err = value(nil, column); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// row encodes the keys of a version, and an edge's weight or the object of a document's columns.
func (l Layout) row(value RowVersion) (*Row, error) {
	r, err := l.keys(value)
	if r != nil && l.WeightColumn >= 0 {
		r.Weight, err = value(nil, l.WeightColumn)
	}
	if r == nil || !l.HoldsDocuments() {
		return r, err
	}
	object := append(make([]byte, 0, 32*len(l.Names)), '{')
	for column, name := range l.Names {
		object = append(rowjson.AppendString(object, []byte(name)), ':')
		if object, err = value(object, column); err != nil {
			return nil, err
		}
		object = append(object, ',')
	}
	object[len(object)-1] = '}'
	r.Object = object
	return r, nil
}
