package plainscan

import (
	"cmp"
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

func (g graph) reversed() graph {
	reversed := graph{}
	for from, friends := range g {
		for to, weight := range friends {
			reversed.link(to, from, weight)
		}
	}
	return reversed
}

// Path returns the right answer to a request for a path.
func (s *Scanner) Path(r search.PathRequest) (*search.Path, error) {
	v, err := s.newViewer(Request{Request: *r.AsSearch()})
	if err != nil {
		return nil, err
	}
	hops, reached := s.friends.walk(v.id, v.goesThrough)[r.To]
	s.sawPath(v, r.To, hops, reached)
	if !reached || hops > maxPathHops || !v.visible[r.To] {
		return &search.Path{People: []search.Person{}}, nil
	}
	return &search.Path{Hops: &hops, People: s.people(s.between(v, r.To), r.Fields)}, nil
}

// between picks one of the shortest chains, a step at a time. Each step prefers someone who
// has a document. The first then goes to the closest friend, and ties go by id.
func (s *Scanner) between(v viewer, to string) (ids []string) {
	hopsLeft := s.friends.reversed().walk(to, v.goesThrough)
	closeness := v.pool
	for at := v.id; hopsLeft[at] > 1; {
		var next []string
		for friend := range s.friends[at] {
			if hopsLeft[friend] == hopsLeft[at]-1 && v.goesThrough(friend) {
				next = append(next, friend)
			}
		}
		at = slices.MinFunc(next, func(a, b string) int {
			return cmp.Or(compare(s.docs[a] == nil, s.docs[b] == nil), cmp.Compare(closeness[b], closeness[a]), cmp.Compare(a, b))
		})
		s.sawIf(len(next) > 1 && len(ids) == 0, pathChoiceOfFriend)
		s.sawIf(len(next) > 1 && len(ids) > 0, pathChoiceFurtherOn)
		s.sawIf(s.docs[at] == nil, pathThroughNoDocument)
		ids = append(ids, at)
		closeness = nil
	}
	return ids
}

// CheckPath returns an error unless got is the right answer.
func (s *Scanner) CheckPath(r search.PathRequest, got *search.Path) error {
	want, err := s.Path(r)
	if err != nil {
		return err
	}
	return SamePath(got, want)
}

// SamePath allows no difference at all, so that nothing can tell a hidden target from an
// unknown one, or one layout from another.
func SamePath(got, want *search.Path) error {
	if !reflect.DeepEqual(got, want) {
		return differ("the path", got, want)
	}
	return nil
}
