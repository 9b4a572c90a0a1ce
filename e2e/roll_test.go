//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/community"
)

// roll is a community as its files have it, against which the page and the demo are checked.
type roll struct {
	people map[string]community.Profile
	// ties holds the weight of each friendship, both ways.
	ties map[string]map[string]int
}

func readRoll(t *testing.T, files community.Files) roll {
	t.Helper()
	r := roll{people: map[string]community.Profile{}, ties: map[string]map[string]int{}}
	docs, err := os.ReadFile(files.Docs)
	must(t, err)
	for line := range strings.Lines(string(docs)) {
		var p community.Profile
		must(t, json.Unmarshal([]byte(line), &p))
		r.people[p.ID], r.ties[p.ID] = p, map[string]int{}
	}
	edges, err := os.ReadFile(files.Edges)
	must(t, err)
	for _, line := range strings.Fields(string(edges))[1:] {
		cells := strings.Split(line, ",")
		weight, err := strconv.Atoi(cells[2])
		must(t, err)
		r.ties[cells[0]][cells[1]], r.ties[cells[1]][cells[0]] = weight, weight
	}
	return r
}

// hopsFrom walks the graph breadth first.
func (r roll) hopsFrom(viewer string) map[string]int {
	hops := map[string]int{viewer: 0}
	for queue := []string{viewer}; len(queue) > 0; queue = queue[1:] {
		for friend := range r.ties[queue[0]] {
			if _, seen := hops[friend]; !seen {
				hops[friend] = hops[queue[0]] + 1
				queue = append(queue, friend)
			}
		}
	}
	return hops
}

// at lists those so many hops from the asker, of one gender or of any.
func (r roll) at(hops int, gender string) (ids []string) {
	for id, h := range r.hopsFrom(asker) {
		if h == hops && (gender == "" || r.people[id].Gender == gender) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// km measures between two homes by the spherical law of cosines. Without a home, one is infinitely far.
func (r roll) km(a, b string) float64 {
	const radians = math.Pi / 180
	p, q := r.people[a], r.people[b]
	if p.Lat == nil || q.Lat == nil {
		return math.Inf(1)
	}
	sinP, cosP := math.Sincos(*p.Lat * radians)
	sinQ, cosQ := math.Sincos(*q.Lat * radians)
	cosine := sinP*sinQ + cosP*cosQ*math.Cos((*p.Lng-*q.Lng)*radians)
	return 6371.0088 * math.Acos(min(cosine, 1))
}

// within lists those who live within so many kilometres of the viewer, nearest first.
func (r roll) within(viewer string, km float64) []string {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(r.people)), func(id string) bool { return r.km(viewer, id) > km })
	slices.SortFunc(ids, func(x, y string) int { return cmp.Compare(r.km(viewer, x), r.km(viewer, y)) })
	return ids
}
