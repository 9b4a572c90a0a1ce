package merger

import (
	"context"
	"time"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

// askShards gets the page's hits, and finds out whether more follow.
func (c *call) askShards(ctx context.Context, viewer searcher.Viewer) (reply *searcher.Reply, more bool, err error) {
	page := c.page
	if page.Limit > 0 {
		page.Limit++ // one hit too many shows that more follow
	}
	c.timing.Shards = make([]tally.Shard, len(c.asked))
	reply, err = c.scatter(ctx, c.asked, c.query, searcher.Request{Search: c.request, Viewer: viewer, Page: page}, c.timing.Shards)
	if err != nil || len(reply.Hits) <= c.page.Limit {
		return reply, false, err
	}
	reply.Hits = reply.Hits[:c.page.Limit]
	return reply, true, nil
}

// scatter sends a request to some shards, merges their replies, and notes in timings how
// each of them went. Every search of a shard goes through here, so none can skip the
// check of an older generation against the current one.
func (c *call) scatter(ctx context.Context, shards []int, q *query.Query, r searcher.Request, timings []tally.Shard) (*searcher.Reply, error) {
	return searcher.Scatter(ctx, q, r.Page, len(shards), func(ctx context.Context, i int, page searcher.Page) (*searcher.Reply, error) {
		shard := c.shards[shards[i]].Shard
		began := time.Now()
		reply, err := c.merger.config.Searchers.Search(ctx, shard, &searcher.Request{Search: r.Search, Viewer: r.Viewer, Page: page, Current: c.current.of(shard)})
		timings[i] = tally.Shard{Number: shard.Number, Segments: len(shard.Segments), Took: time.Since(began), Failed: err != nil}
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
	if err == nil || classify(err).Code != search.Unavailable {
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

// tolerateShard is tolerate, but does not format the name of a shard that answered.
func (c *call) tolerateShard(ctx context.Context, shard searcher.Shard, err error) error {
	if err == nil {
		return nil
	}
	return c.tolerate(ctx, shardName(shard), err)
}
