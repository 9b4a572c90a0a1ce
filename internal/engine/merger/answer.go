package merger

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

func (c *call) answer(ctx context.Context) (*search.Result, error) {
	c.begin(tally.Viewer)
	viewer, err := c.viewer(ctx)
	if err != nil {
		return nil, err
	}
	if c.since, err = c.lookAhead(ctx); err != nil {
		return nil, err
	}
	c.begin(tally.Shards)
	reply, more, err := c.askShards(ctx, viewer.Viewer)
	if err != nil {
		return nil, err
	}
	result := &search.Result{Total: reply.Total}
	if result.Facets, err = c.facets(reply); err != nil {
		return nil, err
	}
	if c.request.Explain {
		result.Explain = &search.Effort{ShardsAsked: len(c.timing.Shards), Shards: len(c.shards)}
	}
	c.begin(tally.Mutual)
	connections, err := c.connect(ctx, viewer, reply)
	if err != nil {
		return nil, err
	}
	c.begin(tally.Documents)
	shown, err := c.fillPage(ctx, result, reply.Hits, connections)
	if err != nil {
		return nil, err
	}
	slices.Sort(c.missing)
	result.Missing = slices.Compact(c.missing)
	c.next.Passed += int64(shown)
	if (more || shown < len(reply.Hits)) && len(result.Missing) == 0 && c.room() > 0 {
		result.Next, err = c.sealCursor(reply.Hits[shown-1].Key)
	}
	return result, err
}

// askShards gets the page's hits, and finds out whether more follow.
func (c *call) askShards(ctx context.Context, viewer searcher.Viewer) (reply *searcher.Reply, more bool, err error) {
	page := c.page
	if page.Limit > 0 {
		page.Limit++
	}
	c.timing.Shards = make([]tally.Shard, len(c.asked))
	if reply, err = c.scatter(ctx, c.asked, c.query, searcher.Request{Search: c.request, Viewer: viewer, Page: page}, c.timing.Shards); err != nil {
		return nil, false, err
	}
	if more = len(reply.Hits) > c.page.Limit; more {
		reply.Hits = reply.Hits[:c.page.Limit]
	}
	return reply, more, nil
}

// scatter is the one way to the searchers' documents.
func (c *call) scatter(ctx context.Context, shards []int, q *query.Query, r searcher.Request, notes []tally.Shard) (*searcher.Reply, error) {
	return searcher.Scatter(ctx, q, r.Page, len(shards), func(ctx context.Context, i int, page searcher.Page) (*searcher.Reply, error) {
		shard := c.shards[shards[i]].Shard
		reply, err := c.searchShard(ctx, shard, &searcher.Request{Search: r.Search, Viewer: r.Viewer, Page: page, Current: c.since.current(shard)}, &notes[i])
		if err != nil {
			return &searcher.Reply{Facets: make([][]searcher.Count, len(q.Facets))}, c.tolerateShard(ctx, shard, err)
		}
		for h := range reply.Hits {
			reply.Hits[h].Shard = shards[i]
		}
		return reply, nil
	})
}

// tolerate notes a part as missing if it failed and the request allows that.
// Otherwise it returns the failure.
func (c *call) tolerate(ctx context.Context, part string, err error) error {
	if err == nil {
		return nil
	}
	if classify(err).Code != search.Unavailable {
		return err
	}
	if !c.request.AllowPartial || ctx.Err() != nil {
		return search.Errorf(search.Unavailable, "%s is unavailable: %w", part, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.missing = append(c.missing, part)
	return nil
}

func (c *call) tolerateShard(ctx context.Context, shard searcher.Shard, err error) error {
	if err == nil {
		return nil
	}
	return c.tolerate(ctx, shardName(shard), err)
}
