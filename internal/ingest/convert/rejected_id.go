package convert

import (
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// IDsOfRejected returns the id of a row that does not fit, if it can be told, or
// each of them if the row has several.
func (c *Converter) IDsOfRejected(r *rowfmt.Row) []string {
	if c.id == nil {
		return nil
	}
	if !r.IsTabular() {
		return rowfmt.ValidIDs(rowfmt.ValuesAt(r.Raw, c.id.name))
	}
	names := r.Layout.Columns
	column := slices.Index(names, c.id.name)
	if column < 0 {
		column = slices.IndexFunc(names, func(name string) bool { return rowfmt.SameLooseName(name, c.id.name) })
	}
	// With too many or too few cells, only the first is sure to be in its place.
	inPlace := len(r.Cells) == len(names) || column == 0 && len(r.Cells) > 1
	if column < 0 || !inPlace {
		return nil
	}
	id := &r.Cells[column]
	return rowfmt.ValidIDs([]rowfmt.Cell{*id.With(id.Trimmed())})
}
