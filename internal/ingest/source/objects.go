package source

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// EachObject calls use with each row of the locations as a JSON object on one
// line, which lasts until use returns. It needs no schema, and so a cell of CSV
// or TSV becomes a string, or null if it holds no value.
func (o Options) EachObject(ctx context.Context, locations []string, use func(object []byte) error) error {
	return o.eachObject(ctx, locations, func(object []byte, _ *row) error { return use(object) })
}

func (o Options) eachObject(ctx context.Context, locations []string, use func([]byte, *row) error) error {
	var object []byte
	var current *row
	return o.eachInput(ctx, locations, func(in *input, rows reader) error {
		if table, ok := rows.(*delimited); ok {
			names, err := o.columnsOf(table)
			if err != nil {
				return err
			}
			for i, column := range names {
				if column != "" && slices.Contains(names[:i], column) {
					return fmt.Errorf("%s: the header has two columns called %s", in.name, quote(column))
				}
			}
		}
		check := func(r *row) (fault *RowError) {
			if o.Origin != nil {
				noteRow(o.Origin, r)
			}
			encode := compactObject
			if current = r; r.isTabular() {
				encode = objectOfCells
			}
			if fault = checkEncoding(r); fault == nil {
				object, fault = encode(object[:0], r)
			}
			return fault
		}
		return o.eachRow(ctx, in, rows, check, func() error { return use(object, current) })
	})
}

func checkEncoding(r *row) *RowError {
	if utf8.Valid(r.raw) {
		return nil
	}
	for i := range r.cells {
		if c := &r.cells[i]; !utf8.Valid(c.text) {
			return c.fault(string(c.name), errEncoding)
		}
	}
	return &RowError{Cause: fmt.Errorf("the row is %w", errEncoding)}
}

// compactObject appends a row that is JSON already. A line break in valid JSON
// can only be white space.
func compactObject(object []byte, r *row) ([]byte, *RowError) {
	text := bytes.Trim(r.raw, space)
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 {
		return append(object, text...), nil
	}
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		object = append(object, bytes.Trim(line, space)...)
	}
	return object, nil
}

// objectOfCells appends a row of a table, less the columns that have no name.
func objectOfCells(object []byte, r *row) ([]byte, *RowError) {
	object = append(object, '{')
	for i := range r.cells {
		c := &r.cells[i]
		if len(c.name) == 0 {
			continue
		}
		var err error
		if object, err = jsontext.AppendQuote(appendComma(object), c.name); err == nil {
			if object = append(object, ':'); c.missing() {
				object = append(object, "null"...)
			} else {
				object, err = jsontext.AppendQuote(object, c.text)
			}
		}
		if err != nil {
			return object, c.fault(string(c.name), errEncoding)
		}
	}
	return append(object, '}'), nil
}

// appendComma prepares unfinished JSON for another member or element.
func appendComma(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}
