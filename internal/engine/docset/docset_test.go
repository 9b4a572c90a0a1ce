package docset

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

type model map[uint16]bool

// randomSet makes n draws from the documents below a limit.
func randomSet(rng *rand.Rand, n, limit int) (*Set, model) {
	s, m := new(Set), model{}
	for range n {
		doc := uint16(rng.IntN(limit))
		s.Add(doc)
		m[doc] = true
	}
	return s, m
}

func check(t *testing.T, what string, s *Set, has func(doc uint16) bool) {
	t.Helper()
	var want []uint16
	for doc := range Size {
		if has(uint16(doc)) {
			want = append(want, uint16(doc))
		}
	}
	if got := s.List(new(List)); !slices.Equal(got, want) || s.Count() != len(want) {
		t.Errorf("%s: lists %d documents and counts %d, which are not the %d wanted", what, len(got), s.Count(), len(want))
	}
}

func TestSetAgreesWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 3000, Size} {
		a, inA := randomSet(rng, n, Size)
		b, inB := randomSet(rng, Size/2, Size)
		and, or, andNot, kept := *a, *a, *a, *a
		and.And(b)
		or.Or(b)
		andNot.AndNot(b)
		kept.Keep(b.Has)
		for doc := range maps.Keys(inB) {
			a.Remove(doc)
		}
		check(t, "And", &and, func(d uint16) bool { return inA[d] && inB[d] })
		check(t, "Keep", &kept, func(d uint16) bool { return inA[d] && inB[d] })
		check(t, "Or", &or, func(d uint16) bool { return inA[d] || inB[d] })
		check(t, "AndNot", &andNot, func(d uint16) bool { return inA[d] && !inB[d] })
		check(t, "Remove", a, func(d uint16) bool { return inA[d] && !inB[d] })
	}
}

func TestFill(t *testing.T) {
	for _, n := range []int{0, 1, 63, 64, 65, Size - 1, Size, Size + 1} {
		s := *Full
		s.Fill(n)
		check(t, "Fill", &s, func(d uint16) bool { return int(d) < n })
	}
}

func TestKeepRange(t *testing.T) {
	t.Run("8 bits", testKeepRange[uint8])
	t.Run("16 bits", testKeepRange[uint16])
	t.Run("32 bits", testKeepRange[uint32])
}

func testKeepRange[T uint8 | uint16 | uint32](t *testing.T) {
	rng, top := rand.New(rand.NewPCG(3, 4)), ^T(0)
	edges := []T{0, 1, top / 2, top - 1, top}
	codes := make([]T, 1020) // ends within a word
	for i := range codes {
		codes[i] = edges[rng.IntN(len(edges))]
	}
	for i, low := range edges {
		for _, high := range edges[i:] {
			for _, n := range []int{100, 3000} {
				s, in := randomSet(rng, n, len(codes))
				KeepRange(s, codes, low, high, new(List))
				check(t, "KeepRange", s, func(d uint16) bool { return int(d) < len(codes) && in[d] && low <= codes[d] && codes[d] <= high })
			}
		}
	}
}
