package source

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// Rejects sets aside a limited number of rows that do not fit, as JSON Lines
// that can be corrected and read as input.
type Rejects struct {
	path         string
	limit, count int
	file         *os.File
	// documents counts the rows that are not edges or blocks, and firstDocument is the first of them.
	documents     int
	firstDocument *rowfmt.Error
}

// NewRejects allows up to limit rows, and writes them to path. With no path
// there is nowhere to keep a row, and so none is allowed.
func NewRejects(path string, limit int) *Rejects { return &Rejects{path: path, limit: limit} }

// Add records a row, or returns an error if that would pass the limit. It fits
// Options.Reject.
func (r *Rejects) Add(e *rowfmt.Error) error {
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
	if !e.Layout.Edge && !e.Layout.Block {
		r.documents++
		r.firstDocument = cmp.Or(r.firstDocument, e)
	}
	return nil
}

// Documents returns the number of documents that were set aside, and the first of them or nil.
func (r *Rejects) Documents() (int, *rowfmt.Error) { return r.documents, r.firstDocument }

// Count returns the number of rows set aside.
func (r *Rejects) Count() int { return r.count }

// Close finishes the file. It leaves it empty if no row was added, so that the
// rows of an earlier run are not taken for this one's. Later calls do nothing.
func (r *Rejects) Close() error {
	if r.path == "" {
		return nil
	}
	err := r.open()
	r.path = ""
	if err != nil {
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

// readCorrected reads the rows of o.Kind from a file of rejects, and says how many of the
// other kinds it left out.
func (o *Options) readCorrected(in *input, corrected *rowfmt.Corrected, read func(*input) error) error {
	counts := map[Kind]int{}
	corrected.Keep = func(l *rowfmt.Layout) bool {
		kind := Documents
		if l.Block {
			kind = Blocks
		} else if l.Edge {
			kind = Edges
		}
		counts[kind]++
		return kind == o.Kind
	}
	in.mayBeEmpty = true
	err := read(in)
	for _, kind := range Kinds {
		if kind != o.Kind && counts[kind] > 0 && (err == nil || errors.Is(err, rowfmt.ErrNoRows)) {
			o.notice("%s: left out the rows that are for the option %s: %d", in.Name, kind.Option(), counts[kind])
		}
	}
	return err
}
