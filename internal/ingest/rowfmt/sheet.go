package rowfmt

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A workbook's sheet comes here as CSV. This file has the few ways in which that differs from
// other CSV: it says which cells are numbers, and which hold no usable value.

// NewSheet returns the table of a sheet's text. Its lines are counted as the sheet's rows.
func NewSheet(name string, text io.Reader, notify Notify) (*Table, error) {
	w := newWindow(name, text)
	return &Table{window: w, notify: notify, delimiter: ',', declared: true, isSheet: true}, w.extend()
}

// Uncalculated stands for a formula that was saved without its result.
const Uncalculated = "#UNCALCULATED!"

const otherSheetError = "#ERROR!"

var sheetErrors = []string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", otherSheetError}

// SheetError returns the cell for the error of a formula.
func SheetError(stored string) string {
	if slices.Contains(sheetErrors, stored) {
		return stored
	}
	return otherSheetError
}

// SheetText returns the cell for a text. One such as 1.234 gets quotes, which tell it from that number.
func SheetText(text string) string {
	if strings.ContainsAny(text, ",\"\r\n") || isDecimal([]byte(text)) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// isDecimal reports whether text is a JSON number with a point and no exponent.
func isDecimal(text []byte) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("."))
	isDigits := func(part []byte) bool { return len(part) > 0 && len(bytes.TrimLeft(part, "0123456789")) == 0 }
	return isDigits(fraction) && isDigits(whole) && (whole[0] != '0' || len(whole) == 1)
}

// finishSheetRow marks the numbers whose point could otherwise be read as setting off thousands.
// It also adds the cells of any last columns that are empty throughout the sheet.
func (t *Table) finishSheetRow(r *Row) {
	t.line = r.Line + 1
	for i := range r.Cells {
		if c := &r.Cells[i]; !c.quoted && (isDecimal(c.Text) || isRounded(c.Text)) {
			c.Kind = Number
		}
	}
	for len(r.Cells) < len(t.header) {
		r.Cells = append(r.Cells, Cell{})
	}
}

var (
	errSheetError   = errors.New("an error in the workbook, and not a value; correct the formula or clear the cell")
	errUncalculated = errors.New("a formula that was saved without its result; open the workbook in a spreadsheet, recalculate and save it")
	errLostDigits   = errors.New("a number of which a workbook keeps only 15 digits; format the column as text, and enter its values again")
)

var roundedNumber = regexp.MustCompile(`^-?[1-9]\.\d{14}E\+\d+$`)

// isRounded reports whether text is how a sheet gives a number that may have lost digits.
func isRounded(text []byte) bool { return bytes.IndexByte(text, '+') > 0 && roundedNumber.Match(text) }

// CheckSheetValue returns why the text of a cell is no value, if its row is from a workbook.
// An error is not taken for a missing value, which might show someone whom the value would hide.
// A rounded number will do only where an amount is wanted. The layout may be nil.
func (l *Layout) CheckSheetValue(text []byte, isAmount bool) error {
	switch {
	case l == nil || !l.Workbook:
		return nil
	case string(text) == Uncalculated:
		return errUncalculated
	case bytes.HasPrefix(text, []byte("#")) && slices.Contains(sheetErrors, string(text)):
		return errSheetError
	case !isAmount && isRounded(text):
		return errLostDigits
	}
	return nil
}
