package merger

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// maxVia is the most mutual friends that a hit names.
const maxVia = 3

// connect says how each hit is related to the viewer.
//
// Each shard's reply confirms which of the viewer's friends are visible there. That is
// usually enough. The shards that the filter left out are asked only if a mutual friend
// who would be named or counted was not confirmed, and so may be in one of them.
func (c *call) connect(ctx context.Context, v viewer, reply *searcher.Reply) ([]*search.Connection, error) {
	if v.pool == nil || len(reply.Hits) == 0 {
		return make([]*search.Connection, len(reply.Hits)), nil
	}
	known := make(visibleFriends, len(v.pool.Friends)).confirm(reply.Friends)
	connections, sawUnconfirmed, err := c.connections(ctx, v.pool, known, reply.Hits)
	if !sawUnconfirmed || len(c.asked) == len(c.shards) || err != nil {
		return connections, err
	}
	skipped := slices.DeleteFunc(c.matching(c.rule), func(shard int) bool {
		_, asked := slices.BinarySearch(c.asked, shard)
		return asked
	})
	if len(skipped) == 0 {
		return connections, nil
	}
	if known, err = c.askForFriends(ctx, skipped, v.Viewer, known); err != nil {
		return nil, err
	}
	connections, _, err = c.connections(ctx, v.pool, known, reply.Hits)
	return connections, err
}

// connections returns a connection, or nil, for each hit. It also reports whether the
// answer might differ if more friends were confirmed as visible.
func (c *call) connections(ctx context.Context, viewer *pool, visible visibleFriends, hits []searcher.Hit) (connections []*search.Connection, sawUnconfirmed bool, err error) {
	connections = make([]*search.Connection, len(hits))
	underRule := !c.request.Unrestricted && (c.Schema.Visibility != "" || c.head.Schema.Visibility != "")
	v := &connector{pool: viewer, visible: visible, underRule: underRule}
	err = c.merger.config.Blobs.ReadGraph(ctx, c.index, c.Graph, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		clear(connections)
		v.sawUnconfirmed = false
		for i := range hits {
			if node, ok := g.Find(r, hits[i].Key.ID); ok {
				connections[i] = v.connection(r, g, node)
			}
		}
	})
	if err != nil {
		clear(connections)
		return connections, false, c.tolerate(ctx, "graph", err)
	}
	return connections, v.sawUnconfirmed, nil
}

// connector relates nodes to one viewer.
type connector struct {
	*pool
	visible visibleFriends
	// underRule says that a visibility rule applies, and then only visible friends count
	// as mutual. A count of the others would tell the viewer whom hidden people know.
	underRule bool
	// sawUnconfirmed says that a friend was not named or counted for want of being visible.
	sawUnconfirmed bool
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
		// Nodes ascend in order of id, so the first visible friends have the smallest
		// ids. Newcomers are numbered after the rest, and any of them may have a smaller one.
		mayBeNamed := len(c.Via) < maxVia || int(friend) >= g.Ordered()
		hidden := (mayBeNamed || v.underRule) && !v.sees(friend)
		if hidden {
			v.sawUnconfirmed = true
		} else if mayBeNamed {
			c.Via = append(c.Via, strings.Clone(g.ID(r, friend)))
		}
		if !hidden || !v.underRule {
			c.Mutual++
		}
	}
	slices.Sort(c.Via)
	c.Via = c.Via[:min(maxVia, len(c.Via))]
	switch {
	case has(v.Friends, node):
		c.Hops = 1
	case c.Mutual > 0:
		c.Hops = 2
	case has(v.Nodes, node) && (!v.fromPlugin || withinTwoHops || v.reachesInThree(r, g, node)):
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

// reachesInThree reports whether one of the viewer's friends has a friend who has node as a friend.
func (v *connector) reachesInThree(r *shardfmt.Reader, g *shardfmt.Graph, node uint32) bool {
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

// visibleFriends says, for each of the viewer's friends, whether a shard has confirmed
// that they have a document which the viewer may see. Only those are named in via or,
// under a visibility rule, counted as mutual.
type visibleFriends []bool

// confirm marks the friends at some places in the viewer's list, and returns v.
func (v visibleFriends) confirm(places []uint32) visibleFriends {
	for _, place := range places {
		v[place] = true
	}
	return v
}

// visibleKey has all that decides which of a viewer's friends are visible.
type visibleKey struct {
	viewerKey
	head         uint64
	claims       claimsDigest
	unrestricted bool
}

// errPartial keeps out of the cache what was learnt while a shard was missing.
var errPartial = errors.New("some shards did not answer")

// askForFriends adds to known the visible friends in the shards that the search left out.
func (c *call) askForFriends(ctx context.Context, shards []int, v searcher.Viewer, known visibleFriends) (visibleFriends, error) {
	everyone := &search.Request{Viewer: c.request.Viewer, Claims: c.request.Claims, Unrestricted: c.request.Unrestricted}
	claims, err := digestClaims(c.request, slices.Concat(c.claims, c.head.claims))
	if err != nil {
		return nil, err
	}
	key := visibleKey{viewerKey{c.id(), v.ID}, c.head.Generation, claims, c.request.Unrestricted}
	known, err = c.merger.visible.Get(ctx, key, func() (visibleFriends, int64, error) {
		reply, err := c.scatter(ctx, shards, new(query.Query), searcher.Request{Search: everyone, Viewer: v}, make([]tally.Shard, len(shards)))
		if err != nil {
			return nil, 0, err
		}
		if len(c.missing) > 0 {
			err = errPartial
		}
		return known.confirm(reply.Friends), int64(len(known) + len(v.ID)), err
	})
	if errors.Is(err, errPartial) {
		return known, nil
	}
	return known, err
}
