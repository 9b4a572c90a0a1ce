package parquetrows

import "github.com/parquet-go/parquet-go"

// record puts one row back together as JSON. Parquet stores only the leaves, each with a
// definition and a repetition level that say where in the nesting it belongs.
type record struct {
	// columns holds the values that have not been written yet.
	columns [][]parquet.Value
	text    []byte
}

func (r *record) load(row parquet.Row) {
	r.text = r.text[:0]
	clear(r.columns)
	row.Range(func(column int, values []parquet.Value) bool {
		r.columns[column] = values
		return true
	})
}

// field writes a node that may be absent or repeated.
func (r *record) field(n *node) {
	present := n.first < n.end && r.columns[n.first][0].DefinitionLevel() >= n.definition
	if !present {
		// Each column below an absent node has one value that says so.
		for i := n.first; i < n.end; i++ {
			r.columns[i] = r.columns[i][1:]
		}
	}
	switch {
	case n.repeated:
		r.repeat(n, present)
	case present:
		r.value(n)
	default:
		r.text = append(r.text, "null"...)
	}
}

func (r *record) repeat(n *node, more bool) {
	brackets := "[]"
	if n.shape == entry {
		brackets = "{}"
	}
	r.text = append(r.text, brackets[0])
	for more {
		r.value(n)
		rest := r.columns[n.first]
		more = len(rest) > 0 && rest[0].RepetitionLevel() == n.repetition
		if more {
			r.text = append(r.text, ',')
		}
	}
	r.text = append(r.text, brackets[1])
}

// value writes one occurrence of a node.
func (r *record) value(n *node) {
	switch n.shape {
	case leaf:
		r.text = n.encode(r.text, r.columns[n.first][0])
		r.columns[n.first] = r.columns[n.first][1:]
	case wrapper:
		r.field(n.children[0])
	case entry:
		start := len(r.text)
		r.field(n.children[0])
		if r.text[start] != '"' { // a key in JSON must be a string
			r.text = appendString(r.text[:start], []byte(string(r.text[start:])))
		}
		r.text = append(r.text, ':')
		r.field(n.children[1])
	case object:
		r.text = append(r.text, '{')
		for i, child := range n.children {
			if i > 0 {
				r.text = append(r.text, ',')
			}
			r.text = append(r.text, child.label...)
			r.field(child)
		}
		r.text = append(r.text, '}')
	}
}
