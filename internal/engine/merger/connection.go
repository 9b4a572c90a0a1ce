package merger

import (
	"context"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

const maxVia = 3

// connections says how each hit is related to the viewer, if at all, and whether
// it mattered that some mutual friend is not known to be visible.
func (c *call) connections(ctx context.Context, viewer *circle, visible visibleFriends, hits []searcher.Hit) (connections []*search.Connection, passedOver bool, err error) {
	connections = make([]*search.Connection, len(hits))
	underRule := !c.request.Unrestricted && (c.Schema.Visibility != "" || c.head.Schema.Visibility != "")
	v := &connector{circle: viewer, visible: visible, underRule: underRule}
	err = c.merger.config.Blobs.WithGraph(ctx, c.index, c.Graph, func(g *shardfmt.Graph) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			for i := range hits {
				if node, ok := g.Find(r, hits[i].Key.ID); ok {
					connections[i] = v.connection(r, g, node)
				}
			}
		})
	})
	if err != nil {
		clear(connections)
		return connections, false, c.tolerate(ctx, "graph", err)
	}
	return connections, v.passedOver, nil
}

type connector struct {
	*circle
	visible visibleFriends
	// underRule has only visible friends count as mutual. A count of the others would
	// tell the viewer whom hidden people know.
	underRule  bool
	passedOver bool
}

// connection relates a node to the viewer.
func (v *connector) connection(r *shardfmt.Reader, g *shardfmt.Graph, node uint32) *search.Connection {
	if node == v.node {
		return nil
	}
	c := search.Connection{Via: []string{}}
	withinTwoHops := false
	few, many := shorterFirst(v.Friends, g.Followers(r, node))
	for _, friend := range few {
		if !has(many, friend) {
			continue
		}
		withinTwoHops = true
		// Friends come in order of id, but for newcomers.
		mayBeNamed := len(c.Via) < maxVia || int(friend) >= g.Ordered()
		if (mayBeNamed || v.underRule) && !v.sees(friend) {
			v.passedOver = true
			if v.underRule {
				continue
			}
		} else if mayBeNamed {
			c.Via = append(c.Via, strings.Clone(g.ID(r, friend)))
		}
		c.Mutual++
	}
	slices.Sort(c.Via)
	c.Via = c.Via[:min(maxVia, len(c.Via))]
	switch {
	case has(v.Friends, node):
		c.Hops = 1
	case c.Mutual > 0:
		c.Hops = 2
	case has(v.Nodes, node) && (!v.anyone || withinTwoHops || v.reachesInThree(r, g, node)):
		c.Hops = 3
	default:
		return nil
	}
	return &c
}

func (v *connector) sees(friend uint32) bool {
	place, _ := slices.BinarySearch(v.Friends, friend)
	return v.visible[place]
}

func (v *circle) reachesInThree(r *shardfmt.Reader, g *shardfmt.Graph, node uint32) bool {
	return slices.ContainsFunc(g.Followers(r, node), func(between uint32) bool {
		few, many := shorterFirst(v.Friends, g.Followers(r, between))
		return slices.ContainsFunc(few, func(friend uint32) bool { return has(many, friend) })
	})
}

func shorterFirst(a, b []uint32) (few, many []uint32) {
	if len(a) > len(b) {
		return b, a
	}
	return a, b
}

func has(ascending []uint32, node uint32) bool {
	_, found := slices.BinarySearch(ascending, node)
	return found
}
