package rowfmt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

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
