package rowfmt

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

// EdgeList reads a table whose columns are known by position, as SNAP and NetworkX write
// them. It may lack a header, have comments, and be delimited by spaces.
type EdgeList struct {
	table      *Table
	isDocument func(id string) (bool, error)
	// startsWithID is unset where the first column may have a label instead.
	startsWithID bool
	// usualWidth is how many cells most rows have.
	usualWidth int
	// First has the cells of the first row, which may be a header.
	First []string
	// DoubtfulComments is set once a line such as "#5 7" has been taken as a comment,
	// though it might have been meant as an edge.
	DoubtfulComments bool
}

// AsEdgeList works out the table's dialect and skips any title. A line that looks like a
// comment or a title is an edge all the same if isDocument knows its first word. That can be
// told only where rows start with an id, so other lists have no comments. It fails if the
// first row lacks an id that it should start with, as every row is then in doubt.
func (t *Table) AsEdgeList(isDocument func(id string) (bool, error), startsWithID bool) (*EdgeList, error) {
	l := &EdgeList{table: t, isDocument: isDocument, startsWithID: startsWithID}
	if startsWithID && !t.isSheet { // where #N/A is not a comment
		t.isComment = l.isComment
	}
	rows, err := t.chooseDelimiter(func([]Row) int { return 0 })
	if err != nil {
		return nil, err
	}
	// NetworkX writes "1 2 {'a': 1, 'b': 2}", whose commas are not delimiters.
	attributes := slices.ContainsFunc(rows, func(r Row) bool { return r.Fault == nil && bytes.Contains(r.Cells[0].Text, []byte(" {'")) })
	if !t.declared && (attributes || splitRows(rows) == 0 || t.delimiter == '\t' && t.extension != ".tsv") {
		rows = t.splitAtSpaces()
	}
	l.usualWidth = max(2, usualWidth(rows))
	first, err := l.belowTitle(rows)
	if err != nil {
		return nil, err
	}
	switch r := &rows[first]; {
	case r.Fault != nil:
	case count(rows, isSplit) == 0:
		cause := fmt.Errorf("an edge needs two columns, with a comma, semicolon, tab, pipe or space between them, but the first row is %s", Quote(string(r.Raw)))
		return nil, &Error{File: t.path, Line: r.Line, Cause: cause}
	case startsWithID && len(r.Cells) > 2 && IsBlank(r.Cells[0].Text):
		return nil, &Error{File: t.path, Line: r.Line, Cause: errUnnamedColumn}
	}
	for _, c := range rows[first].Cells {
		l.First = append(l.First, string(bytes.TrimSpace(c.Text)))
	}
	return l, t.startAt(rows, first)
}

// isComment is asked about the lines that start with #, which an id may too.
func (l *EdgeList) isComment(line []byte) (bool, error) {
	word := line
	if n := bytes.IndexAny(line, Space+",;|"); n >= 0 {
		word = line[:n]
	}
	if len(bytes.Trim(word, "#")) == 0 {
		return true, nil
	}
	known, err := l.isDocument(string(word))
	l.DoubtfulComments = l.DoubtfulComments || !known
	return !known, err
}

// belowTitle returns the first row that is not a title. A title has letters, has too few
// or too many cells for an edge, and does not start with a document's id.
func (l *EdgeList) belowTitle(rows []Row) (int, error) {
	for i := range rows {
		r := &rows[i]
		if r.Fault != nil || r.filled() > 1 && !l.tooWordy(r) || !bytes.ContainsFunc(r.Raw, unicode.IsLetter) {
			return i, nil
		}
		if known, err := l.isDocument(string(r.Cells[0].Text)); known || err != nil {
			return i, err
		}
	}
	return 0, nil
}

// tooWordy reports whether spaces may have cut a row's ids in pieces. What
// NetworkX writes after the ids, in braces, is not counted.
func (l *EdgeList) tooWordy(r *Row) bool {
	return l.table.spaced && len(r.Cells) > l.usualWidth && !slices.Contains(r.Raw, '\t') && !bytes.HasPrefix(r.Cells[2].Text, []byte("{"))
}

// Read finds fault with rows that have run together. "1,2" and "3,4" would otherwise
// pass for one edge from 1 to 23.
func (l *EdgeList) Read(r *Row) error {
	if err := l.table.Read(r); err != nil || r.Fault != nil {
		return err
	}
	switch {
	case l.table.holdsLineEnd(r):
		r.Fault = &Error{Cause: errMixedEnds}
	case l.tooWordy(r):
		r.Fault = &Error{Cause: errSpacedIDs}
	case r.Layout.isTooWide(r):
		r.Fault = &Error{Cause: errWideRow}
	case !l.startsWithID && l.table.endsInTotals(r):
		r.Fault = &Error{Cause: errTotals}
	case r.Layout.Width == 0 && len(r.Cells) >= 2:
		r.Layout.Width = len(r.Layout.edgeCells(r))
	}
	return nil
}

// isTooWide reports whether a row has a value beyond the width of its list.
func (l *Layout) isTooWide(r *Row) bool {
	if l.Width == 0 || len(r.Cells) <= l.Width {
		return false
	}
	cells := l.edgeCells(r)
	return len(cells) > l.Width && slices.ContainsFunc(cells[l.Width:], func(c Cell) bool { return !IsBlank(c.Text) })
}

// edgeCells returns a row's cells, less the attributes that NetworkX writes in
// braces after the ids, which spaces cut into any number of pieces.
func (l *Layout) edgeCells(r *Row) []Cell {
	if !l.Spaced || len(r.Cells) < 3 || !bytes.HasPrefix(r.Cells[2].Text, []byte("{")) {
		return r.Cells
	}
	depth := 0
	for i, c := range r.Cells[2:] {
		depth += bytes.Count(c.Text, []byte("{")) - bytes.Count(c.Text, []byte("}"))
		if depth == 0 {
			return slices.Concat(r.Cells[:2], r.Cells[2+i+1:])
		}
	}
	return r.Cells[:2]
}
