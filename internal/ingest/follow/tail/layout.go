package tail

import (
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// layout is where an SQL table has its columns just now.
type layout struct {
	table
	names      []string
	keyColumns []int
	// guardedColumns are the keys, and those that decide who is shown.
	guardedColumns []int
}

func newLayout(t table, names []string) (layout, error) {
	l := layout{table: t, names: names}
	if t.isPositional() {
		if len(names) < 2 {
			return l, fatalf("an edge needs two columns, but %s has one", t.name)
		}
		l.keyColumns = []int{0, 1}
	}
	for _, key := range t.keys {
		i := slices.Index(names, key)
		if i < 0 {
			return l, fatalf("%s has no column %q, only %q", t.name, key, names)
		}
		l.keyColumns = append(l.keyColumns, i)
	}
	l.guardedColumns = slices.Clone(l.keyColumns)
	for _, path := range t.guarded {
		i := columnOf(names, path)
		if i < 0 {
			return l, fatalf("%s has no column %q, which the visibility rule or the retention reads, only %q; "+
				"give the column its name back, or rebuild the index with a schema that fits the table", t.name, path, names)
		}
		l.guardedColumns = append(l.guardedColumns, i)
	}
	return l, nil
}

// loggedLayout is newLayout for rows that were logged when the table had other
// columns than its present ones. It can make up for one that has been renamed since.
func loggedLayout(t table, logged, present []string) (layout, error) {
	if l, err := newLayout(t, logged); err == nil {
		return l, nil
	}
	l, err := newLayout(t, present)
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
		return l, fatalf("the log has rows of %s from when its columns were %q, which lack an id or what the visibility rule "+
			"or the retention reads; start again from a snapshot", t.name, logged)
	}
	return l, nil
}

func errColumnChanged(t table, column string) error {
	return errWholesale(t.name+"."+column+", which decides who is shown,", "added, replaced or redefined")
}

func errFirstColumnsChanged(t table) error {
	return fatalf("the first two columns of %s may no longer be the ends of an edge; name those with the option EdgeColumns", t.name)
}

// firstOfEach returns the names in a server's list of columns.
func firstOfEach(rows [][]string) (names []string) {
	for _, row := range rows {
		names = append(names, row[0])
	}
	return names
}

// needs reports whether a column has a bearing on the index.
func (l layout) needs(column int) bool {
	return slices.Contains(l.keyColumns, column) || l.reads(l.names[column])
}

// version appends as JSON a column's value in one version of a row.
type version func(dst []byte, column int) ([]byte, error)

// write notes a row's change. Either version may be nil.
func (l layout) write(x *transaction, before, after version) error {
	old, err := l.row(before, false)
	if err != nil {
		return err
	}
	current, err := l.row(after, l.holdsDocuments())
	if err != nil {
		return err
	}
	x.write(l.table, old, current)
	return nil
}

func (l layout) row(value version, whole bool) (r *row, err error) {
	if value == nil {
		return nil, nil
	}
	r = new(row)
	for i, column := range l.keyColumns {
		if r.key[i], err = value(nil, column); err != nil {
			return nil, err
		}
	}
	if !whole {
		return r, nil
	}
	object := append(make([]byte, 0, 32*len(l.names)), '{')
	for column, name := range l.names {
		if object, err = value(append(database.AppendString(object, []byte(name)), ':'), column); err != nil {
			return nil, err
		}
		object = append(object, ',')
	}
	object[len(object)-1] = '}'
	r.object = object
	return r, nil
}
