package convert

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// columnSet matches the names in one input to those that a schema looks for.
type columnSet struct {
	// id is nil for a schema without one.
	id     *column
	byName map[string]*column
	// byLooseName holds the schema's columns that another spelling may fill.
	byLooseName map[string][]*column
	// recent holds the column at each position of the row before, which saves
	// looking names up while rows keep their order.
	recent []*column
	// inPatch is set while the cells of a patch are stored.
	inPatch bool
	// ignored lists the names that no field uses, of which TakeIgnored has returned some.
	ignored []string
	taken   int
}

// column is what is known about one name.
type column struct {
	name string
	// fields are the positions of those that take their values from here.
	fields []int
	// isAmount is set if they are all floats, and the column is not the id.
	isAmount bool
	// part is what the row numbered lastRow has here for a text that joins columns, and
	// degrees is what it has for a place that does.
	part, degrees schema.Value
	// like are the schema's other columns of which this is a loose spelling.
	like []*column
	// lastRow is the number of the last row that had this column, and lastLooseRow that
	// of the last that had it under a loose spelling. Zero is none.
	lastRow, lastLooseRow int
	ignored               bool
}

// maxIgnored bounds what is remembered of files whose every row has new names.
const maxIgnored = 1000

// ColumnNames returns the names that a schema looks for in a row.
func ColumnNames(s *schema.Schema) (names []string) {
	if s.ID != "" {
		names = append(names, s.ID)
	}
	for i := range s.Fields {
		names = append(names, s.Fields[i].Columns()...)
	}
	return names
}

func newColumnSet(s *schema.Schema) columnSet {
	c := columnSet{byName: map[string]*column{}, byLooseName: map[string][]*column{}}
	for _, name := range ColumnNames(s) {
		if c.byName[name] != nil {
			continue
		}
		c.byName[name] = &column{name: name}
		loose := schema.LooseName(name)
		c.byLooseName[loose] = append(c.byLooseName[loose], c.byName[name])
	}
	for loose, alike := range c.byLooseName {
		// Two fields whose names differ only in spelling are meant to have different values.
		others := slices.DeleteFunc(slices.Clone(alike), func(col *column) bool { return s.FieldIndex(col.name) >= 0 })
		if len(alike)-len(others) > 1 {
			delete(c.byLooseName, loose)
			continue
		}
		for i, col := range alike {
			col.like = append(col.like, alike[:i]...)
			col.like = append(col.like, alike[i+1:]...)
		}
	}
	for i := range s.Fields {
		for _, name := range s.Fields[i].Columns() {
			col := c.byName[name]
			col.isAmount = s.Fields[i].Type == schema.Float && name != s.ID && (col.isAmount || col.fields == nil)
			col.fields = append(col.fields, i)
		}
	}
	c.id = c.byName[s.ID]
	return c
}

// KeepColumnsApart stops one of the schema's columns from standing in for another. It is for
// the export of an index, in which a field is absent only because it has no value.
func (c *Converter) KeepColumnsApart() {
	for _, col := range c.byName {
		col.like = nil
	}
}

// isWanted reports whether the schema looks for a column under exactly its name.
func (c *columnSet) isWanted(col *column) bool { return len(col.fields) > 0 || col == c.id }

// setLoosely stores a cell in each column of which its name is a loose spelling, unless the
// row has the exact one. A second loose spelling goes to the same column, so that set reports
// it as a repeat.
func (c *Converter) setLoosely(col *column, cell *rowfmt.Cell, r *rowfmt.Row, faults *rowfmt.Error) *rowfmt.Error {
	used := c.isWanted(col)
	// Every patch has the id, which must not overwrite a field that is merely spelled like it.
	onlyID := c.inPatch && (col == c.id || slices.Contains(col.like, c.id))
	for _, like := range col.like {
		if onlyID && like != c.id {
			continue
		}
		if like.lastRow != c.row || like.lastLooseRow == c.row {
			like.lastLooseRow = c.row
			faults = c.set(like, cell, r, faults)
			used = true
		}
	}
	if !used {
		return c.set(col, cell, r, faults)
	}
	return faults
}

// column looks up the name at a position of a row. Positions must be asked for in order.
func (c *columnSet) column(position int, name []byte) *column {
	if position < len(c.recent) && c.recent[position].name == string(name) {
		return c.recent[position]
	}
	col := c.byName[string(name)]
	if col == nil {
		col = &column{name: string(name), like: c.byLooseName[schema.LooseName(string(name))]}
		if len(c.byName) < schema.MaxFields+maxIgnored {
			c.byName[col.name] = col
		}
	}
	if position == len(c.recent) {
		c.recent = append(c.recent, nil)
	}
	c.recent[position] = col
	return col
}

// ignore notes, once, that a column goes unused.
func (c *columnSet) ignore(col *column) {
	if !col.ignored && col.name != "" && len(c.ignored) < maxIgnored {
		col.ignored = true
		c.ignored = append(c.ignored, col.name)
	}
}

// IgnoredNotice is the format of a notice of TakeIgnored's names. It takes the name of
// the input, and then the list.
const IgnoredNotice = "%s: ignoring columns that the schema lacks: %s"

// TakeIgnored returns the columns that the schema lacks, of those met since its last call.
func (c *Converter) TakeIgnored() []string {
	fresh := c.ignored[c.taken:]
	c.taken = len(c.ignored)
	return fresh
}

// Absent returns the fields that no row or header so far has had a column for, and the
// columns that have been lacking from the fields that had only some of theirs.
func (c *Converter) Absent() (fields []schema.Field, parts []string) {
	for _, f := range c.schema.Fields {
		lacking := slices.DeleteFunc(slices.Clone(f.Columns()), func(name string) bool { return c.byName[name].lastRow > 0 })
		if len(lacking) == len(f.Columns()) {
			fields = append(fields, f)
		} else {
			parts = append(parts, lacking...)
		}
	}
	return fields, parts
}

// UseHeader learns a table's columns ahead of its rows. It also tries the first rows, so
// that a 12,5 among them settles the meaning of a 1,234 above it as well as below.
func (c *Converter) UseHeader(table *rowfmt.Table) error {
	advice := "name the id's column with id: in the schema, or give a file that has no header the option Columns"
	if rowfmt.LooksLikeData(table.Columns()) {
		advice = rowfmt.MissingHeaderAdvice
	}
	if _, err := table.RequireColumn(c.id.name, advice); err != nil {
		return err
	}
	c.row++
	used := map[string]bool{}
	for _, name := range ColumnNames(c.schema) {
		spelling, err := table.FindColumn(name)
		if err != nil {
			return err
		}
		if col := c.byName[name]; spelling == name || spelling != "" && c.byLooseName[schema.LooseName(name)] != nil {
			col.lastRow = c.row
			used[spelling] = true
		}
	}
	for i, name := range table.Columns() {
		if col := c.column(i, []byte(name)); !used[name] {
			c.ignore(col)
		}
	}
	for _, r := range table.Preview() {
		_ = c.Convert(&r) // a fault is reported when the row is read
	}
	return nil
}
