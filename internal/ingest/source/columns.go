package source

import "github.com/tsute-search/tsute/internal/engine/schema"

// columnSet matches the names in one input to those that a schema looks for.
type columnSet struct {
	// id is nil for a schema without one.
	id     *column
	byName map[string]*column
	// byLooseName holds nil where two of the schema's columns share a loose name.
	byLooseName map[string]*column
	// recent holds the column at each position of the row before, which saves
	// looking names up while rows keep their order.
	recent []*column
	// unknown lists the first names that were ignored.
	unknown []string
}

// column is what is known about one name.
type column struct {
	name string
	// fields are those that take their values from here.
	fields []int
	// like is the schema's column of which this is another spelling.
	like *column
	// lastRow is the last row that had this name, and lastLoose the last that
	// had another spelling in its place.
	lastRow, lastLoose int
	ignored            bool
}

// maxUnknown bounds what is remembered of files whose every row has new names.
const maxUnknown = 1000

// columnNames returns the names that a schema looks for in a row.
func columnNames(s *schema.Schema) []string {
	var names []string
	if s.ID != "" {
		names = append(names, s.ID)
	}
	for i := range s.Fields {
		names = append(names, s.Fields[i].Column())
	}
	return names
}

func newColumnSet(s *schema.Schema) columnSet {
	c := columnSet{byName: map[string]*column{}, byLooseName: map[string]*column{}}
	for _, name := range columnNames(s) {
		if c.byName[name] != nil {
			continue
		}
		col, loose := &column{name: name}, schema.LooseName(name)
		c.byName[name] = col
		if _, taken := c.byLooseName[loose]; taken {
			col = nil
		}
		c.byLooseName[loose] = col
	}
	for i := range s.Fields {
		col := c.byName[s.Fields[i].Column()]
		col.fields = append(col.fields, i)
	}
	c.id = c.byName[s.ID]
	return c
}

func (c *columnSet) column(position int, name []byte) *column {
	if position < len(c.recent) && c.recent[position].name == string(name) {
		return c.recent[position]
	}
	col := c.byName[string(name)]
	if col == nil {
		col = &column{name: string(name), like: c.byLooseName[schema.LooseName(string(name))]}
		if len(c.byName) < schema.MaxFields+maxUnknown {
			c.byName[col.name] = col
		}
	}
	if position == len(c.recent) {
		c.recent = append(c.recent, nil)
	}
	c.recent[position] = col
	return col
}

func (c *columnSet) uses(col *column) bool { return len(col.fields) > 0 || col == c.id }

const ignoringColumns = "%s: ignoring columns that the schema lacks: %s"

// ignore notes, once, that a column goes unused.
func (c *columnSet) ignore(col *column) {
	if !col.ignored && col.name != "" && len(c.unknown) < maxUnknown {
		col.ignored, c.unknown = true, append(c.unknown, col.name)
	}
}
