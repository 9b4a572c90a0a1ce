package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
)

// ReadEdges calls emit for each edge of the locations, repeats and self-loops
// included. The ids last until emit returns. Whether a first row is a header
// can depend on the rows after it, so it may come out of order.
//
// isDocument is asked about few ids: those of a first row, and those that look
// miswritten.
func ReadEdges(ctx context.Context, locations []string, o Options, isDocument func(id string) (bool, error), emit func(from, to []byte) error) error {
	if n := len(o.EdgeColumns); n != 0 && (n != 2 || o.EdgeColumns[0] == o.EdgeColumns[1]) {
		return fmt.Errorf("an edge needs two different columns, not %s", quoteAll(o.EdgeColumns))
	}
	if o.Kind != Blocks {
		o.Kind = Edges
	} else if len(o.EdgeColumns) == 0 {
		o.EdgeColumns = []string{"from", "to"}
	}
	return o.eachInput(ctx, locations, func(in *input, rows reader) error {
		e := edgeReader{Options: o, in: in, names: o.EdgeColumns, isDocument: isDocument, emit: emit}
		return e.read(ctx, rows)
	})
}

// edgeReader reads one file of edges.
type edgeReader struct {
	Options
	in         *input
	isDocument func(id string) (bool, error)
	emit       func(from, to []byte) error
	// names are the columns of an edge's ends; none means the first two.
	names []string
	// ends are those of the current row.
	ends [2][]byte
	// atStart is set until the row that may be a header has been read.
	atStart bool
	// doubtful holds the first row for as long as it may be a header.
	doubtful [][]byte
	// floats counts the ids met that end in .0.
	floats int
	// metNull is set once an id has been NULL.
	metNull bool
}

func (e *edgeReader) read(ctx context.Context, rows reader) (err error) {
	if reject := e.Reject; reject != nil {
		e.Reject = func(fault *RowError) error {
			if e.Kind == Blocks && !errors.Is(fault, errNoID) && !errors.Is(fault, errLongID) {
				return fmt.Errorf("%w; the row may be a block, so it cannot be set aside", fault)
			}
			if fault.layout.Ends == nil {
				fault.layout.Ends = e.names
			}
			return reject(fault)
		}
	}
	pick := e.pickByName
	if e.in.header {
		pick, e.atStart = e.pickByPosition, true
	}
	var list *edgeList
	switch table := rows.(type) {
	case *corrected:
		pick, e.in.deliberate = e.pickAsBefore, true
	case *delimited:
		if len(e.names) > 0 {
			err = e.findEnds(table)
			e.in.deliberate = err == nil
		} else {
			list, err = e.openList(table)
			rows, pick, e.atStart = list, e.pickByPosition, true
		}
	}
	if err != nil {
		return err
	}
	if err := e.eachRow(ctx, e.in, withPaths(rows, e.names), pick, e.use); err != nil {
		return err
	}
	if e.doubtful != nil {
		header := [2]string{string(e.doubtful[0]), string(e.doubtful[1])}
		e.notice("%s: took the first row (%s) as a header", e.in.name, quoteAll(header[:]))
		if e.Origin != nil && !slices.Contains(e.Origin.Headers, header) {
			e.Origin.Headers = append(e.Origin.Headers, header)
		}
	}
	if list != nil && list.hashed {
		e.notice("%s: took the lines that start with # as comments, unless with a document's id", e.in.name)
	}
	return nil
}

// useFirst emits the first row if it names a document, and otherwise holds it back.
func (e *edgeReader) useFirst() error {
	e.atStart = false
	for _, id := range e.ends {
		if known, err := e.isDocument(string(id)); err != nil {
			return err
		} else if known {
			return e.emit(e.ends[0], e.ends[1])
		}
	}
	e.doubtful = [][]byte{bytes.Clone(e.ends[0]), bytes.Clone(e.ends[1])}
	return nil
}

// trimEnds drops the space around an id, unless a document's id has it too.
// It would otherwise make a second node that looks just like the first.
func (e *edgeReader) trimEnds() error {
	for end, id := range &e.ends {
		bare := bytes.TrimSpace(id)
		if len(bare) == len(id) {
			continue
		}
		if known, err := e.isDocument(string(id)); err != nil {
			return err
		} else if !known {
			e.ends[end] = bare
		}
	}
	return nil
}

// noticeFloats warns of ids such as 7.0, which is how pandas writes a column of
// whole numbers that has had a gap. It looks up only a file's first few.
func (e *edgeReader) noticeFloats() error {
	const mostLookups = 100
	for _, id := range &e.ends {
		whole, float := bytes.CutSuffix(id, []byte(".0"))
		if !float || e.floats >= mostLookups {
			continue
		}
		e.floats++
		asWritten, err := e.isDocument(string(id))
		asWhole, wholeErr := e.isDocument(string(whole))
		if err := errors.Join(err, wholeErr); err != nil {
			return err
		}
		if asWhole && !asWritten {
			e.floats = mostLookups
			e.notice("warning: %s: ids are compared as text, so %s is not the document %s", e.in.name, quote(string(id)), quote(string(whole)))
		}
	}
	return nil
}

// noticeNull warns of what mysql writes for a missing value. As an id it makes
// everyone who lacks a friend a friend of the same node.
func (e *edgeReader) noticeNull() error {
	const null = "NULL"
	if e.metNull || string(e.ends[0]) != null && string(e.ends[1]) != null {
		return nil
	}
	e.metNull = true
	known, err := e.isDocument(null)
	if err == nil && !known {
		e.notice("warning: %s: took %s as an id, which no document has; if it means no value, leave those rows out", e.in.name, null)
	}
	return err
}

func (e *edgeReader) use() error {
	if err := errors.Join(e.trimEnds(), e.noticeFloats(), e.noticeNull()); err != nil {
		return err
	}
	if e.atStart {
		return e.useFirst()
	}
	from, to := e.ends[0], e.ends[1]
	for _, id := range e.doubtful {
		if bytes.Equal(id, from) || bytes.Equal(id, to) {
			if err := e.emit(e.doubtful[0], e.doubtful[1]); err != nil {
				return err
			}
			e.doubtful = nil
			break
		}
	}
	return e.emit(from, to)
}
