// Package source reads documents, edges, blocks and changes from the files and databases
// that users bring. It joins the packages that each do one step:
//
//	files, database       find the input at a location, and open it
//	xlsx                  turn a workbook's sheet into text
//	rowfmt, parquetrows   cut it into rows
//	convert, changefmt    make documents or changes of the rows, by a schema
//
// What it adds is the reading of edges, the setting aside of rows that do not fit, and
// a Snapshot that keeps several reads consistent.
package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// Kind tells documents, edges and blocks apart, since one export may hold all three.
type Kind uint8

// The kinds of row.
const (
	Documents Kind = iota
	Edges
	Blocks
)

// Kinds lists them all.
var Kinds = []Kind{Documents, Edges, Blocks}

// Option returns the name of a build's option that says where such rows are.
func (k Kind) Option() string { return [...]string{"Docs", "Edges", "Blocks"}[k] }

func (k Kind) String() string { return [...]string{"documents", "edges", "blocks"}[k] }

// Options adjust a read. Every one may be left unset.
type Options struct {
	// Kind says which rows of an export EachObject reads, and whether ReadEdges reads blocks.
	Kind Kind
	// Encoding names the encoding of text without a byte order mark. The default
	// is UTF-8.
	Encoding string
	// Columns stands in for the header of CSV and TSV that have none. ReadEdges
	// has no use for it.
	Columns []string
	// Database says what to read from a location that is a database.
	Database database.Options
	// Snapshot is shared by reads that belong together. Unset, a read has its own.
	Snapshot *Snapshot
	// Only, if set, is the one file to be read.
	Only *File
	// EdgeColumns names the two columns of an edge. The default is the first two or,
	// for blocks, from and to. In a table, this and EdgeWeight may be positions from 1.
	EdgeColumns []string
	// EdgeWeight names the column of an edge's weight, which is then not one of the first two.
	EdgeWeight string
	// Origin is set by an export. The read notes there what a build must know about the
	// rows, and could not tell from their JSON.
	Origin *manifest.Origin
	// Notice is told once of each thing that is not wrong but may be unintended.
	Notice func(string)
	// Absent is told of each field that an input has no column for, and stops the read
	// with the error that it returns. That is not certain of JSON, which may leave out
	// the keys that have no value.
	Absent func(input, field string, certain bool) error
	// DeadLetter is called for each change that comes from a dead letter, with the time
	// at which it was set aside. That is zero if the letter does not say.
	DeadLetter func(at time.Time)
	// Reject is given each row that does not fit. The read stops with the error
	// that it returns, or else goes on. Unset, the first such row stops the read.
	Reject func(*rowfmt.Error) error
	// Progress is given the number of bytes read since its last call.
	Progress func(bytes int64)

	// ofChanges is set for a read of changes, which come in no workbook.
	ofChanges bool
	// idsOf, if set, says whom a row that does not fit is about.
	idsOf func(*rowfmt.Row) []string
}

func (o *Options) progress(bytes int64) {
	if o.Progress != nil && bytes > 0 {
		o.Progress(bytes)
	}
}

// progressInStep returns a function that reports some bytes bit by bit, as it is told what
// share of the work on them is done.
func (o *Options) progressInStep(bytes int64) func(done float64) {
	var reported int64
	return func(done float64) {
		due := max(reported, int64(done*float64(bytes)))
		o.progress(due - reported)
		reported = due
	}
}

func (o *Options) notice(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, args...))
	}
}

var errUndecodable = errors.New("the row has bytes that are not in the encoding that the option Encoding names")

// eachRow calls check and then use for every well-formed row of an input. A fault from
// check rejects the row instead. It returns rowfmt.ErrNoRows if there are no rows at all.
func (o *Options) eachRow(ctx context.Context, in *input, check func(*rowfmt.Row) *rowfmt.Error, use func(*rowfmt.Row) error) error {
	const rowsPerCancelCheck = 1024
	var r rowfmt.Row
	for n := 0; ; n++ {
		if n%rowsPerCancelCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		err := in.rows.Read(&r)
		switch {
		case err == nil:
		case n == 0:
			return rowfmt.AtFirstRow(err)
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
		fault := r.Fault
		// A decoder puts U+FFFD in place of the bytes that it cannot read.
		if in.decoded && bytes.Contains(r.Raw, []byte("\ufffd")) {
			fault = &rowfmt.Error{Cause: errUndecodable}
		} else if fault == nil {
			fault = check(&r)
		}
		if fault != nil {
			err = o.reject(in.Name, &r, fault)
		} else {
			err = use(&r)
		}
		if err != nil {
			return err
		}
	}
}

// reject adds to a fault all that is known of its row, and passes it to o.Reject.
func (o *Options) reject(file string, r *rowfmt.Row, fault *rowfmt.Error) error {
	fault.File, fault.Line, fault.Row = file, r.Line, string(r.Raw)
	if o.idsOf != nil {
		fault.IDs = o.idsOf(r)
	}
	if r.Layout != nil {
		fault.Layout = *r.Layout
	}
	fault.Layout.Edge = o.Kind == Edges
	fault.Layout.Block = o.Kind == Blocks
	if !utf8.Valid(r.Raw) {
		fault.Cause = rowfmt.WithEncodingAdvice(fault.Cause)
	}
	if o.Reject == nil {
		return fault
	}
	return o.Reject(fault)
}
