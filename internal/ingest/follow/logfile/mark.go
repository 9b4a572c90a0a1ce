package logfile

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"
)

// mark is a parsed position: how much of a file has been read, and how to recognize that file.
type mark struct {
	Offset int64
	// Lines counts the line ends before Offset.
	Lines int
	// Sum is the hash of the fingerprint of the bytes before Offset.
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

const endBytes = 4 << 10

// fingerprint identifies a text by its two ends: the first endBytes, and the last endBytes of the rest.
type fingerprint struct{ head, tail []byte }

func (e *fingerprint) add(text []byte) {
	n := min(len(text), endBytes-len(e.head))
	e.head = append(e.head, text[:n]...)
	text = text[n:]
	e.tail = append(e.tail, text[max(0, len(text)-endBytes):]...)
	e.tail = e.tail[max(0, len(e.tail)-endBytes):]
}

func (e *fingerprint) sum() uint64 { return xxh3.Hash(bytes.Join([][]byte{e.head, e.tail}, nil)) }
