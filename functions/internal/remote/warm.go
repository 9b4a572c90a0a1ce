package remote

import (
	"context"
	"sync"

	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

// Home names the cache that Warm fills for a shard.
func (c *Client) Home(shard searcher.Shard) string {
	home, _ := c.slotsOf(shard)
	return home.function
}

// Warm has a shard's home fetch some of its blobs.
func (c *Client) Warm(ctx context.Context, shard searcher.Shard, refs []shardfmt.BlobRef) error {
	home, _ := c.slotsOf(shard)
	return c.warm(ctx, home, shard, refs)
}

// WarmReplicas fills the room that a plan has left once the homes are warm.
// A replica that fails or runs out of time just stays cold.
func (c *Client) WarmReplicas(ctx context.Context, plan *blobs.Plan, shards []searcher.Shard) {
	var warming sync.WaitGroup
	for _, shard := range shards {
		home, replica := c.slotsOf(shard)
		if replica == home {
			continue
		}
		if refs := plan.Take(replica.function, shardfmt.Shard{Segments: shard.Segments}.Blobs()...); len(refs) > 0 {
			warming.Go(func() { _ = c.warm(ctx, replica, shard, refs) })
		}
	}
	warming.Wait()
}

func (c *Client) warm(ctx context.Context, s *slot, shard searcher.Shard, refs []shardfmt.BlobRef) error {
	body, err := encode(question{Operation: opWarm, Shard: shard, Blobs: refs})
	if err != nil {
		return err
	}
	k := call{Client: c, question: body, places: [2]*slot{s, s}, attemptTime: timeLeft(ctx)}
	_, err = k.page(ctx, 0)
	return err
}
