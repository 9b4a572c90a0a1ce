package source

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// dotted gives rows of JSON a cell for each path, such as address.city, that
// leads to something inside them.
type dotted struct {
	reader
	// names are all the columns wanted, and paths those among them with a dot.
	names, paths []string
	parser       jsonParser
	// inner stacks the members of the objects and arrays on the way down a path.
	inner row
	found []cell
	// entered marks the cells of the row that a path led into.
	entered []bool
}

// withPaths returns a reader that follows those of the names that have a dot.
func withPaths(rows reader, names []string) reader {
	d := &dotted{reader: rows, names: names}
	for _, name := range names {
		if strings.Contains(name, ".") && !slices.Contains(d.paths, name) {
			d.paths = append(d.paths, name)
		}
	}
	if _, flat := rows.(*delimited); flat || len(d.paths) == 0 {
		return rows
	}
	return d
}

func (d *dotted) read(r *row) error {
	if err := d.reader.read(r); err != nil || r.fault != nil {
		return err
	}
	if len(r.raw) > schema.MaxDocumentBytes { // before its arrays become millions of cells
		r.fault = &RowError{Cause: errLongRow}
		return nil
	}
	d.inner.reset(0)
	top := len(r.cells)
	d.entered = append(d.entered[:0], make([]bool, top)...)
	for _, path := range d.paths {
		i, rest := step(r.cells[:top], path)
		if i < 0 || rest == "" {
			continue
		}
		d.entered[i], d.found = true, d.found[:0]
		many := d.follow(r.cells[i], rest)
		if len(d.found) == 0 {
			continue
		}
		c := d.found[0]
		if many {
			c = d.list()
		}
		start := len(r.decoded)
		r.decoded = append(r.decoded, path...)
		c.name = r.decoded[start:]
		r.cells = append(r.cells, c)
	}
	r.fault = d.inner.fault
	// What a path led into is not a column that the schema lacks.
	kept := r.cells[:0]
	for i, c := range r.cells {
		if i >= top || !d.entered[i] || slices.Contains(d.names, string(c.name)) {
			kept = append(kept, c)
		}
	}
	r.cells = kept
	return nil
}

// step finds the cell that a path begins with, preferring the longest name, and
// returns what is left of the path. It returns -1 for none.
func step(cells []cell, path string) (found int, rest string) {
	found = -1
	for i := range cells {
		name := cells[i].name
		switch n := len(name); {
		case string(name) == path:
			return i, ""
		case n+1 >= len(path) || path[n] != '.' || path[:n] != string(name):
		case !slices.Contains([]cellKind{objectCell, arrayCell, nullCell}, kindOnPath(cells[i])):
		case found < 0 || n > len(cells[found].name):
			found, rest = i, path[n+1:]
		}
	}
	return found, rest
}

// kindOnPath lets a path go on into a string that holds JSON, which is how
// MariaDB's JSON columns arrive.
func kindOnPath(c cell) cellKind {
	if text := bytes.TrimLeft(c.text, space); c.kind == stringCell && len(text) > 0 {
		switch text[0] {
		case '{':
			return objectCell
		case '[':
			return arrayCell
		}
	}
	return c.kind
}

// follow adds to d.found what lies at a path below c, and reports whether it
// passed through an array.
func (d *dotted) follow(c cell, path string) (many bool) {
	if path == "" && c.kind != arrayCell {
		d.found = append(d.found, c)
		return false
	}
	if c.kind = kindOnPath(c); c.kind != objectCell && c.kind != arrayCell {
		return false
	}
	start := len(d.inner.cells)
	if err := d.parser.members(&d.inner, c.text); err != nil {
		d.inner.fault = &RowError{Cause: syntaxCause(err)}
	}
	members := d.inner.cells[start:]
	if many = c.kind == arrayCell; many {
		for _, element := range members {
			d.follow(element, path)
		}
	} else if i, rest := step(members, path); i >= 0 {
		many = d.follow(members[i], rest)
	}
	d.inner.cells = d.inner.cells[:start]
	return many
}

// list returns d.found as one array.
func (d *dotted) list() cell {
	start := len(d.inner.decoded)
	text := d.inner.decoded
	text = append(text, '[')
	for _, c := range d.found {
		var err error
		if text = appendComma(text); c.kind != stringCell {
			text = append(text, c.text...)
		} else if text, err = jsontext.AppendQuote(text, c.text); err != nil {
			d.inner.fault = c.fault(string(c.name), errEncoding)
		}
	}
	text = append(text, ']')
	d.inner.decoded = text
	return cell{text: text[start:], kind: arrayCell}
}
