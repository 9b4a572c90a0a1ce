package searcher

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// graphColumn holds _hops, _mutual or _closeness for one viewer and one segment. It lists
// only the documents near the viewer. Its values are whole numbers, and as in a stored
// column a value's code is one more than its position among them.
type graphColumn struct {
	cells []cell // in order of document
	// largest is the largest value of a cell, or more.
	largest uint32
	// othersMissing says that the documents that are not listed have no value. Otherwise they have 0.
	othersMissing bool
}

type cell struct{ doc, value uint32 }

func byDoc(a, b cell) int { return cmp.Compare(a.doc, b.doc) }

// secondDegreeColumns holds the part of a SecondDegree that has documents in one segment.
type secondDegreeColumns struct{ hops, mutual graphColumn }

var noSecondDegree = &secondDegreeColumns{hops: graphColumn{othersMissing: true}}

// locateSecondDegree finds the documents of the viewer's second degree in the segment.
func (s *scan) locateSecondDegree(ctx context.Context, r *shardfmt.Reader) (*secondDegreeColumns, error) {
	if s.mutuals == nil {
		return noSecondDegree, nil
	}
	key := s.viewer.SecondDegree.Key
	return cached(ctx, r, s.secondDegrees, s.locatedKey(key), func() (*secondDegreeColumns, int64) {
		var mutual graphColumn
		s.locate(r, s.mutuals.Nodes, s.mutuals.Newcomers, func(i int, doc uint32) {
			mutual.cells = append(mutual.cells, cell{doc, s.mutuals.Counts[i]})
			mutual.largest = max(mutual.largest, s.mutuals.Counts[i])
		})
		slices.SortFunc(mutual.cells, byDoc)
		hops := hopsColumn(s.pool.friends, mutual.cells)
		return &secondDegreeColumns{hops, mutual}, int64(8*cap(hops.cells) + 8*cap(mutual.cells) + len(key))
	})
}

// hopsColumn gives 1 to friends, and 2 to the others who have a mutual friend.
func hopsColumn(friends []friend, mutual []cell) graphColumn {
	first := make([]cell, len(friends))
	for i, f := range friends {
		first[i] = cell{f.doc, 1}
	}
	slices.SortFunc(first, byDoc)
	cells := make([]cell, 0, len(first)+len(mutual))
	for _, m := range mutual {
		for ; len(first) > 0 && first[0].doc <= m.doc; first = first[1:] {
			cells = append(cells, first[0])
		}
		if isFriend := len(cells) > 0 && cells[len(cells)-1].doc == m.doc; !isFriend {
			cells = append(cells, cell{m.doc, 2})
		}
	}
	return graphColumn{cells: append(cells, first...), largest: 2, othersMissing: true}
}

// graphColumn returns the column of HopsField, MutualField or ClosenessField. The last is
// only sorted on, so it has the pool's scores, which order alike.
func (s *scan) graphColumn(field int) *graphColumn {
	switch field {
	case query.HopsField:
		return &s.secondDegree.hops
	case query.MutualField:
		return &s.secondDegree.mutual
	}
	closeness := &graphColumn{cells: make([]cell, len(s.pool.members))}
	for i, m := range s.pool.members {
		closeness.cells[i] = cell{m.doc, m.poolScore}
		closeness.largest = max(closeness.largest, m.poolScore)
	}
	return closeness
}

func (c *graphColumn) values() dictionary { return wholeNumbers(c.largest + 1) }

// othersCode is the code of the documents that are not listed.
func (c *graphColumn) othersCode() uint32 {
	if c.othersMissing {
		return 0
	}
	return 1
}

// from returns the cells from a document on.
func (c *graphColumn) from(doc int) []cell {
	first := sort.Search(len(c.cells), func(i int) bool { return int(c.cells[i].doc) >= doc })
	return c.cells[first:]
}

func (c *graphColumn) window(window int) []cell {
	cells, later := c.from(window<<docset.Shift), c.from((window+1)<<docset.Shift)
	return cells[:len(cells)-len(later)]
}

// keep removes from a window's set the documents whose value is missing or is not accepted.
func (c *graphColumn) keep(window int, set *docset.Set, w *workspace, accepts func(value uint32) bool) {
	// Start from what becomes of the many who are not listed, and then correct the few who are.
	kept := w.push()
	defer w.pop()
	if !c.othersMissing && accepts(0) {
		kept.Fill(docset.Size)
	} else {
		kept.Clear()
	}
	for _, cell := range c.window(window) {
		if doc := uint16(cell.doc); set.Has(doc) && accepts(cell.value) {
			kept.Add(doc)
		} else {
			kept.Remove(doc)
		}
	}
	set.And(kept)
}

// count adds a window's matches to the counts of their codes.
func (c *graphColumn) count(byCode []uint32, window int, matches *docset.Set) {
	others := matches.Count()
	for _, cell := range c.window(window) {
		if matches.Has(uint16(cell.doc)) {
			byCode[cell.value+1]++
			others--
		}
	}
	byCode[c.othersCode()] += uint32(others)
}

func (c *graphColumn) of(doc uint32) (float64, bool) {
	if cells := c.from(int(doc)); len(cells) > 0 && cells[0].doc == doc {
		return float64(cells[0].value), true
	}
	return 0, !c.othersMissing
}

func (c *graphColumn) keepBetween(window int, set *docset.Set, low, high float64, w *workspace) {
	c.keep(window, set, w, func(value uint32) bool { return low <= float64(value) && float64(value) <= high })
}

// graphTree matches the documents whose code in a graphColumn is in one of some ranges.
type graphTree struct {
	column *graphColumn
	ranges []codeRange
}

func (t *graphTree) narrow(window int, set *docset.Set, w *workspace) bool {
	t.column.keep(window, set, w, func(value uint32) bool {
		code := value + 1
		i := sort.Search(len(t.ranges), func(i int) bool { return t.ranges[i].high >= code })
		return i < len(t.ranges) && t.ranges[i].low <= code
	})
	return true
}

// wholeNumbers is the dictionary of so many whole numbers, from 0.
type wholeNumbers int

func (n wholeNumbers) Len() int { return int(n) }

func (n wholeNumbers) At(_ *shardfmt.Reader, i int) string { return string(schema.IntValue(int64(i))) }

func (n wholeNumbers) Search(_ *shardfmt.Reader, value string) (position int, found bool) {
	number := schema.Value(value).Int()
	return int(min(max(number, 0), int64(n))), 0 <= number && number < int64(n)
}
