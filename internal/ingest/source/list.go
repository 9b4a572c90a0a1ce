package source

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

var (
	errJSONList     = errors.New(`not a valid JSON array, such as ["a","b"]`)
	errPostgresList = errors.New("not a valid PostgreSQL array of one dimension, such as {a,b}")
)

// listParser reads the cells of many fields.
type listParser struct {
	json  jsonParser
	items row
}

// parse appends the distinct keywords of a cell to values, in their order.
func (p *listParser) parse(c *cell, separator string, values []schema.Value) ([]schema.Value, error) {
	if err := p.split(c, separator); err != nil {
		return values, err
	}
	for i := range p.items.cells {
		item := &p.items.cells[i]
		if item.missing() {
			continue
		}
		if item.kind == arrayCell {
			return values, errNested
		}
		var err error
		if values, err = appendScalar(values, &schema.Notation{Type: schema.Keyword}, item); err != nil {
			return values, err
		}
	}
	return distinct(values), nil
}

// split fills p.items from whichever way the cell writes a list.
func (p *listParser) split(c *cell, separator string) error {
	p.items.reset(0)
	text := bytes.TrimSpace(c.text)
	switch {
	case c.kind == objectCell:
		return errNested
	case c.kind == numberCell || c.kind == boolCell:
		p.items.cells = append(p.items.cells, *c)
		return nil
	case enclosed(text, '{', '}'):
		return p.splitPostgres(text[1 : len(text)-1])
	case enclosed(text, '[', ']'):
		if p.json.members(&p.items, text) == nil {
			if p.items.fault != nil {
				return p.items.fault.Cause
			}
			return nil
		}
		// [new]|[hot] is two keywords, but ['a', 'b'] is an array gone wrong.
		if bytes.ContainsAny(text, `"',`) {
			return errJSONList
		}
		p.items.reset(0)
	}
	for more := true; more; {
		var item []byte
		item, text, more = bytes.Cut(text, []byte(separator))
		p.items.cells = append(p.items.cells, cell{text: bytes.TrimSpace(item)})
	}
	return nil
}

func enclosed(text []byte, opening, closing byte) bool {
	return len(text) >= 2 && text[0] == opening && text[len(text)-1] == closing
}

// splitPostgres reads what lies between the braces of an array.
func (p *listParser) splitPostgres(text []byte) error {
	for more := true; more; {
		var item cell
		var before []byte
		if text = bytes.TrimLeft(text, space); len(text) > 0 && text[0] == '"' {
			var closed bool
			if item.text, text, closed = p.items.unescape(text[1:]); !closed {
				return errPostgresList
			}
			item.kind = stringCell
		}
		before, text, more = bytes.Cut(text, []byte(","))
		before = bytes.Trim(before, space)
		switch {
		case item.kind == stringCell && len(before) > 0, bytes.ContainsAny(before, `{}"\`):
			return errPostgresList
		case item.kind == plainCell && !bytes.EqualFold(before, []byte("NULL")):
			item.text = before
		}
		p.items.cells = append(p.items.cells, item)
	}
	return nil
}

// unescape decodes text up to the first quote that no backslash escapes.
func (r *row) unescape(text []byte) (decoded, rest []byte, closed bool) {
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

// distinct drops every repeat of a value, in place.
func distinct(values []schema.Value) []schema.Value {
	const fewEnoughToScan = 32
	kept := values[:0]
	if len(values) <= fewEnoughToScan {
		for _, v := range values {
			if !slices.Contains(kept, v) {
				kept = append(kept, v)
			}
		}
		return kept
	}
	seen := make(map[schema.Value]bool, len(values))
	for _, v := range values {
		if !seen[v] {
			seen[v], kept = true, append(kept, v)
		}
	}
	return kept
}
