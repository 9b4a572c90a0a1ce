package source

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

// delimited reads CSV and its kin. Unlike encoding/csv it keeps a CR inside
// quotes, bounds a row's size, and allocates nothing per row. Its dialect is
// settled by columnsOf or openList.
type delimited struct {
	*window
	extension string
	delimiter byte
	// declared is set when the file has named its delimiter.
	declared bool
	// padded is set when the first line has a space after every delimiter.
	padded bool
	// spaced is set when a line without a tab is split at runs of spaces.
	spaced bool
	// width is the number of cells in the first line.
	width int
	// skip, if set, says which of the lines that start with # are comments.
	skip func(line []byte) (bool, error)
	// header is nil in a table without names.
	header     [][]byte
	headerLine int
	layout     *layout
}

func (d *delimited) read(r *row) error {
	for {
		line, err := d.peekLine()
		if err != nil {
			return err
		}
		if line[0] == '#' && d.skip != nil {
			if comment, err := d.skip(line); err != nil {
				return err
			} else if comment {
				d.takeLine(line)
				continue
			}
		}
		if d.spaced {
			if d.delimiter, d.padded = '\t', bytes.IndexByte(line, '\t') < 0; d.padded {
				d.delimiter = ' '
			}
		}
		r.reset(d.line)
		r.layout = d.layout
		size, err := d.split(r, len(line))
		switch {
		case err == nil && size == len(line):
			r.raw = d.takeLine(line)
		case err == nil:
			r.raw = trimLineEnd(d.data[:size])
			d.consume(size)
		case errors.Is(err, errShortWindow):
			if err := d.extend(); err != nil {
				return err
			}
			continue
		default:
			// A stray quote must not take the rows that follow down with it.
			r.raw, r.fault = d.takeLine(line), &RowError{Cause: err}
			return nil
		}
		if r.fault != nil {
			return nil
		}
		for i := range r.cells {
			if !isBlank(r.cells[i].text) {
				if d.header != nil {
					d.nameCells(r)
				}
				return nil
			}
		}
	}
}

// split cuts the row at the start of the window into cells and returns its
// size. Its first line ends at lineEnd.
func (d *delimited) split(r *row, lineEnd int) (int, error) {
	for at := 0; ; {
		for d.padded && at < lineEnd && d.data[at] == ' ' {
			at++
		}
		text, start := []byte(nil), at
		if at < lineEnd && d.data[at] == '"' {
			var err error
			if text, at, lineEnd, err = d.quoted(r, at, lineEnd); err != nil {
				return 0, err
			}
		}
		bare := at == start
		for line, delimiter := d.data[:lineEnd], d.delimiter; at < len(line) && line[at] != delimiter; {
			at++
		}
		if bare {
			text = d.data[start:at]
			if at == lineEnd {
				text = trimLineEnd(text)
			}
			if d.padded {
				text = bytes.TrimRight(text, " ")
			}
		}
		// Spaces at the end of a line do not start another cell.
		if d.delimiter != ' ' || !bare || len(text) > 0 {
			if len(r.cells) < maxColumns {
				r.cells = append(r.cells, cell{text: text, quoted: !bare})
			} else if r.fault == nil {
				r.fault = &RowError{Cause: errManyColumns}
			}
		}
		if at == lineEnd {
			return lineEnd, nil
		}
		at++
	}
}

// quoted reads the cell whose opening quote is at start. It returns its text,
// where it ends, and where the line that it ends on ends.
//
// Many TSV writers never quote, so there a quote that does not enclose a
// plausible cell is ordinary text, which quoted reports by ending at start.
func (d *delimited) quoted(r *row, start, lineEnd int) (text []byte, end, lastLineEnd int, err error) {
	end, lastLineEnd = closingQuote(d.data, start), lineEnd
	if end > lineEnd {
		lastLineEnd = len(d.data)
		if n := bytes.IndexByte(d.data[end:], d.newline); n >= 0 {
			lastLineEnd = end + n + 1
		}
	}
	inside := d.data[start+1:]
	if end > 0 {
		inside = d.data[start+1 : end-1]
	}
	spansLines := end < 0 || end > lineEnd
	tabbed := d.delimiter == '\t'
	switch {
	case tabbed && spansLines && bytes.Count(inside, []byte("\t")) >= d.width-1:
		return nil, start, lineEnd, nil
	case !d.last && (end < 0 || d.data[lastLineEnd-1] != d.newline):
		return nil, 0, 0, errShortWindow
	case end < 0:
		err = errOpenQuote
	default:
		if after, _, _ := bytes.Cut(d.data[end:lastLineEnd], []byte{d.delimiter}); !isBlank(after) {
			err = errAfterQuote
		}
	}
	if err != nil {
		if tabbed {
			err = nil
		}
		return nil, start, lineEnd, err
	}
	return r.undouble(inside), end, lastLineEnd, nil
}

// holdsLineEnd reports whether a CR or LF divides an unquoted cell.
func (d *delimited) holdsLineEnd(r *row) bool {
	other := byte('\r')
	if d.newline == other {
		other = '\n'
	}
	return bytes.IndexByte(r.raw, other) >= 0 && slices.ContainsFunc(r.cells, func(c cell) bool {
		return !c.quoted && bytes.IndexByte(bytes.TrimSpace(c.text), other) >= 0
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
		if at += n + 1; at == len(data) || data[at] != '"' {
			return at
		}
	}
}

// undouble turns each pair of quotes in text into one.
func (r *row) undouble(text []byte) []byte {
	n := bytes.IndexByte(text, '"')
	if n < 0 {
		return text
	}
	start := len(r.decoded)
	for ; n >= 0; n = bytes.IndexByte(text, '"') {
		r.decoded, text = append(r.decoded, text[:n+1]...), text[n+2:]
	}
	r.decoded = append(r.decoded, text...)
	return r.decoded[start:]
}
