package rowfmt

import (
	"bytes"
	"errors"
)

var (
	errJSONList     = errors.New(`not a valid JSON array, such as ["a","b"]`)
	errPostgresList = errors.New("not a valid PostgreSQL array of one dimension, such as {a,b}")
)

// ListParser cuts a cell that holds a list into its items. The zero value is ready for use.
type ListParser struct {
	json  JSONParser
	items Row
}

// Split reads a JSON array, a PostgreSQL array, or text with a separator between its
// items. The items last until the next call.
func (p *ListParser) Split(c *Cell, separator string) ([]Cell, error) {
	p.items.reset(0)
	text := bytes.TrimSpace(c.Text)
	switch {
	case c.Kind == Object:
		return nil, ErrNested
	case c.Kind == Number || c.Kind == Bool:
		p.items.Cells = append(p.items.Cells, *c)
		return p.items.Cells, nil
	case enclosed(text, '{', '}'):
		return p.splitPostgres(text[1 : len(text)-1])
	case enclosed(text, '[', ']'):
		switch err := p.json.appendMembers(&p.items, text); {
		case err == nil && p.items.Fault != nil:
			return nil, p.items.Fault.Cause
		case err == nil:
			return p.items.Cells, nil
		case bytes.ContainsAny(text, `"',`):
			// ['a', 'b'] is an array gone wrong, whereas [new]|[hot] is two keywords.
			return nil, errJSONList
		}
		p.items.reset(0)
	}
	for more := true; more; {
		var item []byte
		item, text, more = bytes.Cut(text, []byte(separator))
		p.items.Cells = append(p.items.Cells, Cell{Text: bytes.TrimSpace(item)})
	}
	return p.items.Cells, nil
}

func enclosed(text []byte, opening, closing byte) bool {
	return len(text) >= 2 && text[0] == opening && text[len(text)-1] == closing
}

// splitPostgres reads what lies between the braces of an array.
func (p *ListParser) splitPostgres(text []byte) ([]Cell, error) {
	for more := true; more; {
		var item Cell
		text = bytes.TrimLeft(text, Space)
		if len(text) > 0 && text[0] == '"' {
			var closed bool
			if item.Text, text, closed = p.items.unescape(text[1:]); !closed {
				return nil, errPostgresList
			}
			item.Kind = String
		}
		var unquoted []byte
		unquoted, text, more = bytes.Cut(text, []byte(","))
		unquoted = bytes.Trim(unquoted, Space)
		switch {
		case item.Kind == String && len(unquoted) > 0, bytes.ContainsAny(unquoted, `{}"\`):
			return nil, errPostgresList
		case item.Kind == Plain && !bytes.EqualFold(unquoted, []byte("NULL")):
			item.Text = unquoted
		}
		p.items.Cells = append(p.items.Cells, item)
	}
	return p.items.Cells, nil
}

// unescape decodes text up to the first quote that no backslash escapes.
func (r *Row) unescape(text []byte) (decoded, rest []byte, closed bool) {
	start := len(r.decoded)
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			return r.decoded[start:], text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		r.decoded = append(r.decoded, text[i])
	}
	return nil, nil, false
}
