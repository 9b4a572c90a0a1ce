package source

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// idsOfRejected returns the id of a row that does not fit, if it can be told, or
// each of them if the row has several.
func (c *converter) idsOfRejected(r *row) []string {
	if c.id == nil {
		return nil
	}
	if !r.isTabular() {
		return idsAmong(valuesAt(r.raw, c.id.name))
	}
	names := r.layout.Columns
	column := slices.Index(names, c.id.name)
	if column < 0 {
		column = slices.IndexFunc(names, func(name string) bool { return schema.LooseName(name) == schema.LooseName(c.id.name) })
	}
	// With too many or too few cells, only the first is sure to be in its place.
	inPlace := len(r.cells) == len(names) || column == 0 && len(r.cells) > 1
	if column < 0 || !inPlace {
		return nil
	}
	id := &r.cells[column]
	return idsAmong([]cell{*id.with(id.trimmed())})
}
