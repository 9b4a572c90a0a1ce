package indexer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// A backlog of up to shortBacklog bytes is replayed while new batches wait.
	shortBacklog = 4 << 20
	// After freeRounds of catching up with a longer one, they wait for that too.
	freeRounds = 2
	// turnTime bounds their wait, should the work that they wait for be killed.
	turnTime = 10 * time.Second
)

// publish ends held work, whose result is m, by calling swap. Whenever changes were
// published first, it replays them on m and tries again.
func (w *work) publish(ctx context.Context, m *shardfmt.Manifest, swap func() error) error {
	for round := 0; ; round++ {
		if base := w.draft.Base(); base != nil {
			m.Positions, m.Logs, m.Deletes = base.Positions, base.Logs, base.Deletes
		}
		if err := swap(); !errors.Is(err, catalog.ErrLostRace) {
			return err
		}
		backlog, err := w.advance(ctx, m)
		if err == nil && (size(backlog) <= shortBacklog || round >= freeRounds) {
			if err = w.draft.TakeTurn(ctx, turnTime<<max(0, min(round-freeRounds, 3))); err == nil {
				backlog, err = w.advance(ctx, m)
			}
		}
		if err == nil {
			err = w.replay(ctx, m, backlog, nil, source.Kinds...)
		}
		if err != nil {
			return err
		}
		m.Journal = w.draft.Base().Journal
	}
}

// advance moves the draft on, and lists the batches that m then lacks.
func (w *work) advance(ctx context.Context, m *shardfmt.Manifest) ([]catalog.Entry, error) {
	if err := w.draft.Advance(ctx); err != nil {
		return nil, err
	}
	return w.index.Journal(ctx, m.Journal, w.draft.Base().Journal)
}

func size(backlog []catalog.Entry) (bytes int64) {
	for _, e := range backlog {
		bytes += e.Size
	}
	return bytes
}

// replay applies batches from the journal to some kinds of row of m. Unless screen is
// nil, the changes pass through it.
func (w *work) replay(ctx context.Context, m *shardfmt.Manifest, backlog []catalog.Entry, screen func([]shardfmt.Change) ([]shardfmt.Change, error), kinds ...source.Kind) error {
	if len(backlog) == 0 {
		return nil
	}
	w.meter.start("catching up", int64(len(backlog)), "batches of changes")
	quiet := newWork(w.index, w.draft, w.schema, w.cache)
	quiet.memory = w.memory
	for batches, err := range w.index.ReadBatches(ctx, backlog, MaxBatchBytes/4) {
		if err != nil {
			return err
		}
		if !slices.Contains(kinds, source.Documents) {
			for i := range batches {
				batches[i].Changes = slices.DeleteFunc(batches[i].Changes, func(c shardfmt.Change) bool { return c.Op == shardfmt.Put })
			}
		}
		changes, err := w.join(batches)
		if err != nil {
			return job.Permanent(fmt.Errorf("a change that arrived meanwhile does not fit the schema: %w", err))
		}
		if screen != nil {
			if changes, err = screen(changes); err != nil {
				return err
			}
		}
		if _, err := quiet.apply(ctx, m, changes, kinds...); err != nil {
			return err
		}
		w.meter.add(int64(len(batches)))
	}
	return nil
}
