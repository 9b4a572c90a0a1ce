package rowfmt

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// SameLooseName reports whether a column called a may stand in for an absent one called b.
func SameLooseName(a, b string) bool { return schema.LooseName(a) == schema.LooseName(b) }

// Columns returns the names of the table's columns, once they are known.
func (t *Table) Columns() []string { return t.layout.Columns }

// ReadHeader works out the table's dialect and reads the names of its columns. There may
// be a title above the header, which is the first row with the most of the names wanted.
func (t *Table) ReadHeader(wanted []string) error { return t.readHeader(wanted, false) }

// ReadEdgeHeader is ReadHeader for a table of edges, which spaces may delimit as they may an EdgeList.
func (t *Table) ReadEdgeHeader(wanted []string) error { return t.readHeader(wanted, true) }

func (t *Table) readHeader(wanted []string, mayBeSpaced bool) error {
	loose := map[string]bool{}
	for _, name := range wanted {
		loose[schema.LooseName(name)] = true
	}
	rows, err := t.chooseDelimiter(func(rows []Row) int {
		_, found := rowWithMostNames(rows, loose)
		return found
	})
	if err != nil {
		return err
	}
	// A comment's words are not the names of columns, even if there are as many of them.
	if mayBeSpaced && !t.declared && splitRows(rows) == 0 && bytes.IndexAny(rows[0].Raw, "#%") != 0 {
		rows = t.splitAtSpaces()
	}
	first, found := rowWithMostNames(rows, loose)
	if found == 0 {
		first = belowTitle(rows)
	}
	if err := t.startAt(rows, first); err != nil {
		return err
	}
	var header Row
	if err := t.Read(&header); err != nil {
		return AtFirstRow(err)
	}
	t.headerLine = header.Line
	if header.Fault != nil {
		return t.headerError(header.Fault.Cause)
	}
	if !utf8.Valid(header.Raw) {
		return t.headerError(fmt.Errorf("the header is %w", WithEncodingAdvice(ErrEncoding)))
	}
	var names []string
	for _, c := range header.Cells {
		names = append(names, strings.TrimSpace(string(c.Text)))
	}
	t.setHeader(names)
	return nil
}

// UseColumns works out the dialect of a table that has these columns and no header.
func (t *Table) UseColumns(names []string) error {
	rows, err := t.chooseDelimiter(func(rows []Row) int {
		return count(rows, func(r *Row) bool { return isSplit(r) && len(r.Cells) == len(names) })
	})
	if err != nil {
		return err
	}
	if err := t.startAt(rows, 0); err != nil {
		return err
	}
	t.setHeader(names)
	return nil
}

// rowWithMostNames returns the first row that has the most of some loose names.
func rowWithMostNames(rows []Row, loose map[string]bool) (at, most int) {
	for i := range rows {
		found := map[string]bool{}
		for _, c := range rows[i].Cells {
			if name := schema.LooseName(string(c.Text)); loose[name] {
				found[name] = true
			}
		}
		if len(found) > most {
			at, most = i, len(found)
		}
	}
	return at, most
}

// belowTitle finds a header by shape alone. A title is taken to start in the first
// column, and to fill no more than half of the table's width.
func belowTitle(rows []Row) int {
	usual := usualWidth(rows)
	widest := 0
	for i := range rows {
		if len(rows[i].Cells) == usual {
			widest = max(widest, rows[i].filled())
		}
	}
	return max(0, slices.IndexFunc(rows, func(r Row) bool {
		return r.Fault != nil || IsBlank(r.Cells[0].Text) || 2*r.filled() > widest
	}))
}

func (t *Table) setHeader(names []string) {
	t.layout.Columns = names
	t.width = len(names)
	for _, name := range names {
		t.header = append(t.header, []byte(name))
	}
}

func (t *Table) headerError(cause error) error {
	return &Error{File: t.path, Line: max(1, t.headerLine), Cause: cause}
}

// MissingHeaderAdvice is for a table of documents whose header LooksLikeData.
const MissingHeaderAdvice = "a header seems to be missing, since the first row looks like data; add one, or name the columns with the option Columns"

// looksLikeValue matches a number, a date, a bool, an email address, a URL or a UUID.
var looksLikeValue = regexp.MustCompile(`(?i)^([-+]?\d[\d.,:/ TZ+-]*|true|false|[^\s@]+@[^\s@]+\.\pL+|https?://\S+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$`)

// LooksLikeData reports whether the names in a header may be the values of a first row.
func LooksLikeData(names []string) bool {
	return slices.ContainsFunc(names, looksLikeValue.MatchString)
}

// RequireDistinctColumns fails if two columns have the same name.
func (t *Table) RequireDistinctColumns() error {
	seen := map[string]bool{}
	for _, name := range t.Columns() {
		if seen[name] {
			advice := "rename one, or give a file that has no header the option Columns"
			if LooksLikeData(t.Columns()) {
				advice = MissingHeaderAdvice
			}
			return t.headerError(fmt.Errorf("the header has two columns called %s; %s", Quote(name), advice))
		}
		seen[name] = name != ""
	}
	return nil
}

// FindColumn returns the header's spelling of a name, or "" if it has none. An
// exact match wins over loose ones.
func (t *Table) FindColumn(name string) (string, error) {
	hasExact := slices.Contains(t.Columns(), name)
	var found string
	for _, column := range t.Columns() {
		if column == name || !hasExact && column != "" && SameLooseName(column, name) {
			if found != "" {
				return "", t.headerError(fmt.Errorf("the header has two columns called %s, and either could be meant; rename one", Quote(name)))
			}
			found = column
		}
	}
	return found, nil
}

// RequireColumn is FindColumn for a column that must be there.
func (t *Table) RequireColumn(name, advice string) (string, error) {
	column, err := t.FindColumn(name)
	if column == "" && err == nil {
		err = t.headerError(fmt.Errorf("the header has no column %s, only %s; %s", Quote(name), QuoteAll(t.Columns()), advice))
	}
	return column, err
}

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
	case t.endsInTotals(r):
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

// endsInTotals reports whether the row just read is the last, and one of totals.
func (t *Table) endsInTotals(r *Row) bool {
	return t.last && isTotals(r) && len(bytes.Trim(t.data, Space+t.layout.Delimiter)) == 0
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
