package rowfmt

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

const firstWindowBytes = 256 << 10

// window is the part of a text that has been read but not yet consumed. It grows
// until a whole row fits, up to schema.MaxRowBytes.
type window struct {
	path    string
	source  io.Reader
	buffer  []byte
	data    []byte // the part of buffer that is not yet consumed
	last    bool   // whether data runs to the end of the text
	line    int    // the line that data starts on
	newline byte   // LF, or CR in a file from an old Macintosh
}

func newWindow(path string, source io.Reader) *window {
	return &window{path: path, source: source, buffer: make([]byte, firstWindowBytes), line: 1, newline: '\n'}
}

// extend reads more into data, or sets last. It moves data, so earlier slices of it
// become invalid.
func (w *window) extend() error {
	if len(w.data) == len(w.buffer) {
		if len(w.buffer) >= schema.MaxRowBytes {
			return w.errorf("%w, or has a quote that is never closed", ErrLongRow)
		}
		w.buffer = make([]byte, 2*len(w.buffer))
	}
	filled := copy(w.buffer, w.data)
	// With io.ReadFull, a source's own io.ErrUnexpectedEOF would look like a clean end.
	for filled < len(w.buffer) && !w.last {
		n, err := w.source.Read(w.buffer[filled:])
		filled += n
		w.last = errors.Is(err, io.EOF)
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

// peekLine consumes blank lines and returns the next one with its line end, or io.EOF.
// It drops a byte order mark from the start of any line, because files get concatenated.
func (w *window) peekLine() ([]byte, error) {
	for {
		line := w.data
		if n := bytes.IndexByte(line, w.newline); n >= 0 {
			line = line[:n+1]
		} else if !w.last {
			if err := w.extend(); err != nil {
				return nil, err
			}
			continue
		}
		switch {
		case len(line) == 0:
			return nil, io.EOF
		case bytes.HasPrefix(line, []byte(ByteOrderMark)):
			w.consume(len(ByteOrderMark))
		case IsBlank(line):
			w.consume(len(line))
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
