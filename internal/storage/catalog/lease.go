package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// A lease outlasts its process by no longer than a cursor would, so a killed
	// build delays no erasure.
	leaseTime   = CursorGrace
	renewPeriod = leaseTime / 8
	releaseTime = 5 * time.Second

	// longestTurn is the most that work may ask batches of changes to wait.
	longestTurn = 5 * time.Minute
)

// Two kinds of work, as a lease names them, that give way to an erasure.
const (
	Compaction = "compaction"
	jobWork    = "job"
)

// lease is a draft's entry in the manifest. Its methods accept nil.
type lease struct {
	index *Index
	entry shardfmt.Lease
	stop  context.CancelFunc
	ended bool
}

// Lease keeps from garbage collection, until the draft is published or closed,
// what it needs in order to Advance. It may advance the draft itself, and so
// comes before any use of Base. Work that will change the schema gives the new one.
func (d *Draft) Lease(ctx context.Context, work string, upcoming *schema.Schema) error {
	return d.leaseAs(ctx, shardfmt.Lease{Work: work, Schema: upcoming})
}

// LeaseWithTurn is Lease and TakeTurn in one step, so that no batch comes between them.
func (d *Draft) LeaseWithTurn(ctx context.Context, work string, longest time.Duration) error {
	return d.leaseAs(ctx, shardfmt.Lease{Work: work, Turn: turnUntil(longest)})
}

func turnUntil(longest time.Duration) time.Time {
	return time.Now().UTC().Add(min(longest, longestTurn))
}

func (d *Draft) leaseAs(ctx context.Context, entry shardfmt.Lease) error {
	entry.Name = rand.Text()
	if err := d.place(ctx, entry, leaseTime); err != nil || d.lease == nil {
		return err
	}
	ctx, d.lease.stop = context.WithCancel(ctx)
	go d.lease.renew(ctx)
	return nil
}

func (d *Draft) place(ctx context.Context, entry shardfmt.Lease, lasting time.Duration) error {
	if d.Base() == nil {
		return nil // nothing is collected from an index that was never published
	}
	h := &lease{index: d.index, entry: entry, stop: func() {}}
	d.lease = h
	head, err := d.index.updateUpkeep(ctx, func(head *Head) error {
		h.entry.Generation, h.entry.Sequence, h.entry.Until = head.Generation, head.Journal.Sequence, time.Now().UTC().Add(lasting)
		h.entry.Schema = entry.Schema
		if entry.Schema != nil && schema.ReadAlike(entry.Schema, head.Schema) {
			h.entry.Schema = nil
		}
		head.Upkeep.Leases = append(h.others(head), h.entry)
		return nil
	})
	if err == nil {
		d.base, d.generation, d.origin, d.source = *head, head.Generation+1, head.Generation, head.Generation
	}
	return err
}

// TakeTurn asks batches of changes to wait until the draft is published, but
// for no longer than given.
func (d *Draft) TakeTurn(ctx context.Context, longest time.Duration) error {
	return d.lease.update(ctx, func(h *shardfmt.Lease) { h.Turn = turnUntil(longest) })
}

// KeepJournal extends the lease back to the batches after a mark.
func (d *Draft) KeepJournal(ctx context.Context, after shardfmt.JournalMark) error {
	return d.lease.update(ctx, func(h *shardfmt.Lease) { h.Sequence = min(h.Sequence, after.Sequence) })
}

// Upcoming returns the schema of the newest build under way that reads rows in
// another way than a current generation does, or nil.
func Upcoming(m *shardfmt.Manifest) *schema.Schema {
	for _, h := range slices.Backward(liveLeases(&Head{Manifest: m})) {
		if h.Schema != nil {
			return h.Schema
		}
	}
	return nil
}

// IsLeased reports whether some work seems to be under way on a current generation.
func IsLeased(m *shardfmt.Manifest, work string) bool {
	return slices.ContainsFunc(liveLeases(&Head{Manifest: m}), func(h shardfmt.Lease) bool { return h.Work == work })
}

func turnIsTaken(head *Head) bool {
	return slices.ContainsFunc(liveLeases(head), func(h shardfmt.Lease) bool { return pending(h.Turn, longestTurn) })
}

func (h *lease) renew(ctx context.Context) {
	for tick := time.Tick(renewPeriod); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			// If every try fails, Publish finds out whether anything was lost.
			_ = h.update(ctx, func(h *shardfmt.Lease) { h.Until = time.Now().UTC().Add(leaseTime) })
		}
	}
}

// update changes the entry, unless it is gone.
func (h *lease) update(ctx context.Context, change func(*shardfmt.Lease)) error {
	if h == nil {
		return nil
	}
	_, err := h.index.updateUpkeep(ctx, func(head *Head) error {
		for i := range head.Upkeep.Leases {
			if entry := &head.Upkeep.Leases[i]; entry.Name == h.entry.Name {
				change(entry)
			}
		}
		return nil
	})
	return err
}

// others returns the holds that are to stay when this one ends.
func (h *lease) others(head *Head) []shardfmt.Lease {
	return slices.DeleteFunc(liveLeases(head), func(other shardfmt.Lease) bool { return h != nil && other.Name == h.entry.Name })
}

// liveLeases leaves out those whose work can never be published.
func liveLeases(head *Head) []shardfmt.Lease {
	return slices.DeleteFunc(slices.Clone(head.Upkeep.Leases), func(h shardfmt.Lease) bool { return !isLive(h, head) })
}

func isLive(h shardfmt.Lease, head *Head) bool {
	keepsErasedData := h.Generation < head.Upkeep.Erased
	switch {
	case h.Generation < head.Built:
		return false
	case h.Work == Compaction && keepsErasedData:
		return false
	case h.Work == jobWork && keepsErasedData && !pending(h.Idle, idleTime):
		return false
	case h.Work == jobWork:
		return pending(h.Until, SavedTime)
	default:
		return pending(h.Until, leaseTime)
	}
}

func (h *lease) standsIn(head *Head) bool {
	return h == nil || slices.ContainsFunc(head.Upkeep.Leases, func(other shardfmt.Lease) bool { return other.Name == h.entry.Name })
}

func (h *lease) end() {
	if h != nil {
		h.stop()
		h.ended = true
	}
}

// release has a deadline of its own, since the work may have been cancelled.
func (h *lease) release() error {
	if h == nil || h.ended {
		return nil
	}
	h.end()
	ctx, cancel := context.WithTimeout(context.Background(), releaseTime)
	defer cancel()
	_, err := h.index.updateUpkeep(ctx, func(head *Head) error {
		head.Upkeep.Leases = h.others(head)
		return nil
	})
	return err
}

// updateUpkeep changes the upkeep of whichever generation is current. The head
// that it returns has the version from before, which a swap will find stale.
func (x *Index) updateUpkeep(ctx context.Context, change func(*Head) error) (*Head, error) {
	for {
		head, err := x.Head(ctx)
		if err != nil {
			return nil, err
		}
		if err := change(head); err != nil {
			return head, err
		}
		if err := x.swap(ctx, head.Manifest, head.version); !errors.Is(err, store.ErrConflict) {
			return head, err
		}
	}
}
