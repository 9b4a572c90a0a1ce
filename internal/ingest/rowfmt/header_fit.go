package rowfmt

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

// nameCells gives a row's cells the names in the header, unless the row is not data of
// that shape.
func (t *Table) nameCells(r *Row) *Error {
	switch {
	case len(r.Cells) < len(t.header):
		return &Error{Cause: errFewCells}
	case len(r.Cells) > len(t.header):
		return &Error{Cause: errManyCells}
	case t.repeatsHeader(r):
		return &Error{Cause: errRepeatedHeader}
	case t.last && isTotals(r) && len(bytes.Trim(t.data, Space+t.layout.Delimiter)) == 0:
		return &Error{Cause: errTotals}
	}
	for i, name := range t.header {
		r.Cells[i].Name = name
	}
	return nil
}

// repeatsHeader finds the second header of concatenated files. It accepts the names in any
// order, because a different order would send the cells below it to the wrong fields.
func (t *Table) repeatsHeader(r *Row) bool {
	for _, name := range t.header {
		found := false
		for i := 0; i < len(r.Cells) && !found; i++ {
			found = bytes.EqualFold(bytes.TrimSpace(r.Cells[i].Text), name)
		}
		if !found {
			return false
		}
	}
	return len(t.header) > 1
}

// isTotals reports whether a row starts with the label that a spreadsheet gives its
// totals, and then has only numbers and gaps.
func isTotals(r *Row) bool {
	switch string(r.Cells[0].Text) {
	case "Total", "TOTAL", "Totals", "Grand Total", "Sum", "合計", "総計":
		hasLetter := func(c Cell) bool { return bytes.ContainsFunc(c.Text, unicode.IsLetter) }
		return !r.Cells[0].quoted && r.filled() > 1 && !slices.ContainsFunc(r.Cells[1:], hasLetter)
	}
	return false
}
