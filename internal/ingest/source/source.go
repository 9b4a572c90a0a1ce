// Package source reads documents and edges from the files and databases that
// users bring.
//
// A location, as a user names it, stands for a list of inputs.
// A reader per format cuts an input into rows of cells and knows nothing of the
// schema. A converter turns any row into a document, so that every format
// follows the same rules for missing values, types and limits.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
)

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
	// for blocks, from and to.
	EdgeColumns []string
	// Origin, if set, gathers what the rows lose on their way into an export.
	Origin *manifest.Origin
	// Notice is told once of each thing that is not wrong but may be unintended.
	Notice func(string)
	// Absent is told of each field that an input has no column for, and stops the read
	// with the error that it returns. That is not certain of JSON, which may leave out
	// the keys that have no value.
	Absent func(input, field string, certain bool) error
	// DeadLetter is told, of each change that comes from one, when it was set aside.
	// That is zero if the letter does not say.
	DeadLetter func(at time.Time)
	// Reject is given each row that does not fit. The read stops with the error
	// that it returns, or else goes on. Unset, the first such row stops the read.
	Reject func(*RowError) error
	// Progress is given the number of bytes read since its last call.
	Progress func(bytes int64)

	// idsOf, if set, says whom a row that does not fit is about.
	idsOf func(*row) []string
}

func (o *Options) progress(bytes int64) {
	if o.Progress != nil && bytes > 0 {
		o.Progress(bytes)
	}
}

func (o *Options) notice(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, args...))
	}
}

// reject places a fault in its file and row, and hands it over.
func (o *Options) reject(path string, r *row, fault *RowError) error {
	fault.File, fault.Line, fault.Row = path, r.line, string(r.raw)
	if r.layout != nil {
		fault.layout = *r.layout
	}
	fault.layout.Edge, fault.layout.Block = o.Kind == Edges, o.Kind == Blocks
	if !utf8.Valid(r.raw) {
		fault.Cause = withEncodingAdvice(fault.Cause)
	}
	if o.Reject == nil {
		return fault
	}
	return o.Reject(fault)
}

// eachRow calls use for every well-formed row of a file. A *RowError from
// check rejects the row instead. It returns errNoRows if there are none.
func (o *Options) eachRow(ctx context.Context, in *input, rows reader, check func(*row) *RowError, use func() error) error {
	const rowsPerLook = 1024
	var r row
	for n := 0; ; n++ {
		if n%rowsPerLook == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		err := rows.read(&r)
		switch {
		case err == nil:
		case n == 0:
			return atFirstRow(err)
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
		fault := r.fault
		if in.garbles(&r) {
			fault = &RowError{Cause: errUndecodable}
		} else if fault == nil {
			fault = check(&r)
		}
		if fault != nil {
			if o.idsOf != nil {
				fault.IDs = o.idsOf(&r)
			}
			err = o.reject(in.name, &r, fault)
		} else {
			err = use()
		}
		if err != nil {
			return err
		}
	}
}

// RowError is a row that does not fit.
type RowError struct {
	File string
	// Line is where the row starts, counted from 1. A database's change has none.
	Line int
	// Field and Value are empty when the fault lies with the row as a whole.
	Field, Value string
	Cause        error
	// Row is the row as written.
	Row string
	// IDs has the id of a document's row, if that can be told. A row may have several.
	IDs []string
	// Others are the row's further faults. They have only Field, Value and Cause.
	Others []*RowError
	// layout says how to cut Row into cells again.
	layout layout
}

func (e *RowError) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	if e.Field == "" {
		return fmt.Sprintf("%s: %v", place, e.Cause)
	}
	return fmt.Sprintf("%s: field %s: %s is %v", place, quote(e.Field), quote(e.Value), e.Cause)
}

func (e *RowError) Unwrap() error { return e.Cause }

// quote makes text from a file safe and short enough for a message.
func quote(text string) string {
	short := fmt.Sprintf("%.80s", text)
	if len(short) < len(text) {
		return fmt.Sprintf("%q…", short)
	}
	return fmt.Sprintf("%q", text)
}

func quoteAll(names []string) string {
	const most = 50
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, "and more")
	}
	return strings.Join(quoted, ", ")
}
