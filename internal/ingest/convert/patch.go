package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// ConvertPatch is ConvertObject for an object that names only the fields to be set. The
// result shares its slices with c.Document.
func (c *Converter) ConvertPatch(text []byte) (*shardfmt.Partial, *rowfmt.Error) {
	r := &c.object
	c.parser.Parse(r, 0, text)
	if r.Fault != nil {
		return nil, r.Fault
	}
	if len(text) > schema.MaxDocumentBytes {
		return nil, &rowfmt.Error{Cause: rowfmt.ErrLongRow}
	}
	r.Layout = nil
	p := &shardfmt.Partial{Sets: make([]bool, len(c.schema.Fields)), Unread: slices.ContainsFunc(r.Cells, c.mayHoldMore)}
	replaced := c.replacedPaths(r)
	c.inPatch = true
	defer func() { c.inPatch = false }()
	if faults := c.setCells(r); faults != nil {
		return nil, faults
	}
	isGiven := func(column string) bool { return c.byName[column].lastRow == c.row || replaced[column] }
	var faults *rowfmt.Error
	var fromColumns []join
	for i := range c.schema.Fields {
		f := &c.schema.Fields[i]
		if c.hasOwnName(r, i) && !c.hasFrom(f) {
			p.Sets[i] = true
			c.Document.Values[i] = c.Document.Values[i][:0]
			continue
		}
		var err error
		if p.Sets[i], err = isSetBy(f, c.schema.ID, isGiven); err != nil {
			faults = faults.And(&rowfmt.Error{Cause: err})
		}
		if j := slices.IndexFunc(c.joins, func(j join) bool { return j.field == i }); j >= 0 && p.Sets[i] {
			fromColumns = append(fromColumns, c.joins[j])
		}
	}
	if faults = c.setDerived(r, fromColumns, faults); faults != nil {
		return nil, faults
	}
	p.Document = c.Document
	return p, nil
}

// mayHoldMore reports whether another schema could find something in a cell that this one does not store.
func (c *Converter) mayHoldMore(cell rowfmt.Cell) bool {
	name := string(cell.Name)
	return cell.Kind == rowfmt.Object || !c.isColumn(name) && c.schema.FieldIndex(name) < 0
}

func (c *Converter) isColumn(name string) bool {
	col := c.byName[name]
	return col != nil && c.isWanted(col)
}

// replacedPaths returns the dotted columns that a patch sets or clears.
func (c *Converter) replacedPaths(r *rowfmt.Row) map[string]bool {
	// Beside a column called name, name.kana is a column of its own, which a null there leaves alone.
	outer := rowfmt.Row{Cells: slices.DeleteFunc(slices.Clone(r.Cells), func(cell rowfmt.Cell) bool {
		return cell.Kind == rowfmt.Null && c.isColumn(string(cell.Name))
	})}
	replaced := map[string]bool{}
	for i := range c.schema.Fields {
		for _, column := range c.schema.Fields[i].Columns() {
			if strings.Contains(column, ".") && c.paths.Replaces(&outer, column) {
				replaced[column] = true
			}
		}
	}
	return replaced
}

// hasOwnName reports whether a row has a cell, if only a null, under the name of a field that has a from:.
func (c *Converter) hasOwnName(r *rowfmt.Row, field int) bool {
	name := c.schema.Fields[field].Name
	return !c.isColumn(name) && slices.ContainsFunc(r.Cells, func(cell rowfmt.Cell) bool { return string(cell.Name) == name })
}

// isSetBy reports whether a patch has the columns of a field. It is an error to have only some, since
// the index keeps a joined value whole, and cannot replace a part of it. Every patch has the id.
func isSetBy(f *schema.Field, id string, isGiven func(column string) bool) (bool, error) {
	var given, lacking []string
	for _, column := range f.Columns() {
		switch {
		case column == id:
		case isGiven(column):
			given = append(given, column)
		default:
			lacking = append(lacking, column)
		}
	}
	if len(given) > 0 && len(lacking) > 0 {
		return false, fmt.Errorf("the patch has %s but not %s, which the field %q joins; give all of its columns, with null for an empty one",
			rowfmt.QuoteAll(given), rowfmt.QuoteAll(lacking), f.Name)
	}
	return len(given) > 0, nil
}

// ConvertPatch returns p under the new schema. A field that no old one gives values to is left alone.
func (c *Conversion) ConvertPatch(p *shardfmt.Partial) (*shardfmt.Partial, error) {
	out := &shardfmt.Partial{Sets: make([]bool, len(c.sources)), Unread: p.Unread}
	for i, sources := range c.sources {
		// The last of the old fields is the id, which no patch changes.
		stored := slices.DeleteFunc(slices.Clone(sources), func(source int) bool { return source == len(p.Sets) })
		out.Sets[i] = slices.ContainsFunc(stored, func(source int) bool { return p.Sets[source] })
		if j := slices.IndexFunc(stored, func(source int) bool { return !p.Sets[source] }); out.Sets[i] && j >= 0 {
			return nil, fmt.Errorf("document %q: a patch lacks %q, and has other columns that the field %q joins", p.ID, c.old[stored[j]].Name, c.to.Fields[i].Name)
		}
	}
	d, err := c.Convert(&p.Document)
	if err != nil {
		return nil, err
	}
	out.Document = *d
	return out, nil
}
