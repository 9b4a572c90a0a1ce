package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/semaphore"

	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// A call takes at most this share of the time that is left. The rest is
	// for the calls that follow it, and for answering without it.
	callShare = 2.0 / 3
	// An attempt takes at most this share of its call's time, so that one that
	// hangs leaves the replica its turn.
	attemptShare = 2.0 / 5
	// longestInvocation stands in for the deadline of a caller who has none.
	longestInvocation = 15 * time.Minute
)

// Client reaches shard n at slot n modulo the number of slots, its home, or else at the
// next slot, its replica. None of its goroutines outlives a call.
type Client struct {
	lambda Lambda
	slots  []*slot
	hedges hedgeBudget
}

// NewClient returns a client of count searcher functions, which must be at least 1. Each is
// named by the prefix and its number.
func NewClient(l Lambda, prefix string, count int) *Client {
	slots := make([]*slot, count)
	for i := range slots {
		slots[i] = &slot{function: lambdaenv.SearcherName(prefix, i), turn: semaphore.NewWeighted(1)}
	}
	return &Client{lambda: l, slots: slots}
}

// Search answers a request from a shard.
func (c *Client) Search(ctx context.Context, shard searcher.Shard, r *searcher.Request) (*searcher.Reply, error) {
	a, err := c.ask(ctx, question{Operation: opSearch, Shard: shard, Request: r})
	return a.Reply, err
}

// Visible returns the positions of the candidates whom the viewer may see in a shard.
func (c *Client) Visible(ctx context.Context, shard searcher.Shard, candidates *searcher.Candidates) ([]uint32, error) {
	a, err := c.ask(ctx, question{Operation: opVisible, Shard: shard, Candidates: candidates})
	return a.Positions, err
}

// Fetch returns the records of the first of the ids, as a searcher does.
func (c *Client) Fetch(ctx context.Context, shard searcher.Shard, ids []string) ([]shardfmt.Record, error) {
	a, err := c.ask(ctx, question{Operation: opFetch, Shard: shard, IDs: ids})
	return a.Records, err
}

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
	k := call{Client: c, question: body, targets: [2]*slot{s, s}, attemptTime: timeLeft(ctx)}
	_, err = k.page(ctx, 0)
	return err
}

// ask sends a question to a shard's searcher, within its share of the caller's time.
func (c *Client) ask(ctx context.Context, q question) (a answer, err error) {
	body, err := encode(q)
	if err != nil {
		return a, err
	}
	budget := time.Duration(callShare * float64(timeLeft(ctx)))
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	home, replica := c.slotsOf(q.Shard)
	k := call{Client: c, question: body, targets: [2]*slot{home, replica}, attemptTime: time.Duration(attemptShare * float64(budget)), hedgeable: true}
	whole, err := k.allPages(ctx)
	if err != nil {
		return a, err
	}
	if err := decoding.Unmarshal(whole, &a); err != nil {
		return answer{}, fmt.Errorf("reading the answer: %w", err)
	}
	return a, nil
}

var errMixedPages = errors.New("the pages of a searcher's answer do not fit together")

// allPages reads the whole answer. It asks for one page after another, so that the
// instance that has the answer cached is free to serve the next.
func (k *call) allPages(ctx context.Context) ([]byte, error) {
	first, err := k.page(ctx, 0)
	if err != nil {
		return nil, err
	}
	k.hedgeable = false
	whole := slices.Grow(first.Page, first.Size-len(first.Page))
	for len(whole) < first.Size {
		next, err := k.page(ctx, len(whole))
		if err != nil {
			return nil, err
		}
		whole = append(whole, next.Page...)
	}
	if xxh3.Hash(whole) != first.Sum {
		return nil, errMixedPages
	}
	return whole, nil
}

func (c *Client) slotsOf(shard searcher.Shard) (home, replica *slot) {
	return c.slots[shard.Number%len(c.slots)], c.slots[(shard.Number+1)%len(c.slots)]
}

func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return longestInvocation
}
