// Package convert turns rows into documents by a schema, whatever format they came in.
// It also carries stored documents over to another schema, and writes them back as rows.
package convert

import (
	"slices"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// Converter turns the rows of one input into documents. It learns from the rows how the
// input writes its numbers, and so is neither for several inputs nor for concurrent use.
type Converter struct {
	// Document is the row last converted. It shares no memory with the row. Its slices
	// are reused for the next, but its strings may be kept.
	Document schema.Document

	columnSet
	schema *schema.Schema
	paths  *rowfmt.Paths
	lists  rowfmt.ListParser
	places placeParser
	// notations say how each field's values are written in rows of this layout.
	notations []schema.Notation
	layout    *rowfmt.Layout
	// row numbers the current row, from 1.
	row int
	// loose holds the positions of the current row's cells whose names match only loosely.
	loose []int
	// ownNames are the columns of AcceptFieldNames.
	ownNames []*column
	// joins are the fields that have several columns.
	joins []join
	// parser and object serve ConvertObject.
	parser rowfmt.JSONParser
	object rowfmt.Row
}

// New returns a Converter for one input.
func New(s *schema.Schema) *Converter {
	c := &Converter{columnSet: newColumnSet(s), schema: s, paths: rowfmt.NewPaths(ColumnNames(s))}
	c.Document.Values = make([][]schema.Value, len(s.Fields))
	c.joins = c.joinsOf(s)
	c.useLayout(nil)
	return c
}

func (c *Converter) useLayout(l *rowfmt.Layout) {
	c.layout = l
	c.notations = c.notations[:0]
	for _, f := range c.schema.Fields {
		c.notations = append(c.notations, schema.Notation{Type: f.Type, Format: f.Format, CommaLikely: l.SuggestsDecimalComma()})
	}
}

// AcceptFieldNames lets a field that has a from: come under its own name instead, in a
// row that lacks the columns of its from:. The document of a change may be written either way.
func (c *Converter) AcceptFieldNames() {
	names := ColumnNames(c.schema)
	for i, f := range c.schema.Fields {
		if c.byName[f.Name] == nil {
			c.byName[f.Name] = &column{name: f.Name, ignored: true}
			c.ownNames = append(c.ownNames, &column{name: f.Name, fields: []int{i}})
		}
		// A path such as home.lat would otherwise use up the array that stands under home.
		if f.Type == schema.Place {
			names = append(names, f.Name)
		}
	}
	c.paths = rowfmt.NewPaths(names)
}

// ConvertObject is Convert for the text of a JSON object. The layout may be nil.
func (c *Converter) ConvertObject(text []byte, layout *rowfmt.Layout) *rowfmt.Error {
	c.parser.Parse(&c.object, 0, text)
	if c.object.Fault != nil {
		return c.object.Fault
	}
	c.object.Layout = layout
	return c.Convert(&c.object)
}

// Convert overwrites c.Document with a row, or returns all of the row's faults.
func (c *Converter) Convert(r *rowfmt.Row) *rowfmt.Error {
	if faults := c.setCells(r); faults != nil {
		return faults
	}
	return c.setDerived(r, c.joins, nil)
}

// setCells starts a new document, and stores each cell of a row in its column.
func (c *Converter) setCells(r *rowfmt.Row) (faults *rowfmt.Error) {
	if len(r.Raw) > schema.MaxDocumentBytes {
		return &rowfmt.Error{Cause: rowfmt.ErrLongRow}
	}
	if fault := c.paths.Expand(r); fault != nil {
		return fault
	}
	if r.Layout != c.layout {
		c.useLayout(r.Layout)
	}
	c.row++
	for i, values := range c.Document.Values {
		c.Document.Values[i] = values[:0]
	}
	c.loose = c.loose[:0]
	for i := range r.Cells {
		col := c.column(i, r.Cells[i].Name)
		if col.like != nil {
			c.loose = append(c.loose, i)
		}
		if col.like == nil || c.isWanted(col) {
			faults = c.set(col, &r.Cells[i], r, faults)
		}
	}
	for _, i := range c.loose {
		faults = c.setLoosely(c.recent[i], &r.Cells[i], r, faults)
	}
	if c.id != nil && c.id.lastRow != c.row {
		return faults.And(r.LacksID(c.id.name))
	}
	return faults
}

// setDerived stores the fields that depend on more than one cell: those that may come
// under their own names, and some that join columns.
func (c *Converter) setDerived(r *rowfmt.Row, joins []join, faults *rowfmt.Error) *rowfmt.Error {
	for _, own := range c.ownNames {
		faults = c.setOwnName(own, r, faults)
	}
	for _, j := range joins {
		if len(c.Document.Values[j.field]) == 0 { // or else it came under its own name
			faults = c.setJoined(j, faults)
		}
	}
	return faults
}

// hasFrom reports whether the current row gives a field by the columns of its from:. A
// stored document that is put back does not, although it has those of the columns that are
// fields too. Its name would be cut down to them.
func (c *Converter) hasFrom(f *schema.Field) bool {
	hasAll := true
	for _, name := range f.From {
		if c.byName[name].lastRow != c.row {
			hasAll = false
		} else if name != c.schema.ID && c.schema.FieldIndex(name) < 0 {
			return true
		}
	}
	return hasAll
}

// setOwnName stores the cell that has a field's own name, unless the field's columns win.
func (c *Converter) setOwnName(own *column, r *rowfmt.Row, faults *rowfmt.Error) *rowfmt.Error {
	field := own.fields[0]
	if c.hasFrom(&c.schema.Fields[field]) {
		return faults
	}
	for i := range r.Cells {
		if cell := &r.Cells[i]; string(cell.Name) == own.name && !cell.Missing() {
			c.Document.Values[field] = c.Document.Values[field][:0]
			faults = c.set(own, cell, r, faults)
		}
	}
	return faults
}

// set stores a cell of a row, and returns the row's faults with those of the cell added.
func (c *Converter) set(col *column, cell *rowfmt.Cell, r *rowfmt.Row, faults *rowfmt.Error) *rowfmt.Error {
	if !c.isWanted(col) {
		c.ignore(col)
		if !utf8.Valid(cell.Name) || !utf8.Valid(cell.Text) {
			return faults.And(cell.Fault(col.name, rowfmt.ErrEncoding))
		}
		return faults
	}
	if col.lastRow == c.row {
		return faults.And(cell.Fault(col.name, rowfmt.ErrRepeated))
	}
	col.lastRow = c.row
	col.part, col.degrees = "", ""
	if err := r.Layout.CheckSheetValue(cell.Text, col.isAmount); err != nil {
		return faults.And(cell.Fault(col.name, err))
	}
	if col == c.id {
		id := cell.With(cell.Trimmed())
		if err := id.CheckID(); err != nil {
			return faults.And(cell.Fault(col.name, err))
		}
		c.Document.ID = string(id.Text)
	}
	if cell.Missing() {
		return faults
	}
	for _, i := range col.fields {
		var err error
		field, values := &c.schema.Fields[i], &c.Document.Values[i]
		switch isPart := field.IsJoined() && slices.Contains(field.From, col.name); {
		case field.Many:
			*values, err = appendList(*values, &c.lists, field.Separator, cell)
		case isPart && field.Type == schema.Place:
			col.degrees, err = readDegrees(cell)
		case isPart:
			col.part, err = readPart(cell)
		case field.Type == schema.Place:
			*values, err = c.places.appendPlace(*values, cell, r)
		default:
			*values, err = appendScalar(*values, &c.notations[i], cell)
		}
		if err != nil {
			faults = faults.And(cell.Fault(field.Name, err))
		}
	}
	return faults
}

// FieldParser returns a function that reads one field from successive JSON objects, as a
// build would. Its values last until its next call. If the objects were made from a
// table, layout is that of the table.
func FieldParser(f schema.Field, layout *rowfmt.Layout) func(object []byte) ([]schema.Value, *rowfmt.Error) {
	c := New(&schema.Schema{Fields: []schema.Field{f}})
	asJSON := &rowfmt.Layout{CommaLikely: layout.SuggestsDecimalComma()}
	return func(object []byte) ([]schema.Value, *rowfmt.Error) {
		fault := c.ConvertObject(object, asJSON)
		return c.Document.Values[0], fault
	}
}

// IDsOfRejected returns the id of a row that does not fit, if it can be told, or
// each of them if the row has several.
func (c *Converter) IDsOfRejected(r *rowfmt.Row) []string {
	if c.id == nil {
		return nil
	}
	if !r.IsTabular() {
		return rowfmt.ValidIDs(rowfmt.ValuesAt(r.Raw, c.id.name))
	}
	names := r.Layout.Columns
	column := slices.Index(names, c.id.name)
	if column < 0 {
		column = slices.IndexFunc(names, func(name string) bool { return rowfmt.SameLooseName(name, c.id.name) })
	}
	// With too many or too few cells, only the first is sure to be in its place.
	inPlace := len(r.Cells) == len(names) || column == 0 && len(r.Cells) > 1
	if column < 0 || !inPlace {
		return nil
	}
	id := &r.Cells[column]
	return rowfmt.ValidIDs([]rowfmt.Cell{*id.With(id.Trimmed())})
}
