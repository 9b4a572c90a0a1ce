package rowfmt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// maxColumns bounds the memory of a row, as a Cell takes far more than its delimiter.
const maxColumns = 100_000

// Row is one record before any schema is applied.
type Row struct {
	// Line is where the row starts, counted from 1.
	Line int
	// Raw is the row as written, without its line end.
	Raw   []byte
	Cells []Cell
	// Fault is set if the row could not be cut into cells.
	Fault *Error
	// Layout is nil for a row straight from JSON.
	Layout *Layout
	// decoded holds the text of the cells that had escapes, and so are not slices of Raw.
	decoded []byte
}

// reset empties the row and keeps its memory.
func (r *Row) reset(line int) {
	r.Line, r.Raw, r.Fault, r.Layout = line, nil, nil, nil
	r.Cells = r.Cells[:0]
	r.decoded = r.decoded[:0]
}

// IsTabular reports whether the row comes from CSV or its kin, and not from JSON.
func (r *Row) IsTabular() bool { return r.Layout != nil && r.Layout.Delimiter != "" }

// Names returns the names of the row's cells.
func (r *Row) Names() (names []string) {
	for _, c := range r.Cells {
		names = append(names, string(c.Name))
	}
	return names
}

// filled counts the cells that are not blank.
func (r *Row) filled() int {
	return count(r.Cells, func(c *Cell) bool { return !IsBlank(c.Text) })
}

func count[T any](items []T, test func(*T) bool) (n int) {
	for i := range items {
		if test(&items[i]) {
			n++
		}
	}
	return n
}

// Layout says how a row's file was read. It is stored with a rejected row, so that
// the row can be read in the same way once it has been corrected.
type Layout struct {
	// Delimiter is empty for JSON.
	Delimiter string `json:"delimiter,omitempty"`
	// CommaLikely is set for JSON that was made from a table with semicolons.
	CommaLikely bool `json:"comma_likely,omitempty"`
	// Workbook is set for a row of a sheet, and for JSON that was made from one.
	Workbook bool `json:"workbook,omitempty"`
	// Padded and Spaced are as in Table.
	Padded  bool     `json:"padded,omitempty"`
	Spaced  bool     `json:"spaced,omitempty"`
	Columns []string `json:"columns,omitempty"`
	// Edge or Block is set for a row that is not a document.
	Edge  bool `json:"edge,omitempty"`
	Block bool `json:"block,omitempty"`
	// Width is the number of cells in the first row of an edge list.
	Width int `json:"width,omitempty"`
	// Ends name the columns of an edge's ids, unless they are the first two.
	Ends []string `json:"ends,omitempty"`
	// Weight names the column of an edge's weight.
	Weight string `json:"weight,omitempty"`
	// At is when a follower set a line of its log aside.
	At time.Time `json:"at,omitzero"`
}

// SuggestsDecimalComma reports whether the row came from a table with semicolons, which
// spreadsheets write where 1,5 means one and a half. The layout may be nil.
func (l *Layout) SuggestsDecimalComma() bool {
	return l != nil && (l.CommaLikely || l.Delimiter == ";")
}

// Cell is one value of a row. It has no name in a file with no header.
type Cell struct {
	Name, Text []byte
	Kind       CellKind
	// quoted is set on a Plain cell whose text was in quotes.
	quoted bool
}

// CellKind is Plain, or else a type of JSON.
type CellKind uint8

// The kinds of cell.
const (
	Plain  CellKind = iota // from a format in which everything is text
	String                 // Text is unquoted
	Number                 // Text is the digits as written
	Bool
	Null
	Array  // Text is JSON
	Object // Text is JSON
)

// Missing reports whether the cell holds no value, whatever its field's type.
func (c *Cell) Missing() bool {
	switch c.Kind {
	case Plain:
		return len(c.Text) == 0 || string(c.Text) == `\N`
	case String:
		return len(c.Text) == 0
	case Array:
		return IsBlank(c.Text[1 : len(c.Text)-1])
	default:
		return c.Kind == Null
	}
}

// SpellsNull reports whether a trimmed cell is missing, in a column that is neither text nor keyword.
func SpellsNull(text []byte) bool {
	return len(text) == 0 || string(text) == "NULL" || string(text) == `\N`
}

// Trimmed returns the text without the space around it, unless quotes protect that.
func (c *Cell) Trimmed() []byte {
	if c.Kind != Plain || c.quoted {
		return c.Text
	}
	return bytes.TrimSpace(c.Text)
}

// With returns a cell of the same kind that has other text.
func (c *Cell) With(text []byte) *Cell { return &Cell{Text: text, Kind: c.Kind} }

// Fault blames the cell's value, as that of a field.
func (c *Cell) Fault(field string, cause error) *Error {
	return &Error{Field: field, Value: string(c.Text), Cause: cause}
}

// Characters that may surround a row without being part of it.
const (
	Space         = " \t\r\n"
	ByteOrderMark = "\ufeff"
)

// IsBlank reports whether text has nothing but Space.
func IsBlank(text []byte) bool {
	for _, b := range text {
		if b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return false
		}
	}
	return true
}

// The errors of CheckID that prove a cell to be nobody's id.
var (
	ErrNoID   = errors.New("missing, and an id is required")
	ErrLongID = fmt.Errorf("longer than the id limit of %d bytes", schema.MaxIDBytes)
)

// CheckID returns why the cell cannot be an id, or nil if it can.
func (c *Cell) CheckID() error {
	switch {
	case c.With(bytes.TrimSpace(c.Text)).Missing():
		return ErrNoID
	case c.Kind != Plain && c.Kind != String && c.Kind != Number:
		return errors.New("not an id, which is a string or a number")
	case len(c.Text) > schema.MaxIDBytes:
		return ErrLongID
	case !utf8.Valid(c.Text):
		return ErrEncoding
	}
	return nil
}

// ValidIDs returns the distinct ids in some cells, sorted.
func ValidIDs(cells []Cell) (ids []string) {
	for _, c := range cells {
		if c.CheckID() == nil {
			ids = append(ids, string(c.Text))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// LacksID is the fault of a row without the column of an id. A common reason is an API's
// answer that wraps its rows, as in {"data": [{...}]}, so it looks for such an array.
func (r *Row) LacksID(column string) *Error {
	cause := fmt.Errorf("the row has no %s, and an id is required", Quote(column))
	for _, c := range r.Cells {
		if c.Kind == Array && bytes.HasPrefix(bytes.TrimSpace(c.Text[1:]), []byte("{")) {
			return &Error{Cause: fmt.Errorf("%w; if the rows are those in %s, the file must hold that array alone", cause, Quote(string(c.Name)))}
		}
	}
	return &Error{Cause: cause}
}
