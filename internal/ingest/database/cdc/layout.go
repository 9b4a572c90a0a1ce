package cdc

import (
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// layout is where an SQL table has its columns just now.
type Layout struct {
	Table
	Names      []string
	KeyColumns []int
	// guardedColumns are the keys, and those that decide who is shown.
	GuardedColumns []int
}

func NewLayout(t Table, names []string) (Layout, error) {
	l := Layout{Table: t, Names: names}
	if t.IsPositional() {
		if len(names) < 2 {
			return l, changelog.Fatalf("an edge needs two columns, but %s has one", t.Name)
		}
		l.KeyColumns = []int{0, 1}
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
		i := ColumnOf(names, path)
		if i < 0 {
			return l, changelog.Fatalf("%s has no column %q, which the visibility rule or the retention reads, only %q; "+
				"give the column its name back, or rebuild the index with a schema that fits the table", t.Name, path, names)
		}
		l.GuardedColumns = append(l.GuardedColumns, i)
	}
	return l, nil
}

// loggedLayout is newLayout for rows that were logged when the table had other
// columns than its present ones. It can make up for one that has been renamed since.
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
		return l, changelog.Fatalf("the log has rows of %s from when its columns were %q, which lack an id or what the visibility rule "+
			"or the retention reads; start again from a snapshot", t.Name, logged)
	}
	return l, nil
}

func ColumnChanged(t Table, column string) error {
	return BulkChange(t.Name+"."+column+", which decides who is shown,", "added, replaced or redefined")
}

func FirstColumnsChanged(t Table) error {
	return changelog.Fatalf("the first two columns of %s may no longer be the ends of an edge; name those with the option EdgeColumns", t.Name)
}

// firstOfEach returns the names in a server's list of columns.
func FirstColumn(rows [][]string) (names []string) {
	for _, row := range rows {
		names = append(names, row[0])
	}
	return names
}

// needs reports whether a column has a bearing on the index.
func (l Layout) Needs(column int) bool {
	return slices.Contains(l.KeyColumns, column) || l.Reads(l.Names[column])
}

// version appends as JSON a column's value in one version of a row.
type RowVersion func(dst []byte, column int) ([]byte, error)

// write notes a row's change. Either version may be nil.
func (l Layout) Write(x *Transaction, before, after RowVersion) error {
	old, err := l.row(before, false)
	if err != nil {
		return err
	}
	current, err := l.row(after, l.HoldsDocuments())
	if err != nil {
		return err
	}
	x.Write(l.Table, old, current)
	return nil
}

func (l Layout) row(value RowVersion, whole bool) (r *Row, err error) {
	if value == nil {
		return nil, nil
	}
	r = new(Row)
	for i, column := range l.KeyColumns {
		if r.Key[i], err = value(nil, column); err != nil {
			return nil, err
		}
	}
	if !whole {
		return r, nil
	}
	object := append(make([]byte, 0, 32*len(l.Names)), '{')
	for column, name := range l.Names {
		if object, err = value(append(rowjson.AppendString(object, []byte(name)), ':'), column); err != nil {
			return nil, err
		}
		object = append(object, ',')
	}
	object[len(object)-1] = '}'
	r.Object = object
	return r, nil
}
