package source

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode"
)

var (
	errUnnamedColumn = errors.New("the first column has no name; say which two hold the ids with the option EdgeColumns")
	errSpacedIDs     = errors.New("the row has more words than the others; ids that hold spaces need quotes, or tabs or commas between them")
	errWideRow       = errors.New("the row has more cells than the file's first, as when files are joined without a line end between them")
	errMixedEnds     = errors.New("a line ends inside the row, in another way than the file's first line; give files that were joined one by one")
)

// edgeList reads a table whose first two columns hold the ids.
type edgeList struct {
	*delimited
	// usual is how many cells most rows have.
	usual int
	// hashed is set once a comment might have been meant as an edge.
	hashed bool
}

// openList settles the dialect of a table of edges and skips any title. It
// fails if the first row has no ids in front, as every row is then in doubt.
func (e *edgeReader) openList(d *delimited) (*edgeList, error) {
	list := &edgeList{delimited: d}
	d.skip = func(line []byte) (bool, error) { return e.isComment(list, line) }
	rows, err := d.chooseDelimiter(func([]row) int { return 0 })
	if err != nil {
		return nil, err
	}
	// The commas in NetworkX's attributes are no delimiters.
	attributes := slices.ContainsFunc(rows, func(r row) bool { return r.fault == nil && bytes.Contains(r.cells[0].text, []byte(" {'")) })
	if !d.declared && (attributes || splitRows(rows) == 0 || d.delimiter == '\t' && d.extension != ".tsv") {
		d.spaced, d.delimiter = true, '\t'
		rows = d.sample(d.delimiter)
	}
	list.usual = max(2, usualWidth(rows))
	first, err := e.belowTitle(list, rows)
	if err != nil {
		return nil, err
	}
	switch r := &rows[first]; {
	case r.fault != nil:
	case countRows(rows, func(r *row) bool { return len(r.cells) > 1 }) == 0:
		cause := fmt.Errorf("an edge needs two columns, with a comma, semicolon, tab, pipe or space between them, but the first row is %s", quote(string(r.raw)))
		return nil, &RowError{File: e.in.name, Line: r.line, Cause: cause}
	case len(r.cells) > 2 && isBlank(r.cells[0].text):
		return nil, &RowError{File: e.in.name, Line: r.line, Cause: errUnnamedColumn}
	}
	return list, e.startAt(d, rows, first)
}

// isComment is asked about the lines that start with #, which an id may too.
func (e *edgeReader) isComment(list *edgeList, line []byte) (bool, error) {
	word := line
	if n := bytes.IndexAny(line, space+",;|"); n >= 0 {
		word = line[:n]
	}
	if len(bytes.Trim(word, "#")) == 0 {
		return true, nil
	}
	known, err := e.isDocument(string(word))
	list.hashed = list.hashed || !known
	return !known, err
}

// belowTitle returns the first row that is not a title: words that cannot be an
// edge, and do not start with a document's id.
func (e *edgeReader) belowTitle(list *edgeList, rows []row) (int, error) {
	for i := range rows {
		r := &rows[i]
		if r.fault != nil || r.filled() > 1 && !list.tooWordy(r) || !bytes.ContainsFunc(r.raw, unicode.IsLetter) {
			return i, nil
		}
		if known, err := e.isDocument(string(r.cells[0].text)); known || err != nil {
			return i, err
		}
	}
	return 0, nil
}

// tooWordy reports whether spaces may have cut a row's ids in pieces. What
// NetworkX writes after the ids, in braces, is not counted.
func (l *edgeList) tooWordy(r *row) bool {
	return l.spaced && len(r.cells) > l.usual && !slices.Contains(r.raw, '\t') && !bytes.HasPrefix(r.cells[2].text, []byte("{"))
}

// read refuses rows that have run together, which would pass for one edge with a
// made-up id.
func (l *edgeList) read(r *row) error {
	if err := l.delimited.read(r); err != nil || r.fault != nil {
		return err
	}
	switch {
	case l.holdsLineEnd(r):
		r.fault = &RowError{Cause: errMixedEnds}
	case l.tooWordy(r):
		r.fault = &RowError{Cause: errSpacedIDs}
	case l.layout.isTooWide(r):
		r.fault = &RowError{Cause: errWideRow}
	case l.layout.Width == 0 && len(r.cells) >= 2:
		l.layout.Width = len(l.layout.edgeCells(r))
	}
	return nil
}

// isTooWide reports whether a row has a value beyond the width of its list.
func (l *layout) isTooWide(r *row) bool {
	cells := l.edgeCells(r)
	if l.Width == 0 || len(cells) <= l.Width {
		return false
	}
	return slices.ContainsFunc(cells[l.Width:], func(c cell) bool { return !isBlank(c.text) })
}

// edgeCells returns a row's cells, less the attributes that NetworkX writes in
// braces after the ids, which spaces cut into any number of pieces.
func (l *layout) edgeCells(r *row) []cell {
	if !l.Spaced || len(r.cells) < 3 || !bytes.HasPrefix(r.cells[2].text, []byte("{")) {
		return r.cells
	}
	depth := 0
	for i, c := range r.cells[2:] {
		depth += bytes.Count(c.text, []byte("{")) - bytes.Count(c.text, []byte("}"))
		if depth == 0 {
			return slices.Concat(r.cells[:2], r.cells[2+i+1:])
		}
	}
	return r.cells[:2]
}
