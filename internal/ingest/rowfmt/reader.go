// Package rowfmt cuts text into rows of cells. It reads CSV and its kin, edge
// lists, JSON Lines, JSON arrays and files of rejected rows.
//
// It knows nothing of a schema, nor of where the text comes from. Every format
// gives the same Row, so the rules for missing values, types and limits are
// written once, in package convert. A reader allocates nothing per row: cells
// are slices of its buffer, and last until the next row is read.
package rowfmt

import (
	"bytes"
	"errors"
	"io"
)

// Reader gives the rows of one input.
type Reader interface {
	// Read overwrites r with the next row. It returns io.EOF at the end. Any other
	// error means that no further row can be found. A fault that affects only one
	// row goes in r.Fault instead.
	Read(r *Row) error
}

// ErrNoRows means that an input ended before its first row.
var ErrNoRows = errors.New("the file has no rows")

// AtFirstRow turns io.EOF into ErrNoRows, and returns any other error as it is.
func AtFirstRow(err error) error {
	if errors.Is(err, io.EOF) {
		return ErrNoRows
	}
	return err
}

// Notify is told, as fmt.Printf would be, of what is not wrong but may be unintended.
type Notify func(format string, args ...any)

// NewReader chooses a format for UTF-8 text by its first line and by the extension
// of its name, such as .csv. A *Table or a *Corrected needs setting up before it is read.
func NewReader(name, extension string, text io.Reader, notify Notify) (Reader, error) {
	w := newWindow(name, text)
	if err := w.extend(); err != nil {
		return nil, err
	}
	w.data = bytes.TrimLeft(w.data, ByteOrderMark)
	// peekLine would fail on a large JSON array that is written on one line.
	first, _, _ := bytes.Cut(bytes.TrimLeft(w.data, Space), []byte("\n"))
	first, afterCR, _ := bytes.Cut(first, []byte("\r"))
	if !IsBlank(afterCR) {
		w.newline = '\r'
	}
	if bytes.IndexByte(first, 0) >= 0 {
		return nil, w.errorf("not UTF-8 text: the file is binary, compressed with neither gzip nor zstd, or in an encoding that the option Encoding must name")
	}
	isObject := bytes.HasPrefix(first, []byte("{"))
	if isObject {
		line, err := w.peekLine()
		if err != nil {
			return nil, err
		}
		if IsRejected(line) {
			return &Corrected{window: w}, nil
		}
	}
	switch {
	case extension == ".csv" || extension == ".tsv":
	case bytes.HasPrefix(first, []byte("[")):
		return &jsonArray{window: w}, nil
	case isObject || extension == ".jsonl" || extension == ".ndjson" || extension == ".json":
		return &jsonLines{window: w}, nil
	}
	return &Table{window: w, extension: extension, notify: notify}, nil
}
