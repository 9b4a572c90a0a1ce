package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

var (
	errStillGarbled = errors.New("the row still has \ufffd where its bytes were not valid UTF-8")
	errSeveralRows  = errors.New("the row has become several; a line break inside a cell needs quotes")
)

// corrected reads a file that Rejects wrote. It cuts each row as the file that
// the row came from was cut.
type corrected struct {
	*window
	options *Options
	parser  jsonParser
	// others counts the edges met among documents, or the reverse.
	others [Blocks + 1]int
}

// isRejects reports whether a line of JSON is one that Rejects wrote.
func isRejects(line []byte) bool {
	var record struct {
		File, Cause, Row *string
		Line             *int
	}
	return json.Unmarshal(line, &record) == nil && record.File != nil && record.Line != nil && record.Cause != nil && record.Row != nil
}

func (c *corrected) read(r *row) error {
	for {
		line, err := c.peekLine()
		for _, kind := range Kinds {
			if errors.Is(err, io.EOF) && c.others[kind] > 0 {
				c.options.notice("%s: left out the rows that are for the option %s: %d", c.path, kind.Option(), c.others[kind])
			}
		}
		if err != nil {
			return err
		}
		var record rejected
		if err := json.Unmarshal(line, &record); err != nil {
			return c.errorf("not a rejected row as they are written: %w", err)
		}
		number := c.line
		c.takeLine(line)
		switch {
		case record.kind() != c.options.Kind:
			c.others[record.kind()]++
		case c.split(r, &record):
			r.line, r.raw, r.layout = number, []byte(record.Row), &record.layout
			if record.Bytes != nil && strings.ContainsRune(record.Row, utf8.RuneError) {
				r.raw, r.fault = record.Bytes, &RowError{Cause: errStillGarbled}
			}
			return nil
		}
	}
}

// split fills r from a record, unless its row has been emptied.
func (c *corrected) split(r *row, record *rejected) bool {
	text := []byte(record.Row)
	if isBlank(text) {
		return false
	}
	if r.reset(0); record.Delimiter == "" {
		c.parser.object(r, text)
		return true
	}
	d := &delimited{
		window:    &window{path: c.path, data: text, last: true, newline: '\n'},
		delimiter: record.Delimiter[0], padded: record.Padded, spaced: record.Spaced, layout: &record.layout,
		width: bytes.Count(text, []byte("\t")) + 1,
	}
	if record.Columns != nil {
		d.setHeader(record.Columns)
	}
	if d.read(r) != nil {
		return false
	}
	switch {
	case r.fault != nil:
	// An edge list has no columns whose number would give away rows run together.
	case !isBlank(d.data), record.Columns == nil && d.holdsLineEnd(r):
		r.fault = &RowError{Cause: errSeveralRows}
	case record.Cause == errSpacedIDs.Error() && len(r.cells) > 2 && !r.cells[0].quoted && !r.cells[1].quoted && d.delimiter == ' ':
		r.fault = &RowError{Cause: errSpacedIDs}
	case record.isTooWide(r):
		r.fault = &RowError{Cause: errWideRow}
	}
	return true
}
