package source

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

// jsonParser cuts JSON that is in memory into cells, without copying it.
type jsonParser struct {
	text    []byte
	buffer  bytes.Buffer
	decoder jsontext.Decoder
}

// The converter checks these two, since it can name the field at fault.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (p *jsonParser) reset(text []byte) {
	p.text, p.buffer = text, *bytes.NewBuffer(text)
	p.decoder.Reset(&p.buffer, lenient...)
}

// value returns the next value as a slice of the text.
func (p *jsonParser) value() ([]byte, error) {
	value, err := p.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(p.decoder.InputOffset())
	return p.text[end-len(value) : end], nil
}

// object fills r from the text of one JSON object.
func (p *jsonParser) object(r *row, text []byte) {
	if r.raw = text; !bytes.HasPrefix(bytes.TrimLeft(text, space), []byte("{")) {
		r.fault = &RowError{Cause: errNotObject}
	} else if err := p.members(r, text); err != nil {
		r.fault = &RowError{Cause: syntaxCause(err)}
	}
	// A log hands over a very long line in pieces, whose syntax is not the trouble.
	if r.fault != nil && len(text) > schema.MaxDocumentBytes {
		r.fault = &RowError{Cause: errLongRow}
	}
}

// members appends to r a cell for each member of an object or of an array.
func (p *jsonParser) members(r *row, text []byte) error {
	p.reset(text)
	opening, err := p.decoder.ReadToken()
	if err != nil {
		return err
	}
	named, before := opening.Kind() == '{', len(r.cells)
	for {
		if next := p.decoder.PeekKind(); next == '}' || next == ']' {
			break
		}
		var name cell
		if named {
			if len(r.cells)-before == maxColumns {
				return errManyColumns
			}
			if name, err = p.cell(r, nil); err != nil {
				return err
			}
		}
		member, err := p.cell(r, name.text)
		if err != nil {
			return err
		}
		r.cells = append(r.cells, member)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	if !isBlank(text[p.decoder.InputOffset():]) {
		return errTrailingJSON
	}
	return nil
}

func (p *jsonParser) cell(r *row, name []byte) (cell, error) {
	text, err := p.value()
	if err != nil {
		return cell{}, err
	}
	c := cell{name: name, text: text, kind: numberCell}
	switch text[0] {
	case '"':
		c.kind, c.text = stringCell, text[1:len(text)-1]
		if bytes.IndexByte(c.text, '\\') >= 0 {
			start := len(r.decoded)
			if r.decoded, err = jsontext.AppendUnquote(r.decoded, text); err != nil {
				r.fault = c.fault(string(name), errEncoding)
			}
			c.text = r.decoded[start:]
		}
	case 't', 'f':
		c.kind = boolCell
	case 'n':
		c.kind = nullCell
	case '[':
		c.kind = arrayCell
	case '{':
		c.kind = objectCell
	}
	return c, nil
}

// syntaxCause words a decoder's error for someone looking at the file.
func syntaxCause(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errUnfinished
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	if syntax.JSONPointer != "" {
		return fmt.Errorf("not valid JSON at %s: %w", quote(string(syntax.JSONPointer[1:])), syntax.Err)
	}
	return fmt.Errorf("not valid JSON: %w", syntax.Err)
}
