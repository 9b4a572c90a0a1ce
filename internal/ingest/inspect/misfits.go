package inspect

import "github.com/tsute-search/tsute/internal/ingest/rowfmt"

// A cause may quote the input, so without these limits every row could add one.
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

// count adds one of a row's faults to its Cause.
func (r *Rows) count(row, fault *rowfmt.Error) {
	text := fault.Cause.Error()
	ofField := 0
	for i := range r.Causes {
		if c := &r.Causes[i]; c.Field == fault.Field && c.Text == text {
			c.Count++
			return
		} else if c.Field == fault.Field {
			ofField++
		}
	}
	if ofField == maxCausesPerField || len(r.Causes) == maxCauses {
		r.Unlisted++
		return
	}
	r.Causes = append(r.Causes, Cause{Field: fault.Field, Text: text, Count: 1, File: row.File, Line: row.Line, Value: clip(fault.Value)})
}
