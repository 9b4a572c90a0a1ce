package rowfmt

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

var (
	errNotObject    = errors.New("the row is not a JSON object")
	errTrailingJSON = errors.New("more follows the end of the JSON value")
	errUnfinished   = errors.New("the JSON value is cut short, or goes on past the end of its line")
)

// JSONParser cuts JSON that is in memory into cells, without copying it. The zero
// value is ready for use.
type JSONParser struct {
	text    []byte
	buffer  bytes.Buffer
	decoder jsontext.Decoder
}

// Repeated names and invalid UTF-8 are left for package convert to find, since it can
// name the field at fault.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (p *JSONParser) reset(text []byte) {
	p.text = text
	p.buffer = *bytes.NewBuffer(text)
	p.decoder.Reset(&p.buffer, lenient...)
}

// FirstValue returns the JSON value that text starts with, whatever follows it.
func (p *JSONParser) FirstValue(text []byte) ([]byte, error) {
	p.reset(text)
	return p.value()
}

// value returns the next value as a slice of the text.
func (p *JSONParser) value() ([]byte, error) {
	value, err := p.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(p.decoder.InputOffset())
	return p.text[end-len(value) : end], nil
}

// Parse overwrites r with the members of the JSON object in text, which is on that line.
func (p *JSONParser) Parse(r *Row, line int, text []byte) {
	r.reset(line)
	r.Raw = text
	if !bytes.HasPrefix(bytes.TrimLeft(text, Space), []byte("{")) {
		r.Fault = &Error{Cause: errNotObject}
	} else if err := p.appendMembers(r, text); err != nil {
		r.Fault = &Error{Cause: syntaxCause(err)}
	}
	// A followed log hands over a very long line in pieces. They are not valid JSON,
	// but the length is what the user has to mend.
	if r.Fault != nil && len(text) > schema.MaxDocumentBytes {
		r.Fault = &Error{Cause: ErrLongRow}
	}
}

// appendMembers appends to r a cell for each member of an object or of an array.
func (p *JSONParser) appendMembers(r *Row, text []byte) error {
	p.reset(text)
	opening, err := p.decoder.ReadToken()
	if err != nil {
		return err
	}
	named := opening.Kind() == '{'
	for n := 0; ; n++ {
		if next := p.decoder.PeekKind(); next == '}' || next == ']' {
			break
		}
		var name []byte
		if named {
			if n == maxColumns {
				return errManyColumns
			}
			if name, _, err = p.next(r, nil); err != nil {
				return err
			}
		}
		value, kind, err := p.next(r, name)
		if err != nil {
			return err
		}
		r.Cells = append(r.Cells, Cell{Name: name, Text: value, Kind: kind})
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	if !IsBlank(text[p.decoder.InputOffset():]) {
		return errTrailingJSON
	}
	return nil
}

// kinds gives the kind of a valid JSON value other than a number by its first byte.
var kinds = [256]CellKind{'"': String, 't': Bool, 'f': Bool, 'n': Null, '[': Array, '{': Object}

// next reads the next name or value, as the Text and Kind of a cell. A string with escapes
// is decoded into r's memory. Returning a whole Cell would cost a copy for each.
func (p *JSONParser) next(r *Row, name []byte) ([]byte, CellKind, error) {
	value, err := p.value()
	if err != nil {
		return nil, 0, err
	}
	switch kind := kinds[value[0]]; {
	case kind == Plain:
		return value, Number, nil
	case kind != String:
		return value, kind, nil
	}
	text := value[1 : len(value)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text, String, nil
	}
	start := len(r.decoded)
	if r.decoded, err = jsontext.AppendUnquote(r.decoded, value); err != nil {
		r.Fault = &Error{Field: string(name), Value: string(text), Cause: ErrEncoding}
	}
	return r.decoded[start:], String, nil
}

// syntaxCause words a decoder's error for someone looking at the file.
func syntaxCause(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errUnfinished
	case !isSyntax:
		return err
	case syntax.JSONPointer != "":
		return fmt.Errorf("not valid JSON at %s: %w", Quote(string(syntax.JSONPointer[1:])), syntax.Err)
	}
	return fmt.Errorf("not valid JSON: %w", syntax.Err)
}
