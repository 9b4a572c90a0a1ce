package source

import (
	"errors"
	"strconv"
)

var errOneColumn = errors.New("an edge needs two columns, but the row has one")

func (e *edgeReader) pickByPosition(r *row) *RowError {
	if len(r.cells) < 2 {
		return &RowError{Cause: errOneColumn}
	}
	for end := range e.ends {
		c := &r.cells[end]
		if err := checkID(c); err != nil {
			return c.fault("column "+strconv.Itoa(end+1), err)
		}
		e.ends[end] = c.text
	}
	return nil
}

func (e *edgeReader) pickByName(r *row) *RowError {
	// Objects may order their members freely, so the first one fixes the names.
	if len(e.names) == 0 {
		if len(r.cells) < 2 {
			return &RowError{Cause: errOneColumn}
		}
		cells := r.cells
		if len(cells) > 2 && string(cells[0].name) == "_id" {
			cells = cells[1:] // MongoDB's name for the edge itself
		}
		e.names = []string{string(cells[0].name), string(cells[1].name)}
		if e.in.origin == nil {
			e.notice("%s: took %s as the ends of an edge", e.in.name, quoteAll(e.names))
		}
	}
	for end, name := range e.names {
		e.ends[end] = nil
		for i := range r.cells {
			c := &r.cells[i]
			if string(c.name) != name {
				continue
			}
			if e.ends[end] != nil {
				return c.fault(name, errRepeated)
			}
			if err := checkID(c); err != nil {
				return c.fault(name, err)
			}
			e.ends[end] = c.text
		}
		if e.ends[end] == nil {
			return r.noID(name)
		}
	}
	return nil
}

// pickAsBefore reads a corrected row as its own file was read.
func (e *edgeReader) pickAsBefore(r *row) *RowError {
	if e.names = r.layout.Ends; len(e.names) != len(e.ends) {
		e.names = nil
		return e.pickByPosition(r)
	}
	return e.pickByName(r)
}

// findEnds reads a header, and respells e.names as it has them.
func (e *edgeReader) findEnds(table *delimited) error {
	if _, err := e.columnsOf(table, e.names...); err != nil {
		return err
	}
	advice := "without the option EdgeColumns the first two hold the ids"
	if e.Kind == Blocks {
		advice = "blocks need the header from,to, or else the option BlockColumns"
	}
	from, err := table.requireColumn(e.names[0], advice)
	if err != nil {
		return err
	}
	to, err := table.requireColumn(e.names[1], advice)
	e.names = []string{from, to}
	return err
}
