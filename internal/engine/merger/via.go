package merger

import (
	"context"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

// visibleFriends says, for each of the viewer's friends, whether they have a document
// that the viewer may see. Only those appear in via or, under a rule, count as mutual.
type visibleFriends []bool

func (n visibleFriends) with(places []uint32) visibleFriends {
	for _, place := range places {
		n[place] = true
	}
	return n
}

type visibleKey struct {
	viewerKey
	head         uint64
	claims       claimsDigest
	unrestricted bool
}

var errPartial = errors.New("some shards did not answer")

// connect says how each hit is related to the viewer. Every shard's reply tells
// which friends can be seen there, so more calls are needed only if the filter
// spared a shard, and a friend who would be named or counted was not among those.
func (c *call) connect(ctx context.Context, v viewer, reply *searcher.Reply) ([]*search.Connection, error) {
	if v.circle == nil || len(reply.Hits) == 0 {
		return make([]*search.Connection, len(reply.Hits)), nil
	}
	known := make(visibleFriends, len(v.circle.Friends)).with(reply.Friends)
	connections, passedOver, err := c.connections(ctx, v.circle, known, reply.Hits)
	if !passedOver || len(c.asked) == len(c.shards) || err != nil {
		return connections, err
	}
	spared := slices.DeleteFunc(c.matching(c.rule), func(shard int) bool {
		_, asked := slices.BinarySearch(c.asked, shard)
		return asked
	})
	if len(spared) == 0 {
		return connections, nil
	}
	if known, err = c.askForFriends(ctx, spared, v.Viewer, known); err != nil {
		return nil, err
	}
	connections, _, err = c.connections(ctx, v.circle, known, reply.Hits)
	return connections, err
}

// askForFriends completes what is known from the other shards.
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
		return known.with(reply.Friends), int64(len(known) + len(v.ID)), err
	})
	if errors.Is(err, errPartial) {
		return known, nil
	}
	return known, err
}
