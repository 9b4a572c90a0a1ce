package source

import (
	"bytes"
	"errors"
	"slices"
	"unicode"
)

var (
	errFewCells       = errors.New("the row has fewer cells than the table has columns")
	errManyCells      = errors.New("the row has more cells than the table has columns; a cell that holds the delimiter needs quotes")
	errRepeatedHeader = errors.New("the row repeats the header")
	errTotals         = errors.New("the last row looks like a row of totals; delete it, or put its first cell in quotes if it is data")
)

// nameCells fits a row to the header.
func (d *delimited) nameCells(r *row) {
	var cause error
	switch {
	case len(r.cells) < len(d.header):
		cause = errFewCells
	case len(r.cells) > len(d.header):
		cause = errManyCells
	case d.repeatsHeader(r):
		cause = errRepeatedHeader
	case d.last && isTotals(r) && len(bytes.Trim(d.data, space+d.layout.Delimiter)) == 0:
		cause = errTotals
	}
	if cause != nil {
		r.fault = &RowError{Cause: cause}
		return
	}
	for i, name := range d.header {
		r.cells[i].name = name
	}
}

// repeatsHeader takes the names in any order: after such a row, which a joined
// file has, the cells would go to the wrong fields.
func (d *delimited) repeatsHeader(r *row) bool {
	for _, name := range d.header {
		if !slices.ContainsFunc(r.cells, func(c cell) bool { return bytes.EqualFold(bytes.TrimSpace(c.text), name) }) {
			return false
		}
	}
	return len(d.header) > 1
}

// isTotals reports whether a row has a spreadsheet's label, and then only sums
// and gaps.
func isTotals(r *row) bool {
	switch string(r.cells[0].text) {
	case "Total", "TOTAL", "Totals", "Grand Total", "Sum", "合計", "総計":
	default:
		return false
	}
	hasLetter := func(c cell) bool { return bytes.ContainsFunc(c.text, unicode.IsLetter) }
	return !r.cells[0].quoted && r.filled() > 1 && !slices.ContainsFunc(r.cells[1:], hasLetter)
}
