package source

import (
	"errors"
	"strconv"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

var errOneColumn = errors.New("an edge needs two columns, but the row has one")

// pickByPosition sets e.ends from the first two cells.
func (e *edgeReader) pickByPosition(r *rowfmt.Row) *rowfmt.Error {
	if len(r.Cells) < 2 {
		return &rowfmt.Error{Cause: errOneColumn}
	}
	for end := range e.ends {
		c := &r.Cells[end]
		if err := c.CheckID(); err != nil {
			return c.Fault("column "+strconv.Itoa(end+1), err)
		}
		e.ends[end] = c.Text
	}
	return nil
}

// pickByName sets e.ends from the cells called e.names.
func (e *edgeReader) pickByName(r *rowfmt.Row) *rowfmt.Error {
	if fault := e.paths.Expand(r); fault != nil {
		return fault
	}
	// Objects may order their members freely, so the first one fixes the names.
	if len(e.names) == 0 {
		if len(r.Cells) < 2 {
			return &rowfmt.Error{Cause: errOneColumn}
		}
		cells := r.Cells
		if len(cells) > 2 && string(cells[0].Name) == "_id" {
			cells = cells[1:] // that is MongoDB's id of the edge itself
		}
		e.names = []string{string(cells[0].Name), string(cells[1].Name)}
		if e.in.Origin == nil {
			e.notice("%s: took %s as the ends of an edge", e.in.Name, rowfmt.QuoteAll(e.names))
		}
	}
	for end, name := range e.names {
		e.ends[end] = nil
		for i := range r.Cells {
			c := &r.Cells[i]
			if string(c.Name) != name {
				continue
			}
			if e.ends[end] != nil {
				return c.Fault(name, rowfmt.ErrRepeated)
			}
			if err := c.CheckID(); err != nil {
				return c.Fault(name, err)
			}
			e.ends[end] = c.Text
		}
		if e.ends[end] == nil {
			return r.LacksID(name)
		}
	}
	return nil
}

// pickAsBefore reads a corrected row as its own file was read.
func (e *edgeReader) pickAsBefore(r *rowfmt.Row) *rowfmt.Error {
	e.names = r.Layout.Ends
	if len(e.names) != len(e.ends) {
		e.names = nil
		return e.pickByPosition(r)
	}
	return e.pickByName(r)
}

// findEnds reads a header, and respells e.names as it has them.
func (e *edgeReader) findEnds(table *rowfmt.Table) error {
	if err := table.ReadHeader(e.names); err != nil {
		return err
	}
	advice := "without the option EdgeColumns the first two hold the ids"
	if e.Kind == Blocks {
		advice = "blocks need the header from,to, or else the option BlockColumns"
	}
	from, err := table.RequireColumn(e.names[0], advice)
	if err != nil {
		return err
	}
	to, err := table.RequireColumn(e.names[1], advice)
	e.names = []string{from, to}
	return err
}
