package rowfmt

import (
	"bytes"
	"errors"
	"slices"
)

var (
	errOpenQuote   = errors.New("a quoted cell is never closed")
	errAfterQuote  = errors.New(`text follows a closing quote; a quote inside a quoted cell is written ""`)
	errShortWindow = errors.New("the row runs past the window")
)

// Table reads CSV and its kin. Unlike encoding/csv it keeps a CR inside quotes,
// bounds a row's size, and allocates nothing per row. Before the first Read, one of
// ReadHeader, ReadEdgeHeader, UseColumns and AsEdgeList must be called, to work out the dialect.
type Table struct {
	*window
	extension string
	notify    Notify
	delimiter byte
	// declared is set when the file has named its delimiter.
	declared bool
	// isSheet is set for the text of a workbook's sheet.
	isSheet bool
	// padded is set when the first line has a space after every delimiter.
	padded bool
	// spaced is set when a line without a tab is split at runs of spaces.
	spaced bool
	// width is the number of cells in the first line.
	width int
	// isComment, if set, is asked about each line that starts with #.
	isComment func(line []byte) (bool, error)
	// header is nil in a table without names.
	header     [][]byte
	headerLine int
	layout     *Layout
}

// AsJSONLines is for input that is never a table, and so only looked like one
// because its first line is broken.
func (t *Table) AsJSONLines() Reader { return &jsonLines{window: t.window} }

// peekRow is peekLine, but also consumes comments.
func (t *Table) peekRow() ([]byte, error) {
	for {
		line, err := t.peekLine()
		if err != nil || line[0] != '#' || t.isComment == nil {
			return line, err
		}
		if comment, err := t.isComment(line); err != nil || !comment {
			return line, err
		}
		t.takeLine(line)
	}
}

// Read skips the rows whose cells are all blank.
func (t *Table) Read(r *Row) error {
	for {
		line, err := t.peekRow()
		if err != nil {
			return err
		}
		if t.spaced {
			t.padded = bytes.IndexByte(line, '\t') < 0
			t.delimiter = '\t'
			if t.padded {
				t.delimiter = ' '
			}
		}
		r.reset(t.line)
		r.Layout = t.layout
		size, err := t.split(r, len(line))
		switch {
		case err == nil && size == len(line):
			r.Raw = t.takeLine(line)
		case err == nil:
			r.Raw = trimLineEnd(t.data[:size])
			t.consume(size)
		case errors.Is(err, errShortWindow):
			if err := t.extend(); err != nil {
				return err
			}
			continue
		default:
			// Only one line is given up, so that a stray quote spares the rows after it.
			r.Raw = t.takeLine(line)
			r.Fault = &Error{Cause: err}
		}
		if r.Fault != nil {
			return nil
		}
		if t.isSheet {
			t.finishSheetRow(r)
		}
		for i := range r.Cells {
			if !IsBlank(r.Cells[i].Text) {
				if t.header != nil {
					r.Fault = t.nameCells(r)
				}
				return nil
			}
		}
	}
}

// split cuts the row at the start of the window into cells and returns its size.
// Its first line ends at lineEnd, but a quoted cell may carry it on to further lines.
func (t *Table) split(r *Row, lineEnd int) (int, error) {
	for at := 0; ; at++ {
		for t.padded && at < lineEnd && t.data[at] == ' ' {
			at++
		}
		var text []byte
		start := at
		if at < lineEnd && t.data[at] == '"' {
			var err error
			if text, at, lineEnd, err = t.quoted(r, at, lineEnd); err != nil {
				return 0, err
			}
		}
		bare := at == start
		for line, delimiter := t.data[:lineEnd], t.delimiter; at < len(line) && line[at] != delimiter; {
			at++
		}
		if bare {
			text = t.data[start:at]
			if at == lineEnd {
				text = trimLineEnd(text)
			}
			if t.padded {
				text = bytes.TrimRight(text, " ")
			}
		}
		// Where spaces are the delimiter, those at the end of a line start no further cell.
		if t.delimiter != ' ' || !bare || len(text) > 0 {
			if len(r.Cells) < maxColumns {
				r.Cells = append(r.Cells, Cell{Text: text, quoted: !bare})
			} else if r.Fault == nil {
				r.Fault = &Error{Cause: errManyColumns}
			}
		}
		if at == lineEnd {
			return lineEnd, nil
		}
	}
}

// quoted reads the cell whose opening quote is at start. It returns its text,
// where it ends, and where the line that it ends on ends.
//
// Many TSV writers never quote, so there a quote that does not enclose a
// plausible cell is ordinary text. That is reported by an end equal to start.
func (t *Table) quoted(r *Row, start, lineEnd int) (text []byte, end, lastLineEnd int, err error) {
	end = closingQuote(t.data, start)
	lastLineEnd = lineEnd
	if end > lineEnd {
		lastLineEnd = len(t.data)
		if n := bytes.IndexByte(t.data[end:], t.newline); n >= 0 {
			lastLineEnd = end + n + 1
		}
	}
	inside := t.data[start+1:]
	if end > 0 {
		inside = t.data[start+1 : end-1]
	}
	spansLines := end < 0 || end > lineEnd
	tabbed := t.delimiter == '\t'
	switch {
	case tabbed && spansLines && bytes.Count(inside, []byte("\t")) >= t.width-1:
		// The quotes would swallow a whole row's worth of tabs.
	case !t.last && (end < 0 || t.data[lastLineEnd-1] != t.newline):
		return nil, 0, 0, errShortWindow
	case end < 0:
		err = errOpenQuote
	default:
		if after, _, _ := bytes.Cut(t.data[end:lastLineEnd], []byte{t.delimiter}); IsBlank(after) {
			return r.undouble(inside), end, lastLineEnd, nil
		}
		err = errAfterQuote
	}
	if tabbed {
		err = nil
	}
	return nil, start, lineEnd, err
}

// holdsLineEnd reports whether an unquoted cell has a line end inside it. That can only
// be a CR in a file whose lines end in LF, or the reverse.
func (t *Table) holdsLineEnd(r *Row) bool {
	other := byte('\r')
	if t.newline == other {
		other = '\n'
	}
	return bytes.IndexByte(r.Raw, other) >= 0 && slices.ContainsFunc(r.Cells, func(c Cell) bool {
		return !c.quoted && bytes.IndexByte(bytes.TrimSpace(c.Text), other) >= 0
	})
}

// closingQuote returns the position after the quote that closes the one at
// start, or -1.
func closingQuote(data []byte, start int) int {
	for at := start + 1; ; at++ {
		n := bytes.IndexByte(data[at:], '"')
		if n < 0 {
			return -1
		}
		at += n + 1
		if at == len(data) || data[at] != '"' {
			return at
		}
	}
}

// undouble turns each pair of quotes in text into one.
func (r *Row) undouble(text []byte) []byte {
	n := bytes.IndexByte(text, '"')
	if n < 0 {
		return text
	}
	start := len(r.decoded)
	for ; n >= 0; n = bytes.IndexByte(text, '"') {
		r.decoded = append(r.decoded, text[:n+1]...)
		text = text[n+2:]
	}
	r.decoded = append(r.decoded, text...)
	return r.decoded[start:]
}
