package merger

import (
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// Each change leaves the viewer's earlier pools in the cache, and some leave the same friends.
func TestPoolFollowsWeightsAndBlocks(t *testing.T) {
	f := newFixture(t, 2, people(4), "000,001\n000,002\n000,003\n")
	// In a star, a friend's closeness after three rounds follows from their weight and the viewer's sum.
	check := func(weights map[string]uint64) {
		t.Helper()
		parts := uint64(1)
		for _, w := range weights {
			parts += w
		}
		viewer, want := uint64(100<<22), map[string]uint64{}
		for range 3 {
			before := viewer
			for id, w := range weights {
				viewer += want[id] * w / (w + 1)
				want[id] += before * w / parts
			}
		}
		hits := f.search(search.Request{Viewer: "000", Explain: true, Filter: "id != \"000\""}).Hits
		if len(hits) != len(weights) {
			t.Fatalf("%v: got %d hits", weights, len(hits))
		}
		for _, hit := range hits {
			if got := hit.Explain.Closeness * (1 << 22); got != float64(want[hit.ID]) {
				t.Errorf("%v: %s scores %v, want %d", weights, hit.ID, got, want[hit.ID])
			}
		}
	}
	check(map[string]uint64{"001": 1, "002": 1, "003": 1})
	f.apply(`{"op":"link","from":"000","to":"001","weight":500}`, `{"op":"link","from":"003","to":"000","weight":7}`)
	check(map[string]uint64{"001": 500, "002": 1, "003": 7})
	f.apply(`{"op":"block","from":"001","to":"000"}`)
	check(map[string]uint64{"002": 1, "003": 7})
	f.apply(`{"op":"link","from":"000","to":"003","weight":2}`)
	check(map[string]uint64{"002": 1, "003": 2})
}
