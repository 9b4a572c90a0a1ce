package catalog

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const cursorKeyBytes = 32

// Publish makes m the current generation as a build or a rollback. It fills in
// Generation, Created, Built, Previous, CursorKey and Upkeep, of which only Erased
// and ErasedBatch are the caller's to raise. Each blob must come from PutBlob or from the generation
// that the draft began with. If the base was replaced meanwhile, it gives ErrLostRace.
func (d *Draft) Publish(ctx context.Context, m *shardfmt.Manifest) error {
	if m.Built = d.generation; d.source == d.origin {
		m.Previous = d.base.number()
	}
	return d.publish(ctx, m)
}

// Continue is Publish for changes and compactions, which a rollback does not undo.
func (d *Draft) Continue(ctx context.Context, m *shardfmt.Manifest) error {
	m.Built, m.Previous = d.base.Built, d.base.Previous
	return d.publish(ctx, m)
}

func (d *Draft) publish(ctx context.Context, m *shardfmt.Manifest) error {
	if base := d.Base(); base != nil {
		m.CursorKey = base.CursorKey
		if err := d.archiveBase(ctx); err != nil {
			return d.Explain(ctx, err)
		}
	} else if m.CursorKey == nil {
		m.CursorKey, m.Upkeep = make([]byte, cursorKeyBytes), shardfmt.Upkeep{Oldest: d.generation}
		_, _ = rand.Read(m.CursorKey) // it never fails
	}
	m.Generation, m.Created = d.generation, time.Now().UTC()
	return d.Amend(ctx, m)
}

// Amend replaces the base by a copy that has moved on in the journal or in its
// positions, but answers the same and so is the same generation.
func (d *Draft) Amend(ctx context.Context, m *shardfmt.Manifest) error {
	if d.closed.Load() {
		return errDraftClosed
	}
	x, own := d.index, m.Upkeep
	for head := &d.base; ; {
		if head.Manifest != nil {
			m.Upkeep = head.Upkeep
			m.Upkeep.Erased = max(own.Erased, head.Upkeep.Erased)
			m.Upkeep.ErasedBatch = max(own.ErasedBatch, head.Upkeep.ErasedBatch)
			m.Upkeep.Leases = d.lease.others(head)
		}
		swapErr := x.swap(ctx, m, head.version)
		if swapErr == nil {
			d.lease.end()
			return nil
		}
		var err error
		switch head, err = x.Head(ctx); {
		case err == nil && samePublication(head.Manifest, m):
			d.lease.end()
			return nil // the swap took effect, and only its reply was lost
		case !errors.Is(swapErr, store.ErrConflict):
			return swapErr
		case err != nil:
			return errors.Join(swapErr, err)
		case !samePublication(head.Manifest, d.Base()), d.lease == nil && turnIsTaken(head):
			return d.lostTo(head.Manifest)
		}
		// Only the upkeep has changed.
		if err := d.checkKept(head); err != nil {
			return err
		}
		if upcoming := Upcoming(head.Manifest); upcoming != nil && !reflect.DeepEqual(upcoming, Upcoming(d.Base())) {
			return d.lostTo(head.Manifest) // a batch has to be read by that schema too
		}
	}
}

func (d *Draft) archiveBase(ctx context.Context) error {
	if d.closed.Load() {
		return errDraftClosed
	}
	data, err := shardfmt.EncodeManifest(d.Base())
	if err != nil {
		return err
	}
	return d.index.store.Put(ctx, d.index.archiveKey(d.base.Generation), bytes.NewReader(data), int64(len(data)))
}

func (x *Index) swap(ctx context.Context, m *shardfmt.Manifest, expect store.Version) error {
	data, err := shardfmt.EncodeManifest(m)
	if err != nil {
		return err
	}
	return x.store.Swap(ctx, x.headKey(), data, expect)
}

// samePublication reports whether two manifests differ only in their upkeep.
// The blobs settle it where clocks are coarse.
func samePublication(a, b *shardfmt.Manifest) bool {
	return b != nil && a.Generation == b.Generation && a.Created.Equal(b.Created) &&
		a.Journal == b.Journal && maps.Equal(a.Positions, b.Positions) && slices.Equal(a.Blobs(), b.Blobs())
}
