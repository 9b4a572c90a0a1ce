package plainscan

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
)

const maxPathHops = 4

// walk returns the hops from someone to each id that a breadth-first search reaches,
// going on only from those who let it through.
func (g graph) walk(from string, goesThrough func(id string) bool) map[string]int {
	hops := map[string]int{from: 0}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if id != from && !goesThrough(id) {
			continue
		}
		for friend := range g[id] {
			if _, seen := hops[friend]; !seen {
				hops[friend] = hops[id] + 1
				queue = append(queue, friend)
			}
		}
	}
	return hops
}

// CheckPath returns an error unless got is one of the shortest chains that the viewer may be told of.
func (s *Scanner) CheckPath(r search.PathRequest, got *search.Path) error {
	v, err := s.newViewer(Request{Request: search.Request{Viewer: r.Viewer, Claims: r.Claims, Unrestricted: r.Unrestricted}})
	if err != nil {
		return err
	}
	hops, reached := s.friends.walk(v.id, v.goesThrough)[r.To]
	s.sawPath(v, r.To, hops, reached)
	if !reached || hops > maxPathHops || !v.visible[r.To] {
		// To the byte, so that nothing tells one reason from another.
		if none := (search.Path{People: []search.Person{}}); JSON(got) != JSON(none) {
			return differ("the path", got, none)
		}
		return nil
	}
	if got.Hops == nil || *got.Hops != hops || len(got.People) != max(0, hops-1) {
		return fmt.Errorf("the path is %s, want %d hops", JSON(got), hops)
	}
	var between []string
	for _, person := range got.People {
		if !v.goesThrough(person.ID) {
			return fmt.Errorf("the path %s goes through %q, who is hidden", JSON(got), person.ID)
		}
		between = append(between, person.ID)
		s.sawIf(s.docs[person.ID] == nil, pathThroughNoDocument)
	}
	chain := slices.Concat([]string{v.id}, between, []string{r.To})
	for i := range hops {
		if !s.friends.has(chain[i], chain[i+1]) {
			return fmt.Errorf("in the path %s, %q is no friend of %q", JSON(got), chain[i+1], chain[i])
		}
	}
	if want := s.people(between, r.Fields); !reflect.DeepEqual(got.People, want) {
		return differ("people", got.People, want)
	}
	return nil
}
