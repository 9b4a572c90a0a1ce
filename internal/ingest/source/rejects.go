package source

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"
	"unicode/utf8"
)

// Rejects sets aside a limited number of rows that do not fit, as JSON Lines
// that can be corrected and read as input.
type Rejects struct {
	path  string
	limit int
	count int
	file  *os.File
}

// NewRejects allows up to limit rows, and writes them to path. With no path
// there is nowhere to keep a row, and so none is allowed.
func NewRejects(path string, limit int) *Rejects {
	return &Rejects{path: path, limit: limit}
}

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
	layout
}

// Add records a row, or returns an error if that would pass the limit. It fits
// Options.Reject.
func (r *Rejects) Add(e *RowError) error {
	if r.path == "" || r.limit <= 0 {
		return e
	}
	if r.count == r.limit {
		return fmt.Errorf("more rows than the option MaxRejects %d do not fit; the earlier ones are in %s, and the next is %w", r.limit, r.path, e)
	}
	if err := r.open(); err != nil {
		return err
	}
	if err := e.WriteRejected(r.file, ""); err != nil {
		return err
	}
	r.count++
	return nil
}

// WriteRejected writes the row as a line of a file of rejects, with a tag if one is
// given, which makes it a dead letter.
func (e *RowError) WriteRejected(w io.Writer, batch string) error {
	record := rejected{File: e.File, Line: e.Line, Field: e.Field, Value: e.Value, Cause: e.Cause.Error(), Row: e.Row, Batch: batch, layout: e.layout}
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

// Count returns the number of rows set aside.
func (r *Rejects) Count() int { return r.count }

// Close finishes the file. It leaves it empty if no row was added, so that the
// rows of an earlier run are not taken for this one's. Later calls do nothing.
func (r *Rejects) Close() error {
	if r.path == "" {
		return nil
	}
	err := r.open()
	if r.path = ""; err != nil {
		return err
	}
	return r.file.Close()
}

func (r *Rejects) open() (err error) {
	if r.file != nil {
		return nil
	}
	if r.file, err = os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
		return fmt.Errorf("creating the rejects file: %w", err)
	}
	return nil
}
