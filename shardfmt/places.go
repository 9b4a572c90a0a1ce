package shardfmt

import (
	"strconv"

	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/schema"
)

// The column of a place has two more sections, from which a search can tell roughly how
// far most documents are without reading their values:
//
//	NAME.vectors  per value, a geo.Vector
//	NAME.boxes    per coarse code, a geo.Box around the vectors of its values. Codes
//	              that fit a byte count as their own coarse codes.

// AddPlaces is Add for a field of places.
func (w *AttributesWriter) AddPlaces(field int, c ColumnData) {
	w.Add(field, c)
	vectors := make([]geo.Vector, len(c.Values))
	for i, v := range c.Values {
		vectors[i] = schema.Value(v).Point().Vector()
	}
	shift := coarseShift(len(vectors))
	boxes := make([]geo.Box, len(vectors)>>shift+1)
	for coarse := range boxes {
		first, end := valuesUnder(coarse, coarse, len(vectors))
		boxes[coarse] = geo.BoxOf(vectors[first:end])
	}
	w.blob.section(strconv.Itoa(field)+".vectors", raw(vectors))
	w.blob.section(strconv.Itoa(field)+".boxes", raw(boxes))
}

// valuesUnder returns the positions of the values whose coarse codes are from low to high.
func valuesUnder(low, high, distinct int) (first, end int) {
	shift := coarseShift(distinct)
	return max(low<<shift-1, 0), min((high+1)<<shift-1, distinct)
}

// Places is the column of a field of places.
type Places struct {
	*Column
	vectors, boxes region
}

// Places returns the column of the place at a position in the schema.
func (a *Attributes) Places(r *Reader, field int) Places {
	column, name := a.Field(field), strconv.Itoa(field)
	return Places{column, r.section(column.codes.blob, name+".vectors"), r.section(column.codes.blob, name+".boxes")}
}

// Boxes returns the box of each coarse code.
func (p *Places) Boxes(r *Reader) []geo.Box {
	return values[geo.Box](r, p.boxes, 0, p.Values.Len()>>coarseShift(p.Values.Len())+1)
}

// Vectors returns the vectors of the values whose coarse codes are from low to high, and
// the code of the first.
func (p *Places) Vectors(r *Reader, low, high uint8) (vectors []geo.Vector, firstCode uint32) {
	first, end := valuesUnder(int(low), int(high), p.Values.Len())
	return values[geo.Vector](r, p.vectors, first, max(end-first, 0)), uint32(first + 1)
}

// Point returns the point that has a code, which is not 0. It reports false if the pass is incomplete.
func (p *Places) Point(r *Reader, code uint32) (geo.Point, bool) {
	v := schema.Value(p.Values.At(r, int(code-1)))
	if schema.Place.Valid(v) {
		return v.Point(), true
	}
	if !r.Incomplete() {
		r.fail(p.codes.blob, "a value in a column of places is not a place")
	}
	return geo.Point{}, false
}
