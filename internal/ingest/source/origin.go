package source

import (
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

func withOrigin(rows rowfmt.Reader, origin *manifest.Origin) rowfmt.Reader {
	if origin == nil || !origin.CommaLikely && origin.Padded == nil {
		return rows
	}
	return &restored{rows, rowfmt.Layout{CommaLikely: origin.CommaLikely}, origin.Padded}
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
			adapted.Fields[i].From = ""
		}
	}
	return &adapted
}
