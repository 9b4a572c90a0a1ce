package plainscan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
)

const maxVia = 3

// viewer is the graph as one request sees it.
type viewer struct {
	id      string
	friends map[string]int64
	pool    map[string]int64
	// mutual lists, for each id, those of the viewer's friends who have it as a friend.
	mutual  map[string][]string
	visible map[string]bool
	blocked map[string]int64
	// underRule says that only those who are visible connect the viewer to others.
	underRule bool
}

// newViewer works out the viewer's friends and pool. A block ends a friendship for both.
func (s *Scanner) newViewer(r Request) (viewer, error) {
	visible, err := s.visible(r)
	if err != nil {
		return viewer{}, err
	}
	v := viewer{id: r.Viewer, friends: maps.Clone(s.friends[r.Viewer]), mutual: map[string][]string{}, visible: visible}
	if !r.Unrestricted {
		v.blocked = s.blocks[v.id]
		v.underRule = s.schema.Visibility != "" || s.now != nil && s.now.schema.Visibility != ""
	}
	maps.DeleteFunc(v.friends, func(id string, _ int64) bool { return !v.isNotBlocked(id) })
	g := maps.Clone(s.friends)
	g[v.id] = v.friends
	v.pool = g.pool(v.id, s.schema.Graph)
	for friend := range v.friends {
		for id := range g[friend] {
			if id != v.id && v.goesThrough(friend) {
				v.mutual[id] = append(v.mutual[id], friend)
			}
		}
	}
	return v, nil
}

func (v viewer) isNotBlocked(id string) bool { return v.blocked[id] == 0 }

// goesThrough reports whether someone may connect the viewer to others.
func (v viewer) goesThrough(id string) bool {
	return v.isNotBlocked(id) && (v.visible[id] || !v.underRule)
}

// hops is as in a hit's graph, or 0 if the hit has none.
func (v viewer) hops(id string) int {
	switch {
	case id == v.id:
		return 0
	case v.friends[id] > 0:
		return 1
	case len(v.mutual[id]) > 0:
		return 2
	case v.pool[id] > 0:
		return 3
	}
	return 0
}

func (v viewer) closeness(id string) float64 {
	if id == v.id {
		return 0
	}
	return float64(v.pool[id]) / poolUnit
}

// nameable returns the mutual friends whom the viewer may see, the closest first.
func (v viewer) nameable(id string) []string {
	friends := slices.DeleteFunc(slices.Clone(v.mutual[id]), func(friend string) bool { return !v.visible[friend] })
	slices.SortFunc(friends, func(a, b string) int { return cmp.Or(cmp.Compare(v.pool[b], v.pool[a]), cmp.Compare(a, b)) })
	return friends
}

// connection returns a hit's graph.
func (s *Scanner) connection(v viewer, id string, viaFields []string) *search.Connection {
	if v.hops(id) == 0 {
		return nil
	}
	nameable := v.nameable(id)
	c := &search.Connection{Hops: v.hops(id), Mutual: len(v.mutual[id]), Via: nameable[:min(maxVia, len(nameable))]}
	if len(viaFields) > 0 {
		c.People = s.people(c.Via, viaFields)
	}
	return c
}

// people gives an empty doc to an id that has no document.
func (s *Scanner) people(ids, fields []string) []search.Person {
	people := []search.Person{}
	for _, id := range ids {
		person := search.Person{ID: id, Doc: map[string]any{}}
		if d := s.docs[id]; d != nil {
			person.Doc = s.project(d.Document, fields)
		}
		people = append(people, person)
	}
	return people
}
