package rowfmt

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON appends the row as a JSON object on one line. A cell of a table becomes a
// string, unless it is a sheet's decimal or holds no value. Columns without a name are left out.
func (r *Row) AppendJSON(object []byte) ([]byte, *Error) {
	if !utf8.Valid(r.Raw) {
		for _, c := range r.Cells {
			if !utf8.Valid(c.Text) {
				return object, c.Fault(string(c.Name), ErrEncoding)
			}
		}
		return object, &Error{Cause: fmt.Errorf("the row is %w", ErrEncoding)}
	}
	if !r.IsTabular() {
		return appendOnOneLine(object, r.Raw), nil
	}
	object = append(object, '{')
	for i := range r.Cells {
		c := &r.Cells[i]
		if len(c.Name) == 0 {
			continue
		}
		var err error
		if object, err = jsontext.AppendQuote(appendComma(object), c.Name); err != nil {
			return object, c.Fault(string(c.Name), ErrEncoding)
		}
		switch {
		case c.Missing():
			object = append(object, ":null"...)
		case c.Kind == Number:
			object = append(append(object, ':'), c.Text...)
		default:
			object, _ = jsontext.AppendQuote(append(object, ':'), c.Text) // the row is valid UTF-8
		}
	}
	return append(object, '}'), nil
}

// appendOnOneLine appends valid JSON, in which a line break can only be white space.
func appendOnOneLine(object, text []byte) []byte {
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		for part := range bytes.SplitSeq(line, []byte("\r")) {
			object = append(object, bytes.Trim(part, Space)...)
		}
	}
	return object
}

// appendComma prepares unfinished JSON for another member or element.
func appendComma(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}
