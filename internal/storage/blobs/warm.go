package blobs

import (
	"context"
	"math"

	"github.com/tsute-search/tsute/shardfmt"
)

// Plan shares out the room in some caches of one size for one run of warming,
// so that nothing it fetches evicts anything else that it does. It serves one
// goroutine.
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

// Warm fetches whole the blobs that a Plan has taken. Calls take turns, since a
// long fetch in flight counts twice when another measures the folder.
func (c *Cache) Warm(ctx context.Context, index string, refs ...shardfmt.BlobRef) error {
	if err := c.warming.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.warming.Release(1)
	return c.use(ctx, index, func(h *hold) error {
		entries, err := h.open(ctx, refs...)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = entries[i].blob.Load(ctx)
		}
		return err
	})
}
