package source

import (
	"bytes"
	"fmt"
	"time"
)

// maxColumns bounds the memory of a row, as a cell takes far more than its delimiter.
const maxColumns = 100_000

var errManyColumns = fmt.Errorf("the row has more than the limit of %d columns", maxColumns)

// reader is one format's view of one file.
type reader interface {
	// read overwrites r with the next row, which lasts until the next call. It
	// returns io.EOF at the end. Any other error means that no further row can
	// be found; a fault that stays within a row goes in the row.
	read(r *row) error
}

// row is one record before any schema is applied.
type row struct {
	line  int
	raw   []byte
	cells []cell
	fault *RowError
	// layout is nil for a row straight from JSON.
	layout *layout
	// decoded backs the cells whose text is not a slice of raw.
	decoded []byte
}

func (r *row) reset(line int) {
	r.line, r.raw, r.cells, r.fault, r.decoded = line, nil, r.cells[:0], nil, r.decoded[:0]
}

// isTabular reports whether the row comes from CSV or its kin, and not from JSON.
func (r *row) isTabular() bool { return r.layout != nil && r.layout.Delimiter != "" }

// layout is all that it takes to read a row apart from its file.
type layout struct {
	// Delimiter is empty for JSON.
	Delimiter string `json:"delimiter,omitempty"`
	// CommaLikely is set for JSON that was made from a table with semicolons.
	CommaLikely bool     `json:"comma_likely,omitempty"`
	Padded      bool     `json:"padded,omitempty"`
	Spaced      bool     `json:"spaced,omitempty"`
	Columns     []string `json:"columns,omitempty"`
	Edge        bool     `json:"edge,omitempty"`
	Block       bool     `json:"block,omitempty"`
	// Width is the number of cells in the first row of a list of edges.
	Width int `json:"width,omitempty"`
	// Ends name the columns of an edge's ids, unless they are the first two.
	Ends []string `json:"ends,omitempty"`
	// At is when a follower set a line of its log aside.
	At time.Time `json:"at,omitzero"`
}

func (l *layout) kind() Kind {
	switch {
	case l.Block:
		return Blocks
	case l.Edge:
		return Edges
	}
	return Documents
}

// commaLikely reports whether the row is from where decimal commas are usual.
func (l *layout) commaLikely() bool { return l != nil && (l.CommaLikely || l.Delimiter == ";") }

// cell is one value of a row. It has no name in a file with no header.
type cell struct {
	name, text []byte
	kind       cellKind
	// quoted is set on a plainCell whose text was in quotes.
	quoted bool
}

type cellKind uint8

const (
	plainCell  cellKind = iota // from a format in which everything is text
	stringCell                 // text is unquoted
	numberCell                 // text is the digits as written
	boolCell
	nullCell
	arrayCell  // text is JSON
	objectCell // text is JSON
)

// missing reports whether the cell holds no value, whatever its field's type.
func (c *cell) missing() bool {
	switch c.kind {
	case plainCell:
		return len(c.text) == 0 || string(c.text) == `\N`
	case stringCell:
		return len(c.text) == 0
	case arrayCell:
		return isBlank(c.text[1 : len(c.text)-1])
	default:
		return c.kind == nullCell
	}
}

// trimmed returns the text less the space around it, unless quotes protect that.
func (c *cell) trimmed() []byte {
	if c.kind != plainCell || c.quoted {
		return c.text
	}
	return bytes.TrimSpace(c.text)
}

// with returns a cell of the same kind that has other text.
func (c *cell) with(text []byte) *cell { return &cell{text: text, kind: c.kind} }

func (c *cell) fault(field string, cause error) *RowError {
	return &RowError{Field: field, Value: string(c.text), Cause: cause}
}

const space = " \t\r\n"

func isBlank(text []byte) bool {
	for _, b := range text {
		if b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return false
		}
	}
	return true
}
