package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Long work, such as a build or a compaction, starts from one generation while batches go on
// publishing newer ones. It may not publish over them, since acknowledged changes would be
// lost. Nor may it stop them for its whole length. So it publishes optimistically:
//
//  1. It tries to swap the manifest, which succeeds only if its base is still current.
//  2. If that fails, it makes the current generation its base, replays the batches that
//     came between, and tries again.
//
// The manifest that is published thus includes every batch up to its Journal mark, and that
// is the mark of the generation that it replaces.
//
// Under a steady stream of batches the swap would never succeed. So once little is left to
// replay, the work takes the turn: a note in its lease that asks new batches to wait. The
// turn only ensures progress. It ends by itself, and nothing is lost if a batch ignores it.
const (
	// A backlog of up to shortBacklog bytes is replayed while new batches wait.
	shortBacklog = 4 << 20
	// After roundsWithoutTurn of catching up with a longer one, they wait for that too.
	roundsWithoutTurn = 2
	// TurnTime bounds their wait, in case the work that they wait for is killed. It doubles
	// with each further round, up to maxTurnDoublings times.
	TurnTime         = 10 * time.Second
	maxTurnDoublings = 3
)

// Publish publishes m, the result of leased work, by calling swap until that wins the race.
func (r *Replayer) Publish(ctx context.Context, m *shardfmt.Manifest, swap func() error) error {
	for round := 0; ; round++ {
		// Batches keep these up to date, and replaying them does not.
		if base := r.Draft.Base(); base != nil {
			m.Positions = base.Positions
			m.Logs = base.Logs
			m.Deletes = base.Deletes
		}
		if err := swap(); !errors.Is(err, catalog.ErrLostRace) {
			return err
		}
		if err := r.catchUp(ctx, m, round); err != nil {
			return err
		}
	}
}

// catchUp brings m up to the current generation. It fails if that is another build's.
func (r *Replayer) catchUp(ctx context.Context, m *shardfmt.Manifest, round int) error {
	backlog, err := r.advance(ctx, m)
	if err != nil {
		return err
	}
	var size int64
	for _, batch := range backlog {
		size += batch.Size
	}
	if size <= shortBacklog || round >= roundsWithoutTurn {
		doublings := min(max(0, round-roundsWithoutTurn), maxTurnDoublings)
		if err := r.Draft.TakeTurn(ctx, TurnTime<<doublings); err != nil {
			return err
		}
		// More batches may have come before the turn began.
		if backlog, err = r.advance(ctx, m); err != nil {
			return err
		}
	}
	if err := r.Replay(ctx, m, backlog, source.Kinds...); err != nil {
		return err
	}
	m.Journal = r.Draft.Base().Journal
	return nil
}

// advance makes the current generation the draft's base, and lists the batches that m lacks of it.
func (r *Replayer) advance(ctx context.Context, m *shardfmt.Manifest) ([]catalog.Entry, error) {
	if err := r.Draft.Advance(ctx); err != nil {
		return nil, err
	}
	return r.Index.Journal(ctx, m.Journal, r.Draft.Base().Journal)
}

// PublishBuild is Publish for a build or a rollback. Before each try, amend may change the
// positions and logs that m has just taken from the current generation.
func (r *Replayer) PublishBuild(ctx context.Context, m *shardfmt.Manifest, amend func()) error {
	undone, err := lastUndoneDelete(ctx, r.Workspace, m)
	if err != nil {
		return fmt.Errorf("looking for deleted people who are back: %w", err)
	}
	err = r.Publish(ctx, m, func() error {
		// A cursor from before a delete that this undoes could show that person's old document.
		m.Deletes.EndCursorsBefore(undone)
		if r.Draft.Base() != nil {
			m.Deletes.Dropped = time.Now().UTC()
		}
		amend()
		return r.Draft.Publish(ctx, m)
	})
	if err == nil {
		r.noticeWithheld()
	}
	return err
}
