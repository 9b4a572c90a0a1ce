package searcher

import (
	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/geo"
)

// ringTree matches the documents whose distance from a point is from low to high, both included.
type ringTree struct {
	*distances
	low, high float64
	// A chord outside possible is sure to be outside the ring, and one within certain is sure to be in it.
	possible, certain area
	// sides has the side of each area, and runs has the same from the first area that is
	// not outside to the last.
	sides [maxAreas]side
	runs  []run
}

// side is where some places lie.
type side uint8

const (
	outside side = iota
	inside
	unsure
)

// run is the areas from low to high, which are all on one side.
type run struct {
	low, high uint8
	side      side
}

func (d *distances) ring(low, high float64) *ringTree {
	t := &ringTree{distances: d, low: low, high: high}
	if low > 0 {
		t.possible.shortest, t.certain.shortest = geo.ChordsAround(low)
	}
	t.certain.longest, t.possible.longest = geo.ChordsAround(high)
	for i, a := range d.areas {
		s := t.sideOf(a)
		switch {
		case i == 0 && d.codes.CoarseShift == 0:
			s = outside // it has only the missing values
		case i == 0 && s == inside:
			s = unsure
		}
		t.sides[i] = s
		if last := len(t.runs) - 1; last >= 0 && t.runs[last].side == s {
			t.runs[last].high = uint8(i)
		} else if last >= 0 || s != outside {
			t.runs = append(t.runs, run{uint8(i), uint8(i), s})
		}
	}
	if last := len(t.runs) - 1; last >= 0 && t.runs[last].side == outside {
		t.runs = t.runs[:last]
	}
	return t
}

func (t *ringTree) sideOf(a area) side {
	switch {
	case a.shortest > t.possible.longest || a.longest < t.possible.shortest:
		return outside
	case a.shortest >= t.certain.shortest && a.longest < t.certain.longest:
		return inside
	}
	return unsure
}

// Has reports whether one document matches.
func (t *ringTree) Has(doc uint32) bool {
	if s := t.sides[t.coarse[doc]]; s != unsure {
		return s == inside
	}
	code := t.codes.At(doc)
	if code == 0 {
		return false
	}
	chord := t.chord(code)
	if s := t.sideOf(area{chord, chord}); s != unsure {
		return s == inside
	}
	metres := t.measure(code)
	return t.low <= metres && metres <= t.high
}

func (t *ringTree) narrow(window int, set *docset.Set, w *workspace) bool {
	if len(t.runs) == 0 {
		return false
	}
	base := uint32(window) << docset.Shift
	docset.KeepRange(set, t.coarse[base:], t.runs[0].low, t.runs[len(t.runs)-1].high, &w.list)
	set.Keep(func(doc uint16) bool { return t.Has(base | uint32(doc)) })
	return true
}
