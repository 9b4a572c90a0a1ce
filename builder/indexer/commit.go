package indexer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// MaxBatchBytes bounds the sizes of the changes of a batch, which is held in memory.
const MaxBatchBytes = 256 << 20

// ErrPositionMoved means that someone else is applying the same change log.
var ErrPositionMoved = errors.New("another writer has moved the position in the change log")

// Batch is changes that are applied in order, all or none.
type Batch struct {
	// Schema is the one that the records follow. If the index has another by now,
	// they are read again from their lines.
	Schema  *schema.Schema
	Changes []shardfmt.Change
	// If Source names a change log, its position must still be From, and becomes To
	// along with the changes. An empty position is none.
	Source, From, To string
	// Repairs, unless 0, is the generation of a build that the follower has made up for.
	// If that is still the last, its position is no longer stale.
	Repairs uint64
	// read, unless nil, has the records that the puts were made from, by id. A put
	// is left out if the index has another by now.
	read map[string]shardfmt.Record
	// setAside, unless nil, is when the oldest of the dead letters among the changes was written.
	setAside *time.Time
}

// Applied says that a batch is durable, and in which Generation.
type Applied = search.Applied

type queued struct {
	Batch
	size    int
	counted int // the changes that apply
	applied *Applied
}

// Commit applies a batch. After an error it may yet have been applied, whole, and
// committing it again is harmless.
func (w *Writer) Commit(ctx context.Context, b Batch) (*Applied, error) {
	q := &queued{Batch: b, counted: len(b.Changes)}
	for i := range b.Changes {
		q.size += b.Changes[i].Size()
	}
	if q.size > MaxBatchBytes {
		return nil, fmt.Errorf("the batch is over the limit of %d MiB; split it, or follow it as a change log", MaxBatchBytes>>20)
	}
	w.mu.Lock()
	w.queue = append(w.queue, q)
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.queue = slices.DeleteFunc(w.queue, func(other *queued) bool { return other == q })
	}()
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if q.applied == nil {
		// If this fails, each of the others tries for itself.
		if err := w.commitGroup(ctx, w.groupWith(q)); err != nil {
			return nil, err
		}
	}
	return q.applied, nil
}

// groupWith returns a batch, and the waiting ones that cannot make it fail.
func (w *Writer) groupWith(first *queued) []*queued {
	w.mu.Lock()
	defer w.mu.Unlock()
	group, size := []*queued{first}, first.size
	for _, q := range w.queue {
		if q != first && q.applied == nil && q.Source == "" && q.setAside == nil && size+q.size <= MaxBatchBytes && schema.SameValues(q.Schema, first.Schema) {
			group, size = append(group, q), size+q.size
		}
	}
	return group
}

// After so many lost races a batch has the others wait. A large one would otherwise
// lose to a stream of small ones for ever.
const racesBeforeTurn = 2

func (w *Writer) commitGroup(ctx context.Context, group []*queued) error {
	const firstBackoff, longestBackoff = 5 * time.Millisecond, 200 * time.Millisecond
	var turn time.Duration
	for lost := 0; ; lost++ {
		began := time.Now()
		m, changed, err := w.try(ctx, group, turn)
		if errors.Is(err, catalog.ErrLostRace) {
			if lost+1 >= racesBeforeTurn {
				turn = max(turnTime, 4*time.Since(began))
			}
			if err = pause.For(ctx, rand.N(min(firstBackoff<<min(lost, 8), longestBackoff))); err == nil {
				continue
			}
		}
		if err != nil {
			return err
		}
		for _, q := range group {
			q.applied = &Applied{Index: w.index.Name(), Generation: strconv.FormatUint(m.Generation, 10), Changes: q.counted, Unchanged: !changed}
		}
		select {
		case w.committed <- struct{}{}:
		default:
		}
		return nil
	}
}

// try publishes a group over the current generation. Unless turn is 0, other batches
// wait for it for up to that long.
func (w *Writer) try(ctx context.Context, group []*queued, turn time.Duration) (m *shardfmt.Manifest, changed bool, err error) {
	work, err := begin(ctx, w.index, w.cache)
	if err != nil {
		return nil, false, err
	}
	defer work.draft.Close()
	if turn > 0 {
		if err := work.draft.LeaseWithTurn(ctx, "batch", turn); err != nil {
			return nil, false, err
		}
		work.schema = work.draft.Base().Schema
	}
	m = work.draft.Base().Clone()
	if first := group[0]; first.Source != "" {
		switch m.Positions[first.Source] {
		case first.From:
			m.Positions = moved(m.Positions, map[string]string{first.Source: first.To})
		case first.To: // an earlier try took effect
			if group = group[1:]; len(group) == 0 {
				return m, false, nil
			}
		default:
			return nil, false, fmt.Errorf("%w %s", ErrPositionMoved, first.Source)
		}
	}
	m.Logs = markRepaired(m, &group[0].Batch)
	if changed, err = work.writeGroup(ctx, m, group); err != nil {
		return nil, false, work.draft.Explain(ctx, err)
	}
	if !changed {
		return m, false, work.draft.Amend(ctx, m)
	}
	m.Cause = "changes"
	return m, true, work.draft.Continue(ctx, m)
}

// writeGroup stores the batch and the blobs of a group, and puts them in m.
func (w *work) writeGroup(ctx context.Context, m *shardfmt.Manifest, group []*queued) (changed bool, err error) {
	batch := shardfmt.Batch{Schema: m.Schema}
	if batch.Changes, err = w.changesOf(ctx, m, group); err != nil || len(batch.Changes) == 0 {
		return false, err
	}
	if batch.Upcoming, err = readUpcoming(catalog.Upcoming(m), m.Schema, batch.Changes); err != nil {
		return false, err
	}
	// Even what changes nothing here goes in the journal, since it may change what
	// a running build has read.
	var journal errgroup.Group
	var mark shardfmt.JournalMark
	journal.Go(func() (err error) {
		mark, err = w.draft.PutBatch(ctx, batch)
		return err
	})
	changed, err = w.apply(ctx, m, batch.Changes, source.Kinds...)
	if err := cmp.Or(err, journal.Wait()); err != nil {
		return false, err
	}
	m.Journal = mark
	// Even a delete of nobody is noted, since a cursor may have someone whom a build left out.
	generation := m.Generation
	if changed {
		generation = w.draft.Generation()
	}
	noteDeletes(&m.Deletes, generation, batch.Changes)
	return changed, nil
}

// changesOf returns those of a group in order, as the schema of m reads them.
func (w *work) changesOf(ctx context.Context, m *shardfmt.Manifest, group []*queued) (all []shardfmt.Change, err error) {
	// What was made from earlier reads goes first, so that the others win over it.
	group = slices.Clone(group)
	slices.SortStableFunc(group, func(a, b *queued) int { return min(len(b.read), 1) - min(len(a.read), 1) })
	for _, q := range group {
		changes := q.Changes
		if q.read != nil {
			if changes, err = w.notOvertaken(ctx, m, &q.Batch); err != nil {
				return nil, err
			}
		}
		if q.setAside != nil {
			if err := w.checkDeadLetters(ctx, m, changes, *q.setAside); err != nil {
				return nil, err
			}
		}
		q.counted = len(changes)
		if changes, err = readAs(m.Schema, &q.Batch, changes); err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	return all, nil
}
