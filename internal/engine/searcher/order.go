package searcher

import (
	"cmp"
	"math"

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

// place is a position under one sortKey, smallest first. A code's is twice the
// code, which leaves room for a cursor's value that this segment lacks.
type place uint64

const missing = math.MaxUint64

func newOrder(r *shardfmt.Reader, s *scan) order {
	o := make(order, len(s.Sort)+1)
	for i := range o {
		key := query.SortKey{Field: query.IDField}
		if i < len(s.Sort) {
			key = s.Sort[i]
		}
		if o[i].descending = key.Descending; key.Field != query.ScoreField {
			o[i].column = s.column(key.Field)
			o[i].codes = o[i].column.Codes(r)
		}
	}
	return o
}

func (k *sortKey) direct(ascending uint64) place {
	if k.descending {
		return place(math.MaxInt64 - ascending)
	}
	return place(ascending)
}

func (k *sortKey) placeOf(c *candidate) place {
	if k.column == nil {
		return k.direct(math.Float64bits(c.score)) // scores are never negative
	}
	if code := k.codes.At(c.doc); code != 0 {
		return k.direct(2 * uint64(code))
	}
	return missing
}

func (k *sortKey) placeOfValue(r *shardfmt.Reader, v schema.Value) place {
	switch {
	case v == "":
		return missing
	case k.column == nil:
		return k.direct(math.Float64bits(v.Float()))
	}
	before, found := k.column.Values.Search(r, string(v))
	if found {
		return k.direct(2*uint64(before) + 2)
	}
	return k.direct(2*uint64(before) + 1)
}

// codeNear returns a code such that no document beyond it comes before a place, or
// 0 if any might.
func (k *sortKey) codeNear(p place) uint32 {
	if p == missing {
		return 0
	}
	return uint32(k.direct(uint64(p)) / 2)
}

func (o order) id() *sortKey { return &o[len(o)-1] }

func (o order) compare(a, b *candidate) int {
	for i := range o {
		if c := cmp.Compare(o[i].placeOf(a), o[i].placeOf(b)); c != 0 {
			return c
		}
	}
	return 0
}

// places returns where a key falls under each sortKey.
func (o order) places(r *shardfmt.Reader, key *Key) []place {
	places := make([]place, 0, len(o))
	for i, v := range key.Values {
		places = append(places, o[i].placeOfValue(r, v))
	}
	return append(places, o.id().placeOfValue(r, schema.Value(key.ID)))
}

func (o order) isAfter(c *candidate, places []place) bool {
	for i, p := range places {
		if own := o[i].placeOf(c); own != p {
			return own > p
		}
	}
	return false
}

// key returns a candidate's place in terms that every segment shares.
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
