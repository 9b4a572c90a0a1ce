package rowfmt

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Paths follows dotted names, such as address.city, into the objects of rows of JSON.
type Paths struct {
	// names are all the columns wanted, and dotted those among them with a dot.
	names, dotted []string
	parser        JSONParser
	// inner stacks the members of the objects and arrays on the way down a path.
	inner Row
	// found holds the values at the end of the current path.
	found []Cell
	// entered marks the cells of the row that a path led into.
	entered []bool
}

// NewPaths takes all the names that will be looked for in a row, dotted or not.
func NewPaths(names []string) *Paths {
	p := &Paths{names: names}
	for _, name := range names {
		if strings.Contains(name, ".") && !slices.Contains(p.dotted, name) {
			p.dotted = append(p.dotted, name)
		}
	}
	return p
}

// Expand gives a row a cell for each path that leads to something inside it. A path
// through an array gives an array of all that it finds.
func (p *Paths) Expand(r *Row) *Error {
	if len(p.dotted) == 0 || r.IsTabular() {
		return nil
	}
	// The size is checked first, as the arrays of a long row could become millions of cells.
	if len(r.Raw) > schema.MaxDocumentBytes {
		return &Error{Cause: ErrLongRow}
	}
	p.inner.reset(0)
	top := len(r.Cells)
	p.entered = append(p.entered[:0], make([]bool, top)...)
	for _, path := range p.dotted {
		i, rest := step(r.Cells[:top], path)
		if i < 0 || rest == "" {
			continue
		}
		p.entered[i] = true
		p.found = p.found[:0]
		many := p.follow(r.Cells[i], rest)
		if len(p.found) == 0 {
			continue
		}
		c := p.found[0]
		if many {
			c = p.foundAsArray()
		}
		start := len(r.decoded)
		r.decoded = append(r.decoded, path...)
		c.Name = r.decoded[start:]
		r.Cells = append(r.Cells, c)
	}
	// A cell that a path led into is dropped, or it would be reported as an unused column.
	kept := r.Cells[:0]
	for i, c := range r.Cells {
		if i >= top || !p.entered[i] || slices.Contains(p.names, string(c.Name)) {
			kept = append(kept, c)
		}
	}
	r.Cells = kept
	return p.inner.Fault
}

// step finds the cell that a path begins with, and returns what is left of the path. A name
// may itself have dots, so it prefers the longest. It returns -1 for none.
func step(cells []Cell, path string) (found int, rest string) {
	found = -1
	for i := range cells {
		name := cells[i].Name
		switch n := len(name); {
		case string(name) == path:
			return i, ""
		case n+1 >= len(path) || path[n] != '.' || path[:n] != string(name):
		case !slices.Contains([]CellKind{Object, Array, Null}, kindOnPath(cells[i])):
		case found < 0 || n > len(cells[found].Name):
			found, rest = i, path[n+1:]
		}
	}
	return found, rest
}

// kindOnPath lets a path go on into a string that holds JSON, which is how
// MariaDB's JSON columns arrive.
func kindOnPath(c Cell) CellKind {
	text := bytes.TrimLeft(c.Text, Space)
	if c.Kind == String && len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		return kinds[text[0]]
	}
	return c.Kind
}

// follow adds to p.found what lies at a path below c, and reports whether it
// passed through an array.
func (p *Paths) follow(c Cell, path string) (many bool) {
	if path == "" && c.Kind != Array {
		p.found = append(p.found, c)
		return false
	}
	kind := kindOnPath(c)
	if kind != Object && kind != Array {
		return false
	}
	start := len(p.inner.Cells)
	if err := p.parser.appendMembers(&p.inner, c.Text); err != nil {
		p.inner.Fault = &Error{Cause: syntaxCause(err)}
	}
	members := p.inner.Cells[start:]
	if kind == Array {
		for _, element := range members {
			p.follow(element, path)
		}
	} else if i, rest := step(members, path); i >= 0 {
		many = p.follow(members[i], rest)
	}
	p.inner.Cells = p.inner.Cells[:start]
	return many || kind == Array
}

func (p *Paths) foundAsArray() Cell {
	text := p.inner.decoded
	start := len(text)
	text = append(text, '[')
	for _, c := range p.found {
		var err error
		text = appendComma(text)
		if c.Kind != String {
			text = append(text, c.Text...)
		} else if text, err = jsontext.AppendQuote(text, c.Text); err != nil {
			p.inner.Fault = c.Fault(string(c.Name), ErrEncoding)
		}
	}
	text = append(text, ']')
	p.inner.decoded = text
	return Cell{Text: text[start:], Kind: Array}
}
