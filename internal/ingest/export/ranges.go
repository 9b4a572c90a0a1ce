package export

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"
)

// maxParts keeps the plan, which is saved after each part, small.
const maxParts = 1000

// splitter is a source that can be read by ranges of a key. It limits its own rate.
type splitter interface {
	// split returns up to n ranges that hold every row once, now and later.
	split(ctx context.Context, n int) ([]json.RawMessage, error)
	// count takes a nil range for everything.
	count(ctx context.Context, keys json.RawMessage) (int64, error)
	each(ctx context.Context, keys json.RawMessage, use func(object []byte) error) error
}

// ranges is a table with a part per range of a key. The rows of a range come in
// any order, so it is recorded whole or else copied again.
type ranges struct{ splitter }

func (t ranges) copy(ctx context.Context, j *job, kind string) error {
	j.meter.start(kind, 0, 0)
	total, err := t.count(ctx, nil)
	if err != nil {
		return err
	}
	if j.ledger.Tables[kind] == nil {
		if err := t.divide(ctx, j, kind, total); err != nil {
			return err
		}
	}
	parts := j.ledger.Tables[kind]
	var earlier, fresh []*part
	for _, p := range parts {
		if p.Done {
			earlier = append(earlier, p)
		} else {
			fresh = append(fresh, p)
		}
	}
	covered, changed, err := t.recount(ctx, earlier)
	if err != nil {
		return err
	}
	if len(changed) > 0 {
		j.notice("warning: %d of the %d ranges of %s that were copied before have since gained or lost rows; they stay as they were read", len(changed), len(earlier), kind)
	}
	j.meter.start(kind, covered, total)
	if err := t.copyParts(ctx, j, kind, parts); err != nil {
		return err
	}
	for _, p := range fresh {
		covered += p.rows()
	}
	if covered != total {
		return t.disown(ctx, j, fresh, fmt.Errorf("the ranges of %s came to %s, but the source counts %s", kind, english.Plural(int(covered), "row", ""), humanize.Comma(total)))
	}
	return nil
}

func (t ranges) divide(ctx context.Context, j *job, kind string, rows int64) error {
	// A range aims below a chunk's size, lest a few rows spill into another.
	keys, err := t.split(ctx, int(min(maxParts, 1+(rows+rows/8)/j.ChunkRows)))
	if err != nil {
		return err
	}
	return j.ledger.record(ctx, func() {
		for _, r := range keys {
			j.ledger.Tables[kind] = append(j.ledger.Tables[kind], &part{Range: r})
		}
	})
}

// recount returns how many rows the source has in some stored parts, and those
// parts that hold another number.
func (t ranges) recount(ctx context.Context, parts []*part) (rows int64, changed []*part, err error) {
	for _, p := range parts {
		n, err := t.count(ctx, p.Range)
		if err != nil {
			return 0, nil, err
		}
		if rows += n; n != p.rows() {
			changed = append(changed, p)
		}
	}
	return rows, changed, nil
}

// disown forgets the parts that miss their count, so that the next run copies them again.
func (t ranges) disown(ctx context.Context, j *job, parts []*part, mismatch error) error {
	_, wrong, err := t.recount(ctx, parts)
	if err == nil {
		err = j.ledger.record(ctx, func() {
			for _, p := range wrong {
				*p = part{Range: p.Range}
			}
		})
	}
	if err != nil {
		return fmt.Errorf("%w; %w", mismatch, err)
	}
	return fmt.Errorf("%w; if it changed while it was read, run the export again to redo the ranges that differ", mismatch)
}

func (t ranges) copyParts(ctx context.Context, j *job, kind string, parts []*part) error {
	waiting := make(chan int, len(parts))
	for i, p := range parts {
		if !p.Done {
			waiting <- i
		}
	}
	close(waiting)
	g, ctx := errgroup.WithContext(ctx)
	for range min(j.Workers, len(waiting)) {
		g.Go(func() error {
			c, err := newChunker(j.ledger.store, j.ChunkRows)
			if err != nil {
				return err
			}
			for i := range waiting {
				c.begin(kind, i, parts[i])
				if err := t.copyPart(ctx, j, c, parts[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}

func (t ranges) copyPart(ctx context.Context, j *job, c *chunker, p *part) error {
	err := t.each(ctx, p.Range, func(object []byte) error {
		if j.meter.add(); !c.add(object) {
			return nil
		}
		return c.flush(ctx)
	})
	if err != nil {
		return err
	}
	if err := c.flush(ctx); err != nil {
		return err
	}
	return j.ledger.record(ctx, func() { p.Chunks, p.Done = c.chunks, true })
}
