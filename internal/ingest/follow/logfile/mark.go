package logfile

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"
)

// mark is a position: how much of a file has been read, and what that was.
type mark struct {
	Offset int64
	// Lines counts the line ends before Offset.
	Lines int
	// Sum is that of the edges of what has been read.
	Sum uint64
	// Modified is when the file had last been written to, in Unix nanoseconds.
	Modified int64
}

const markFormat = "offset %d lines %d sum %x modified %d"

func (m mark) String() string { return fmt.Sprintf(markFormat, m.Offset, m.Lines, m.Sum, m.Modified) }

func parseMark(position string) (m mark, err error) {
	if position == "" {
		return m, nil
	}
	if _, err := fmt.Sscanf(position, markFormat, &m.Offset, &m.Lines, &m.Sum, &m.Modified); err != nil || m.Offset < 0 {
		return m, fmt.Errorf("%q is not a position in a file", position)
	}
	return m, nil
}

const edgeBytes = 4 << 10

// edges are the first bytes of a text, and the last of the rest.
type edges struct{ head, tail []byte }

func (e *edges) add(text []byte) {
	n := min(len(text), edgeBytes-len(e.head))
	e.head, text = append(e.head, text[:n]...), text[n:]
	e.tail = append(e.tail, text[max(0, len(text)-edgeBytes):]...)
	e.tail = e.tail[max(0, len(e.tail)-edgeBytes):]
}

func (e *edges) sum() uint64 { return xxh3.Hash(bytes.Join([][]byte{e.head, e.tail}, nil)) }
