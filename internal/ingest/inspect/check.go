// Package inspect looks at input without building from it: it guesses a schema
// from a sample, and finds out how well all of the input fits a schema.
package inspect

import (
	"context"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// Report says how input fits a schema.
type Report struct {
	Documents, Edges, Blocks Rows
	// Repeated counts the documents that a later one with the same id replaces.
	Repeated int64
	// Fields describe the documents that fit, in the schema's order.
	Fields    []FieldReport
	SelfLoops int64
}

// FieldReport describes the values of one field.
type FieldReport struct {
	schema.Field
	Missing int64
	// Bounds are those of the values or, for text and keywords, of their lengths in bytes
	// as ints. A place has those of its latitudes here, as floats.
	Bounds
	// Longitudes are the other bounds of a place.
	Longitudes Bounds
}

// Bounds are the least and the greatest of some values, and are empty if there are none.
type Bounds struct{ Least, Most schema.Value }

func (b *Bounds) include(v schema.Value) {
	if b.Least == "" || v < b.Least {
		b.Least = v
	}
	b.Most = max(b.Most, v)
}

// ByLength reports whether Least and Most are lengths.
func (f *FieldReport) ByLength() bool { return f.Type.IsText() || f.Type == schema.Keyword }

func (f *FieldReport) add(values []schema.Value) {
	if len(values) == 0 {
		f.Missing++
	}
	for _, v := range values {
		switch {
		case f.ByLength():
			f.include(schema.IntValue(int64(len(v))))
		case f.Type == schema.Place:
			f.include(schema.FloatValue(v.Point().Lat))
			f.Longitudes.include(schema.FloatValue(v.Point().Lng))
		default:
			f.include(v)
		}
	}
}

// Checker reads input as a build does, but goes on past every row that does not
// fit. Documents must be read before edges and blocks.
type Checker struct {
	Report
	schema *schema.Schema
	ids    idSet
}

// NewChecker returns a Checker, which must be closed.
func NewChecker(s *schema.Schema) *Checker {
	c := &Checker{schema: s}
	for _, f := range s.Fields {
		c.Fields = append(c.Fields, FieldReport{Field: f})
	}
	return c
}

// Close deletes the temporary files.
func (c *Checker) Close() { c.ids.close() }

// Read adds rows of o.Kind to the report. After an error the report holds what came
// before it, except for Repeated.
func (c *Checker) Read(ctx context.Context, locations []string, o source.Options) error {
	rows := [...]*Rows{source.Documents: &c.Documents, source.Edges: &c.Edges, source.Blocks: &c.Blocks}[o.Kind]
	o.Reject = rows.reject
	if o.Kind != source.Documents {
		return source.ReadEdges(ctx, locations, o, c.ids.has, func(from, to []byte, _ uint16) error {
			rows.Fit++
			if o.Kind == source.Edges && string(from) == string(to) {
				c.SelfLoops++
			}
			return nil
		})
	}
	err := source.ReadDocuments(ctx, locations, c.schema, o, func(d *schema.Document) error {
		rows.Fit++
		for i, values := range d.Values {
			c.Fields[i].add(values)
		}
		return c.ids.add(d.ID)
	})
	if err == nil {
		c.Repeated, err = c.ids.seal(ctx)
	}
	return err
}
