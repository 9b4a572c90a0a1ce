package source

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// A build from an export must equal a build from the export's source. But an export is
// JSON, in which every cell of a table becomes a quoted string. So the export notes in a
// manifest.Origin what that loses, and a build puts it back.

// noteRow adds to an origin what a row will lose as JSON.
func noteRow(origin *manifest.Origin, r *rowfmt.Row) {
	origin.CommaLikely = origin.CommaLikely || r.Layout.SuggestsDecimalComma()
	origin.Workbook = origin.Workbook || r.Layout != nil && r.Layout.Workbook
	for i := range r.Cells {
		if c := &r.Cells[i]; len(c.Trimmed()) < len(c.Text) && !slices.Contains(origin.Padded, string(c.Name)) {
			origin.Padded = append(origin.Padded, string(c.Name))
		}
	}
}

// restored gives the rows of a chunk back what noteRow noted.
type restored struct {
	rows   rowfmt.Reader
	layout rowfmt.Layout
	padded []string
}

func (s *restored) Read(r *rowfmt.Row) error {
	err := s.rows.Read(r)
	r.Layout = &s.layout
	for i := range r.Cells {
		if c := &r.Cells[i]; c.Kind == rowfmt.String && slices.Contains(s.padded, string(c.Name)) {
			c.Kind = rowfmt.Plain
		}
	}
	return err
}

// schemaFor returns s as it applies to an input. The export of an index has its
// fields under their own names, so their from: does not apply.
func (in *input) schemaFor(s *schema.Schema) *schema.Schema {
	if in.Origin == nil {
		return s
	}
	adapted := *s
	adapted.Fields = slices.Clone(s.Fields)
	for i, f := range s.Fields {
		if slices.Contains(in.Origin.Fields, f.Name) {
			adapted.Fields[i].From = nil
		}
	}
	return &adapted
}

// EachObject calls use with each row of the locations as a JSON object on one line, which
// lasts until use returns, and with the row's layout, which may be nil. It needs no schema.
func (o Options) EachObject(ctx context.Context, locations []string, use func(object []byte, layout *rowfmt.Layout) error) error {
	var object []byte
	encode := func(r *rowfmt.Row) (fault *rowfmt.Error) {
		if o.Origin != nil {
			noteRow(o.Origin, r)
		}
		object, fault = r.AppendJSON(object[:0])
		return fault
	}
	return o.eachInput(ctx, locations, func(in *input) error {
		if table, ok := in.rows.(*rowfmt.Table); ok {
			if err := o.readHeader(table, nil); err != nil {
				return err
			}
			if err := table.RequireDistinctColumns(); err != nil {
				return err
			}
			if len(o.Columns) == 0 && rowfmt.LooksLikeData(table.Columns()) {
				o.notice("%s: took %s as the header; if that row is data, name the columns with the option Columns", in.Name, rowfmt.QuoteAll(table.Columns()))
			}
		}
		return o.eachRow(ctx, in, encode, func(r *rowfmt.Row) error { return use(object, r.Layout) })
	})
}
