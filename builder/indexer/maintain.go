package indexer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	collectPeriod = 5 * time.Minute
	// rollbackTime is how long the build before stays. It has everyone whom the last
	// build left out, so it cannot stay for ever.
	rollbackTime = 7 * 24 * time.Hour
	// lookPeriod is how often Maintain looks for the work that other writers leave.
	lookPeriod = 30 * time.Second
	// After tidying, Maintain rests for restRatio times as long, which leaves most of
	// the machine to searches and changes and lets small merges add up to one.
	restRatio = 2
	// Beside another compaction, which may be slow or dead, Tidy waits until a shard
	// has more segments than this.
	crowded = 12
)

// Tidy does the compaction and the garbage collection that are due, which is
// often none. It leaves one rollback possible for a while, unless to erase someone.
func (w *Writer) Tidy(ctx context.Context) error {
	m, err := w.Head(ctx)
	if err != nil {
		return err
	}
	if !catalog.IsLeased(m, catalog.Compaction) || anyPartition(m, func(segments []shardfmt.SegmentRef) bool { return len(segments) > crowded }) {
		err = w.Compact(ctx, CompactOptions{IfDue: true})
	}
	// The compaction may have failed for want of the room that this frees.
	return errors.Join(err, w.collectIfDue(ctx, m))
}

// Compact is the function of that name for work that nobody watches. It gives notice
// of what retention has done.
func (w *Writer) Compact(ctx context.Context, o CompactOptions) error {
	c, err := Compact(ctx, w.index, o)
	if err != nil {
		return err
	}
	if c.Expired > 0 {
		w.notice(fmt.Sprintf("retention dropped %s of %s", english.Plural(c.Expired, "document", ""), c.Index))
	}
	if warning := c.ClockWarning(); warning != "" {
		w.notice("warning: " + warning)
	}
	return nil
}

func (w *Writer) collectIfDue(ctx context.Context, m *shardfmt.Manifest) error {
	w.mu.Lock()
	due := m.Generation > 1 || m.Journal.Sequence > 0
	if due = due && time.Since(w.collected) >= collectPeriod; due {
		w.collected = time.Now()
	}
	w.mu.Unlock()
	if !due {
		return nil
	}
	_, err := w.index.Collect(ctx, catalog.CollectOptions{Keep: catalog.DefaultKeep, KeepFor: rollbackTime})
	return err
}

// Due reports whether there is compaction to do that nobody has begun.
func (w *Writer) Due(ctx context.Context) (bool, error) {
	m, err := w.Head(ctx)
	return err == nil && !catalog.IsLeased(m, catalog.Compaction) && (dueInFull(m) || dueInTiers(m)), err
}

// Maintain calls Tidy after this writer's commits and from time to time, until
// ctx ends. It tells failed of each error.
func (w *Writer) Maintain(ctx context.Context, failed func(error)) {
	for {
		start, rest := time.Now(), time.Duration(0)
		if err := w.Tidy(ctx); err != nil && ctx.Err() == nil {
			failed(err)
			rest = lookPeriod
		}
		if pause.For(ctx, max(rest, min(restRatio*time.Since(start), lookPeriod))) != nil {
			return
		}
		select {
		case <-w.committed:
		case <-time.After(lookPeriod):
		case <-ctx.Done():
			return
		}
	}
}
