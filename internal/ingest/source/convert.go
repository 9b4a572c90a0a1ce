package source

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

var (
	errLongRow  = fmt.Errorf("the row is longer than the document limit of %d bytes", schema.MaxDocumentBytes)
	errEncoding = errors.New("not valid UTF-8")
	errNoID     = errors.New("missing, and an id is required")
	errLongID   = fmt.Errorf("longer than the id limit of %d bytes", schema.MaxIDBytes)
	errNotID    = errors.New("not an id, which is a string or a number")
	errRepeated = errors.New("a second value under the same name")
	errArray    = errors.New("an array, which only a keyword field with many: true takes")
	errNested   = errors.New("nested, and a field takes only plain values")
)

// converter turns the rows of one input into documents.
type converter struct {
	columnSet
	schema   *schema.Schema
	document schema.Document
	// notations has an entry per field, which holds for rows of this layout.
	notations []schema.Notation
	layout    *layout
	// rows counts the rows converted.
	rows int
	// loose lists the cells of a row whose names are spelled another way.
	loose []int
	lists listParser
}

func newConverter(s *schema.Schema) *converter {
	c := &converter{columnSet: newColumnSet(s), schema: s, notations: make([]schema.Notation, len(s.Fields))}
	c.document.Values = make([][]schema.Value, len(s.Fields))
	c.useLayout(nil)
	return c
}

func (c *converter) useLayout(l *layout) {
	c.layout = l
	for i, f := range c.schema.Fields {
		c.notations[i] = schema.Notation{Type: f.Type, Format: f.Format, CommaLikely: l.commaLikely()}
	}
}

// convert overwrites c.document with a row. The document shares no memory with it.
func (c *converter) convert(r *row) *RowError {
	if len(r.raw) > schema.MaxDocumentBytes {
		return &RowError{Cause: errLongRow}
	}
	if r.layout != c.layout {
		c.useLayout(r.layout)
	}
	c.rows++
	values := c.document.Values
	for i := range values {
		values[i] = values[i][:0]
	}
	var first *RowError
	c.loose = c.loose[:0]
	for i := range r.cells {
		cell := &r.cells[i]
		if col := c.column(i, cell.name); col.like != nil {
			c.loose = append(c.loose, i)
		} else {
			first = c.set(col, cell, first)
		}
	}
	// Another spelling counts only where the row lacks the exact one.
	for _, i := range c.loose {
		col := c.recent[i]
		if like := col.like; like.lastRow != c.rows || like.lastLoose == c.rows {
			col, like.lastLoose = like, c.rows
		}
		first = c.set(col, &r.cells[i], first)
	}
	if c.id != nil && c.id.lastRow != c.rows {
		return first.and(r.noID(c.id.name))
	}
	return first
}

// set stores a cell, and returns the row's faults with those of the cell added.
func (c *converter) set(col *column, cell *cell, faults *RowError) *RowError {
	if !c.uses(col) {
		if c.ignore(col); !utf8.Valid(cell.name) || !utf8.Valid(cell.text) {
			return faults.and(cell.fault(col.name, errEncoding))
		}
		return faults
	}
	if col.lastRow == c.rows {
		return faults.and(cell.fault(col.name, errRepeated))
	}
	col.lastRow = c.rows
	if col == c.id {
		id := cell.with(cell.trimmed())
		if err := checkID(id); err != nil {
			return faults.and(cell.fault(col.name, err))
		}
		c.document.ID = string(id.text)
	}
	if cell.missing() {
		return faults
	}
	for _, i := range col.fields {
		var err error
		field, values := &c.schema.Fields[i], &c.document.Values[i]
		if field.Many {
			*values, err = c.lists.parse(cell, field.Separator, *values)
		} else {
			*values, err = appendScalar(*values, &c.notations[i], cell)
		}
		if err != nil {
			faults = faults.and(cell.fault(field.Name, err))
		}
	}
	return faults
}

// and adds a fault to those of a row, of which there may be none yet.
func (e *RowError) and(other *RowError) *RowError {
	if e == nil {
		return other
	}
	e.Others = append(e.Others, other)
	return e
}

func (r *row) noID(column string) *RowError {
	cause := fmt.Errorf("the row has no %s, and an id is required", quote(column))
	for _, c := range r.cells {
		if c.kind == arrayCell && bytes.HasPrefix(bytes.TrimSpace(c.text[1:]), []byte("{")) {
			return &RowError{Cause: fmt.Errorf("%w; if the rows are those in %s, the file must hold that array alone", cause, quote(string(c.name)))}
		}
	}
	return &RowError{Cause: cause}
}

func checkID(c *cell) error {
	switch {
	case c.with(bytes.TrimSpace(c.text)).missing():
		return errNoID
	case c.kind != plainCell && c.kind != stringCell && c.kind != numberCell:
		return errNotID
	case len(c.text) > schema.MaxIDBytes:
		return errLongID
	case !utf8.Valid(c.text):
		return errEncoding
	}
	return nil
}

// appendScalar appends the value of a cell, unless it spells a missing one.
func appendScalar(values []schema.Value, n *schema.Notation, c *cell) ([]schema.Value, error) {
	text := c.text
	switch {
	case c.kind == arrayCell:
		return values, errArray
	case c.kind == objectCell:
		return values, errNested
	case n.Type == schema.Text:
	case n.Type != schema.Keyword:
		if text = bytes.TrimSpace(text); len(text) == 0 || string(text) == "NULL" || string(text) == `\N` {
			return values, nil
		}
	default:
		if text = c.trimmed(); c.with(text).missing() {
			return values, nil
		}
	}
	var v schema.Value
	var err error
	if c.kind == numberCell && n.Type != schema.Time {
		v, err = n.Type.Parse(string(text)) // JSON has one way to write a number
	} else {
		v, err = n.Parse(string(text))
	}
	if err != nil {
		return values, err
	}
	return append(values, v), nil
}
