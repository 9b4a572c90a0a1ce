// Package parquetrows reads the rows of a Parquet file as JSON objects, so that they follow
// the same rules as rows of JSON. Groups become objects, and lists and maps keep their nesting.
package parquetrows

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/parquet-go/parquet-go"
)

const (
	batchRows = 64
	// bufferBytes is held for each column.
	bufferBytes = 32 << 10
)

// Rows streams a file, one row group after another.
type Rows struct {
	root   *node
	groups []parquet.RowGroup
	// group is the row group being read, and left is how many of its rows remain.
	group parquet.Rows
	left  int64
	// pending is the part of batch that has not been returned yet.
	batch, pending []parquet.Row
	record         record
	read, total    int64
}

// Open reads the footer of a file.
func Open(r io.ReaderAt, size int64) (_ *Rows, err error) {
	defer explain(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(bufferBytes))
	if err != nil {
		return nil, err
	}
	for _, group := range file.Metadata().RowGroups {
		for i := range group.Columns {
			if err := checkPages(r, &group.Columns[i].MetaData); err != nil {
				return nil, err
			}
		}
	}
	rows := &Rows{root: newNode(file.Root(), 0), groups: file.RowGroups(), batch: make([]parquet.Row, batchRows)}
	rows.record.columns = make([][]parquet.Value, rows.root.end)
	for _, group := range rows.groups {
		rows.total += group.NumRows()
	}
	// Some writers leave the file's own count at 0.
	if declared := file.NumRows(); declared != 0 && declared != rows.total {
		return nil, fmt.Errorf("it declares %d rows, but its row groups have %d", declared, rows.total)
	}
	return rows, nil
}

// explain words a failure. The decoder refuses some damaged files with a panic of
// its own. A runtime error is no such check, so it is reported as a bug.
func explain(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = fmt.Errorf("internal error while reading the Parquet file: %w; this is a bug in tsute or its decoder, which a malformed file can provoke\n%s", cause, debug.Stack())
		return
	default:
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && !errors.As(*err, new(limitError)) {
		*err = fmt.Errorf("cannot read the Parquet file, which may be damaged or cut short: %s", (*err).Error())
	}
}

// Next returns a row that lasts until the next call, or io.EOF after the last.
func (r *Rows) Next() (_ []byte, err error) {
	if r.read == r.total {
		return nil, io.EOF
	}
	defer explain(&err)
	for len(r.pending) == 0 {
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
	if err := checkRow(r.pending[0], r.read+1); err != nil {
		return nil, err
	}
	r.record.load(r.pending[0])
	r.pending = r.pending[1:]
	r.read++
	r.record.value(r.root)
	return r.record.text, nil
}

// fill reads a batch into pending, or else moves on to the next row group.
func (r *Rows) fill() error {
	if r.left == 0 {
		err := r.Close()
		r.group = r.groups[0].Rows()
		r.left = r.groups[0].NumRows()
		r.groups = r.groups[1:]
		return err
	}
	n, err := r.group.ReadRows(r.batch[:min(batchRows, r.left)])
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if n == 0 {
		return errors.New("a row group has fewer rows than it declares")
	}
	r.pending = r.batch[:n]
	r.left -= int64(n)
	return nil
}

// Done returns the share of the rows that has been read, from 0 to 1.
func (r *Rows) Done() float64 {
	if r.read == r.total {
		return 1
	}
	return float64(r.read) / float64(r.total)
}

// Close frees the buffers. The file stays open.
func (r *Rows) Close() error {
	if r.group == nil {
		return nil
	}
	group := r.group
	r.group = nil
	return group.Close()
}
