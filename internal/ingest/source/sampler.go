package source

import (
	"context"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Sampler reads rows with no schema, and then tells what a build would make of
// their values under any field.
type Sampler struct {
	// layout is that of the first table, which bears on how numbers are read.
	layout *layout
}

// Read is Options.EachObject.
func (s *Sampler) Read(ctx context.Context, locations []string, o Options, use func(object []byte) error) error {
	return o.eachObject(ctx, locations, func(object []byte, r *row) error {
		if s.layout == nil {
			s.layout = r.layout
		}
		return use(object)
	})
}

// Parser returns a function that reads one field from successive JSON objects.
// Its values last until its next call.
func (s *Sampler) Parser(f schema.Field) func(object []byte) ([]schema.Value, *RowError) {
	c := newConverter(&schema.Schema{Fields: []schema.Field{f}})
	var one oneObject
	rows := withPaths(&one, []string{f.Column()})
	var r row
	return func(object []byte) ([]schema.Value, *RowError) {
		one.text = object
		_ = rows.read(&r) // one never fails
		if r.layout = s.layout; r.fault == nil {
			r.fault = c.convert(&r)
		}
		return c.document.Values[0], r.fault
	}
}
