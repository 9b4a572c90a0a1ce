package blobs

import (
	"context"
	"math"

	"github.com/tsute-search/tsute/shardfmt"
)

// Plan decides which blobs one run of warming fetches into which of several caches
// of the same size. It takes no more than fits, so warming one blob never evicts
// another that was just warmed. It serves one goroutine.
type Plan struct {
	room  int64
	taken map[string]int64
	cold  int64
}

// Plan starts a plan for this cache and others like it.
func (c *Cache) Plan() *Plan {
	room := c.disk.budget / 10 * 9 // the rest is for what searches fetch
	if c.InPlace() {
		room = math.MaxInt64
	}
	return &Plan{room: room, taken: map[string]int64{}}
}

// Take returns the blobs that fit in a cache beside those taken before.
func (p *Plan) Take(cache string, refs ...shardfmt.BlobRef) (fitting []shardfmt.BlobRef) {
	for _, ref := range refs {
		if ref.Size > p.room-p.taken[cache] {
			p.cold += ref.Size
			continue
		}
		p.taken[cache] += ref.Size
		fitting = append(fitting, ref)
	}
	return fitting
}

// Cold returns the bytes for which there has been no room.
func (p *Plan) Cold() int64 { return p.cold }

// Warm fetches whole the blobs that a Plan has taken. Calls run one at a time: a fetch
// in flight has reserved its space and is also filling it, so another call that
// measured the folder meanwhile would count that space twice.
func (c *Cache) Warm(ctx context.Context, index string, refs ...shardfmt.BlobRef) error {
	if err := c.warming.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.warming.Release(1)
	return c.withPins(ctx, index, refs, func(entries []*entry) error {
		for _, e := range entries {
			if err := e.blob.Load(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}
