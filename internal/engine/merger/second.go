package merger

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// carriedFriendships bounds the second degree that the merger works out and sends. It has
// just read most of those lists for the pool, which spares each searcher from fetching
// them. A larger one might not fit a Lambda payload, and is left to the searchers.
const carriedFriendships = 100_000

var errSecondDegree = search.Errorf(search.LimitExceeded,
	"the viewer's friends have more than the limit of %d friendships between them that _hops and _mutual may read; search without those", search.MaxSecondDegree)

// secondDegree returns what searchers need for _hops and _mutual. It returns nil if the
// query reads neither, or the viewer is not in the graph.
func (c *call) secondDegree(ctx context.Context, v viewer) (*searcher.SecondDegree, error) {
	if v.pool == nil || !c.query.NeedsSecondDegree() {
		return nil, nil
	}
	key, through := v.pool.Key, v.pool.Friends
	if c.underRule() {
		visible, err := c.askForFriends(ctx, c.matching(c.rule), v.Viewer, make(visibleFriends, len(through)))
		if err != nil {
			return nil, err
		}
		through = visible.among(through)
		nodes, _ := binary.Append(nil, binary.LittleEndian, through) // it fails only for other types
		key = fmt.Sprintf("%x %s", sha256.Sum256(nodes), key)
	}
	walk := &searcher.Walk{Graph: c.Graph, Viewer: v.pool.node, Through: through}
	mutuals, err := c.merger.mutuals.Get(ctx, key, func() (*searcher.Mutuals, int64, error) {
		mutuals, err := c.carriedMutuals(ctx, walk)
		return mutuals, int64(len(key)) + mutuals.Bytes(), err
	})
	switch {
	case err != nil:
		return nil, c.tolerate(ctx, "graph", err)
	case mutuals == nil:
		return &searcher.SecondDegree{Key: key, Walk: walk}, nil
	}
	return &searcher.SecondDegree{Key: key, Mutuals: mutuals}, nil
}

// carriedMutuals holds a walk to the limit, and makes it unless it is left to the searchers.
func (c *call) carriedMutuals(ctx context.Context, walk *searcher.Walk) (*searcher.Mutuals, error) {
	var friendships int
	err := c.merger.config.Blobs.ReadGraph(ctx, c.index, c.Graph, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		friendships = 0
		for _, friend := range walk.Through {
			friendships += g.Degree(r, friend)
		}
	})
	switch {
	case err != nil:
		return nil, err
	case friendships > c.merger.maxSecondDegree:
		return nil, errSecondDegree
	case friendships > carriedFriendships:
		return nil, nil
	}
	return walk.Count(ctx, c.merger.config.Blobs, c.index)
}
