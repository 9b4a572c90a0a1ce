package rowfmt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	errStillGarbled = errors.New("the row still has \ufffd where its bytes were not valid UTF-8")
	errSeveralRows  = errors.New("the row has become several; a line break inside a cell needs quotes")
)

// rejected is a line of a file of rejects. The user corrects its Row, and gives the file
// as input.
type rejected struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Field string `json:"field,omitempty"`
	Value string `json:"value,omitempty"`
	Cause string `json:"cause"`
	Row   string `json:"row"`
	// Bytes keeps a row that a JSON string cannot hold exactly.
	Bytes []byte `json:"row_base64,omitempty"`
	Batch string `json:"batch,omitempty"`
	Layout
}

// WriteRejected writes the row as a line of a file of rejects. A follower passes the tag
// of its batch, which makes the line a dead letter and dates it.
func (e *Error) WriteRejected(w io.Writer, batch string) error {
	record := rejected{File: e.File, Line: e.Line, Field: e.Field, Value: e.Value, Cause: e.Cause.Error(), Row: e.Row, Batch: batch, Layout: e.Layout}
	if batch != "" {
		record.At = time.Now().UTC().Truncate(time.Second)
	}
	if !utf8.ValidString(e.Row) {
		record.Bytes = []byte(e.Row)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return fmt.Errorf("writing a rejected row: %w", err)
	}
	return nil
}

// IsRejected reports whether a line is one that WriteRejected wrote.
func IsRejected(line []byte) bool {
	var record struct {
		File, Cause, Row *string
		Line             *int
	}
	return json.Unmarshal(line, &record) == nil && record.File != nil && record.Line != nil && record.Cause != nil && record.Row != nil
}

// Corrected reads a file of rejects. It cuts each row as the file that the row came from
// was cut, and skips the rows that the user has emptied.
type Corrected struct {
	// Keep must be set. It picks the rows to read, since one file holds the rejected
	// documents, edges and blocks of a build.
	Keep func(*Layout) bool
	*window
	parser JSONParser
}

func (c *Corrected) Read(r *Row) error {
	for {
		line, err := c.peekLine()
		if err != nil {
			return err
		}
		var record rejected
		if err := json.Unmarshal(line, &record); err != nil {
			return c.errorf("not a rejected row as they are written: %w", err)
		}
		number := c.line
		c.takeLine(line)
		if !c.Keep(&record.Layout) || !c.split(r, &record) {
			continue
		}
		r.Line, r.Raw, r.Layout = number, []byte(record.Row), &record.Layout
		if record.Bytes != nil && strings.ContainsRune(record.Row, utf8.RuneError) {
			r.Raw = record.Bytes
			r.Fault = &Error{Cause: errStillGarbled}
		}
		return nil
	}
}

// split fills r from a record. It returns false if the record's row has been emptied.
func (c *Corrected) split(r *Row, record *rejected) bool {
	text := []byte(record.Row)
	if IsBlank(text) {
		return false
	}
	if record.Delimiter == "" {
		c.parser.Parse(r, 0, text)
		return true
	}
	t := &Table{
		window:    &window{path: c.path, data: text, last: true, newline: '\n'},
		delimiter: record.Delimiter[0], padded: record.Padded, spaced: record.Spaced, isSheet: record.Workbook, layout: &record.Layout,
		width: bytes.Count(text, []byte("\t")) + 1,
	}
	if record.Columns != nil {
		t.setHeader(record.Columns)
	}
	if t.Read(r) != nil {
		return false
	}
	// A row of an edge list has no header to be checked against, so the checks of
	// EdgeList.Read are repeated here. An uncorrected row must be rejected again.
	switch {
	case r.Fault != nil:
	case !IsBlank(t.data), record.Columns == nil && t.holdsLineEnd(r):
		r.Fault = &Error{Cause: errSeveralRows}
	case record.Cause == errSpacedIDs.Error() && len(r.Cells) > 2 && !r.Cells[0].quoted && !r.Cells[1].quoted && t.delimiter == ' ':
		r.Fault = &Error{Cause: errSpacedIDs}
	case record.Cause == errTotals.Error() && isTotals(r):
		r.Fault = &Error{Cause: errTotals}
	case record.isTooWide(r):
		r.Fault = &Error{Cause: errWideRow}
	}
	return true
}
