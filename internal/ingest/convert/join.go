package convert

import (
	"bytes"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// join is a field that is made of several columns.
type join struct {
	field   int
	columns []*column
}

func (c *columnSet) joinsOf(s *schema.Schema) (joins []join) {
	for i := range s.Fields {
		if !s.Fields[i].IsJoined() {
			continue
		}
		j := join{field: i}
		for _, name := range s.Fields[i].From {
			j.columns = append(j.columns, c.byName[name])
		}
		joins = append(joins, j)
	}
	return joins
}

// setJoined stores what a field's columns hold in the row that has been read.
func (c *Converter) setJoined(j join, faults *rowfmt.Error) *rowfmt.Error {
	field, values := &c.schema.Fields[j.field], &c.Document.Values[j.field]
	if field.Type != schema.Place {
		for _, col := range j.columns {
			if col.lastRow == c.row {
				*values = append(*values, col.part)
			}
		}
		*values = joinParts(*values)
		return faults
	}
	var place coordinates
	for i, col := range j.columns {
		if col.lastRow == c.row {
			place[i] = col.degrees
		}
	}
	var err error
	if *values, err = place.appendTo(*values); err != nil {
		return faults.And(&rowfmt.Error{Field: field.Name, Value: place.String(), Cause: err})
	}
	return faults
}

// readPart returns the text of a cell, or "" if it spells a missing value.
func readPart(cell *rowfmt.Cell) (schema.Value, error) {
	if cell.With(bytes.TrimSpace(cell.Text)).Missing() {
		return "", nil
	}
	var one [1]schema.Value
	values, err := appendScalar(one[:0], &schema.Notation{Type: schema.Text}, cell)
	if err != nil {
		return "", err
	}
	return values[0], nil
}

// joinParts overwrites parts with one value that has a single space between each two, or
// with none if all are blank.
func joinParts(parts []schema.Value) []schema.Value {
	var filled []string
	for _, part := range parts {
		if text := strings.TrimSpace(string(part)); text != "" {
			filled = append(filled, text)
		}
	}
	if len(filled) == 0 {
		return parts[:0]
	}
	return append(parts[:0], schema.Value(strings.Join(filled, " ")))
}
