package inspect

import (
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// A cause may quote the input, so there is no natural end to their number.
const (
	maxCausesPerField = 10
	maxCauses         = 500
)

// Rows counts documents or edges.
type Rows struct {
	Fit, Misfit int64
	// Causes are in the order that they were first met. A row counts under one
	// for each of its bad fields.
	Causes []Cause
	// Unlisted counts the faults that found no room in Causes.
	Unlisted int64
}

// Cause is one way in which a field, or a whole row, does not fit.
type Cause struct {
	// Field is empty for a whole row.
	Field, Text string
	Count       int64
	// File, Line and Value are those of the first such fault. A long value is cut.
	File  string
	Line  int
	Value string
}

func (r *Rows) reject(e *rowfmt.Error) error {
	r.Misfit++
	r.count(e, e)
	for _, other := range e.Others {
		r.count(e, other)
	}
	return nil
}

func (r *Rows) count(row, fault *rowfmt.Error) {
	text, siblings := fault.Cause.Error(), 0
	at := slices.IndexFunc(r.Causes, func(c Cause) bool {
		if c.Field == fault.Field {
			siblings++
		}
		return c.Field == fault.Field && c.Text == text
	})
	switch {
	case at >= 0:
		r.Causes[at].Count++
	case siblings == maxCausesPerField || len(r.Causes) == maxCauses:
		r.Unlisted++
	default:
		r.Causes = append(r.Causes, Cause{Field: fault.Field, Text: text, Count: 1, File: row.File, Line: row.Line, Value: clip(fault.Value)})
	}
}
