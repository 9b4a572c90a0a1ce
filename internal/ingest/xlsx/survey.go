package xlsx

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// survey finds out about a sheet all that Excelize's stream of rows does not tell.
type survey struct {
	book *book
	// styles has the format of a number in each style.
	styles []*format
	// stopAtValue ends the survey with errHasValue at the first cell that has one.
	stopAtValue bool
	progress    func(done float64)

	// lastRow and width enclose the cells that have values, and margin counts the columns before them.
	lastRow, width, margin int
	// changes list, in order, each cell whose format is not that of the value above it.
	changes []change
	// merges are the merged cells of several rows, from the top down.
	merges []merge
	// keepsDigits is set if the sheet has a number that a spreadsheet would have rounded,
	// which shows that a program wrote the sheet, with all the digits of its numbers.
	keepsDigits bool

	// row and column count from 1, and are those of cell.
	row, column int
	cell        cell
	// formats has the latest of each column.
	formats []*format
	// rowStringBytes adds up the shared strings of the row.
	rowStringBytes int
	// inValue is set inside the element of a cell's value, and pastRows after the last row.
	inValue, pastRows bool
}

// The column of a change and of a merge counts from 0.
type (
	change struct {
		row, column int
		format      *format
	}
	merge struct{ firstRow, lastRow, column int }
)

// cell is one as it is stored.
type cell struct {
	kind                 string
	style                int
	value                []byte
	hasFormula, hasValue bool
}

var errHasValue = errors.New("the sheet has a value")

func (v *survey) run(ctx context.Context, s *sheet) error {
	const rowDepth = 3
	err := walk(ctx, s.part, rowDepth, v.progress, v.visit)
	slices.SortFunc(v.merges, func(a, b merge) int { return a.firstRow - b.firstRow })
	return err
}

func (v *survey) visit(token xml.Token) error {
	switch t := token.(type) {
	case xml.StartElement:
		return v.start(&t)
	case xml.CharData:
		if v.inValue {
			v.cell.value = append(v.cell.value, t...)
		}
	case xml.EndElement:
		v.inValue = false
		if t.Name.Local == "sheetData" {
			v.pastRows = true
		} else if t.Name.Local == "c" && !v.pastRows {
			return v.endCell()
		}
	}
	return nil
}

func (v *survey) start(e *xml.StartElement) error {
	switch name := e.Name.Local; {
	case name == "mergeCell":
		return v.addMerge(attribute(e, "ref"))
	case v.pastRows:
	case name == "row":
		return v.startRow(attribute(e, "r"))
	case name == "c":
		return v.startCell(e)
	case name == "f":
		v.cell.hasFormula = true
	case name == "v" || name == "t":
		v.cell.hasValue = true
		v.inValue = true
	}
	return nil
}

func attribute(e *xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// startRow takes a row without a number for the next, as startCell does a cell.
func (v *survey) startRow(number string) (err error) {
	row := v.row + 1
	if number != "" {
		row, err = strconv.Atoi(number)
	}
	switch {
	case err != nil || row <= v.row:
		return damaged(fmt.Errorf("the row after row %d has the number %.20q", v.row, number))
	case row > excelize.TotalRows:
		return fmt.Errorf("the sheet has more than the limit of %d rows; write the rows as CSV", excelize.TotalRows)
	}
	v.row = row
	v.column = 0
	v.rowStringBytes = 0
	return nil
}

func (v *survey) startCell(e *xml.StartElement) (err error) {
	column := v.column + 1
	if name := attribute(e, "r"); name != "" {
		column, _, err = excelize.CellNameToCoordinates(name)
	}
	if err != nil || v.row == 0 || column <= v.column || column > excelize.MaxColumns {
		return damaged(fmt.Errorf("a cell of row %d is out of place", v.row))
	}
	v.column = column
	v.cell = cell{kind: attribute(e, "t"), value: v.cell.value[:0]}
	if style := attribute(e, "s"); style != "" {
		if v.cell.style, err = strconv.Atoi(style); err != nil {
			return damaged(fmt.Errorf("a cell of row %d has the style %.20q", v.row, style))
		}
	}
	return nil
}

func (v *survey) endCell() error {
	f, isBlank, err := v.formatOfCell()
	if err != nil || isBlank {
		return err
	}
	if v.stopAtValue {
		return errHasValue
	}
	if v.lastRow == 0 || v.column <= v.margin {
		v.margin = v.column - 1
	}
	v.lastRow = v.row
	for v.width < v.column {
		v.formats = append(v.formats, nil)
		v.width++
	}
	if i := v.column - 1; v.formats[i] != f {
		v.changes = append(v.changes, change{v.row, i, f})
		// That format is for one cell only, since it would fill the empty cells below.
		if f == uncalculated {
			f = nil
		}
		v.formats[i] = f
	}
	return nil
}

// formatOfCell returns nil for text.
func (v *survey) formatOfCell() (f *format, isBlank bool, err error) {
	c := &v.cell
	value := strings.TrimSpace(string(c.value))
	switch {
	case c.hasFormula && !v.hasResult(value):
		return uncalculated, false, nil
	case value == "":
		return nil, true, nil
	}
	switch c.kind {
	case "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(v.book.stringBytes) {
			return nil, false, damaged(fmt.Errorf("row %d has a text that the workbook lacks", v.row))
		}
		if v.rowStringBytes += int(v.book.stringBytes[i]); v.rowStringBytes > schema.MaxRowBytes {
			return nil, false, longRow(v.row)
		}
		return nil, v.book.stringBytes[i] == 0, nil
	case "b":
		return boolean, false, nil
	case "e":
		return errorValue, false, nil
	case "d":
		return isoDate, false, nil
	case "", "n":
		v.keepsDigits = v.keepsDigits || hasMoreDigitsThanASpreadsheet(value)
		if c.style >= 0 && c.style < len(v.styles) {
			return v.styles[c.style], false, nil
		}
		return general, false, nil
	}
	return nil, false, nil
}

// hasResult reports whether a formula has been calculated. Programs that cannot do so
// leave out the value, leave it empty, or write 0 and ask for a calculation.
func (v *survey) hasResult(value string) bool {
	if value == "" {
		return v.cell.hasValue && v.cell.kind == "str"
	}
	return value != "0" || !v.book.Calculation.Pending
}

func (v *survey) addMerge(area string) error {
	first, last, isRange := strings.Cut(area, ":")
	if !isRange {
		return nil
	}
	column, firstRow, firstErr := excelize.CellNameToCoordinates(first)
	_, lastRow, lastErr := excelize.CellNameToCoordinates(last)
	if firstErr != nil || lastErr != nil {
		return damaged(fmt.Errorf("the merged cells %.40q are no range", area))
	}
	if lastRow > firstRow {
		v.merges = append(v.merges, merge{firstRow, lastRow, column - 1})
	}
	return nil
}
