package searcher

import (
	"cmp"
	"math"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// candidate is a scored match.
type candidate struct {
	doc       uint32
	poolScore uint32
	score     float64
	parts     rank.Parts
}

// order is compareKeys within a segment: the query's sort keys, then the id.
type order []sortKey

type sortKey struct {
	column     *shardfmt.Column // nil for the score
	codes      shardfmt.Codes
	descending bool
}

// ordinal is a position under one sortKey, as a number that is smaller for a better hit.
// In ascending order, that of a code is twice the code. The odd numbers are for a cursor's
// value that this segment lacks, which falls between two of its codes.
type ordinal uint64

// missing is the ordinal of a missing value, which goes last in either direction.
const missing = math.MaxUint64

func newOrder(r *shardfmt.Reader, s *scan) order {
	o := make(order, len(s.Sort)+1)
	for i, key := range append(slices.Clip(s.Sort), query.SortKey{Field: query.IDField}) {
		o[i].descending = key.Descending
		if key.Field != query.ScoreField {
			o[i].column = s.column(key.Field)
			o[i].codes = o[i].column.Codes(r)
		}
	}
	return o
}

// directed turns a position in ascending order into one in the key's direction, or back.
func (k *sortKey) directed(ascending uint64) ordinal {
	if k.descending {
		return ordinal(math.MaxInt64 - ascending)
	}
	return ordinal(ascending)
}

func (k *sortKey) ordinalOf(c *candidate) ordinal {
	if k.column == nil {
		return k.directed(math.Float64bits(c.score)) // floats that are not negative order as their bits do
	}
	if code := k.codes.At(c.doc); code != 0 {
		return k.directed(2 * uint64(code))
	}
	return missing
}

func (k *sortKey) ordinalOfValue(r *shardfmt.Reader, v schema.Value) ordinal {
	switch {
	case v == "":
		return missing
	case k.column == nil:
		return k.directed(math.Float64bits(v.Float()))
	}
	before, found := k.column.Values.Search(r, string(v))
	if found {
		return k.directed(2*uint64(before) + 2)
	}
	return k.directed(2*uint64(before) + 1)
}

// codeNear returns the last code, in the key's direction, with which a document can
// still be at or before an ordinal. It returns 0 if any code can.
func (k *sortKey) codeNear(p ordinal) uint32 {
	if p == missing {
		return 0
	}
	return uint32(k.directed(uint64(p)) / 2)
}

func (o order) id() *sortKey { return &o[len(o)-1] }

func (o order) compare(a, b *candidate) int {
	for i := range o {
		if c := cmp.Compare(o[i].ordinalOf(a), o[i].ordinalOf(b)); c != 0 {
			return c
		}
	}
	return 0
}

// ordinals returns where a key falls under each sortKey.
func (o order) ordinals(r *shardfmt.Reader, key *Key) []ordinal {
	ordinals := make([]ordinal, 0, len(o))
	for i, v := range key.Values {
		ordinals = append(ordinals, o[i].ordinalOfValue(r, v))
	}
	return append(ordinals, o.id().ordinalOfValue(r, schema.Value(key.ID)))
}

// isAfter reports whether a candidate ranks below the key that has these ordinals.
func (o order) isAfter(c *candidate, ordinals []ordinal) bool {
	for i, p := range ordinals {
		if own := o[i].ordinalOf(c); own != p {
			return own > p
		}
	}
	return false
}

// key returns a candidate's position in terms that every segment shares.
func (o order) key(r *shardfmt.Reader, c *candidate) Key {
	values := make([]schema.Value, len(o))
	for i := range o {
		if k := &o[i]; k.column == nil {
			values[i] = schema.FloatValue(c.score)
		} else {
			values[i] = valueOf(r, k.column, k.codes.At(c.doc))
		}
	}
	return Key{values[:len(o)-1], string(values[len(o)-1])}
}
