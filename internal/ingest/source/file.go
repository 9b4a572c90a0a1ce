package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

const firstWindowBytes = 256 << 10

var errNoRows = errors.New("the file has no rows")

// atFirstRow tells an end of file met at the first row from any other.
func atFirstRow(err error) error {
	if errors.Is(err, io.EOF) {
		return errNoRows
	}
	return err
}

// newReader chooses a format by the file's name and first line.
func (o *Options) newReader(w *window) (reader, error) {
	if err := w.extend(); err != nil {
		return nil, err
	}
	w.data = bytes.TrimLeft(w.data, byteOrderMark)
	// Not peekLine: a JSON array of any size may be written on one line.
	first, _, _ := bytes.Cut(bytes.TrimLeft(w.data, space), []byte("\n"))
	first, rest, _ := bytes.Cut(first, []byte("\r"))
	if w.newline = '\n'; !isBlank(rest) {
		w.newline = '\r'
	}
	if bytes.IndexByte(first, 0) >= 0 {
		return nil, w.errorf("not UTF-8 text: the file is binary, compressed with neither gzip nor zstd, or in an encoding that the option Encoding must name")
	}
	extension, isObject := formatExtension(w.path), bytes.HasPrefix(first, []byte("{"))
	if isObject {
		if line, err := w.peekLine(); err != nil {
			return nil, err
		} else if isRejects(line) {
			return &corrected{window: w, options: o}, nil
		}
	}
	switch {
	case extension == ".csv" || extension == ".tsv":
	case bytes.HasPrefix(first, []byte("[")):
		return &jsonArray{window: w}, nil
	case isObject || extension == ".jsonl" || extension == ".ndjson" || extension == ".json":
		return &jsonLines{window: w}, nil
	}
	return &delimited{window: w, extension: extension}, nil
}

// window is the part of a text that has been read but not yet consumed.
type window struct {
	path    string
	source  io.Reader
	buffer  []byte
	data    []byte
	last    bool // data runs to the end of the text
	line    int  // of the first byte of data
	newline byte
}

// extend adds to data, moving it, or sets last.
func (w *window) extend() error {
	if len(w.data) == len(w.buffer) {
		if len(w.buffer) >= schema.MaxRowBytes {
			return w.errorf("%w, or has a quote that is never closed", errLongRow)
		}
		w.buffer = make([]byte, 2*len(w.buffer))
	}
	filled := copy(w.buffer, w.data)
	// Not io.ReadFull, which would hide a source that reports being cut short.
	for filled < len(w.buffer) && !w.last {
		n, err := w.source.Read(w.buffer[filled:])
		filled, w.last = filled+n, errors.Is(err, io.EOF)
		if err != nil && !w.last {
			return fmt.Errorf("%s: %w", w.path, err)
		}
	}
	w.data = w.buffer[:filled]
	return nil
}

// consume drops n bytes and counts the lines in them.
func (w *window) consume(n int) {
	w.line += bytes.Count(w.data[:n], []byte{w.newline})
	w.data = w.data[n:]
}

// peekLine consumes blank lines and returns the next one with its line end,
// or io.EOF. Any line may start with a byte order mark, as files get joined.
func (w *window) peekLine() ([]byte, error) {
	for {
		n := bytes.IndexByte(w.data, w.newline) + 1
		if n == 0 && !w.last {
			if err := w.extend(); err != nil {
				return nil, err
			}
			continue
		}
		if n == 0 {
			n = len(w.data)
		}
		if n == 0 {
			return nil, io.EOF
		}
		switch line := w.data[:n]; {
		case bytes.HasPrefix(line, []byte(byteOrderMark)):
			w.consume(len(byteOrderMark))
		case isBlank(line):
			w.consume(n)
		default:
			return line, nil
		}
	}
}

// takeLine consumes a line from peekLine and returns it without its line end.
func (w *window) takeLine(line []byte) []byte {
	w.data = w.data[len(line):]
	w.line++
	return trimLineEnd(line)
}

func trimLineEnd(line []byte) []byte {
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line
}

func (w *window) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", w.path, w.line, fmt.Errorf(format, args...))
}
