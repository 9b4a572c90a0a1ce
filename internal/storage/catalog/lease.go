package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// Leases
//
// A build or a compaction may take hours, while batches of changes publish a generation
// every second. To the collector such a draft looks like one that lost long ago. So it
// takes a lease: an entry in the manifest's Upkeep, with the generation and the journal
// position from which it began. A lease excludes nobody, and there may be several.
//
// For as long as the entry is in the manifest, the collector keeps that generation,
// every later batch, and every blob with a later number, which includes the draft's own.
// The draft can thus Advance to the newest generation, replay what it missed, and publish.
//
// The owner renews its lease, and removes it in the swap that publishes or when it
// closes. Any writer may remove a lease that has lapsed, as isLive decides. A crash
// therefore leaves an entry that delays collection until its deadline, and nothing else.
//
// Clocks decide only when a lease may be removed. Safety rests on two other things: the
// collector removes a lease by a swap before it deletes what the lease kept, and a draft
// publishes only over a manifest that still has its lease. A process that was paused, or
// whose clock is wrong, can lose its work, but cannot publish blobs that are gone.
//
// That is why a lease is not a file of its own. The collector could then read it as
// lapsed, the owner renew it and publish, and the collector go on to delete. In the
// manifest, one of the two swaps fails.
//
// A steady stream of batches could replace the base every time that long work has caught
// up. The work then takes the turn: a deadline in its lease until which batches wait.
// The turn only ensures progress, and nothing is lost if it runs out.

const (
	// A lease outlasts its process by no longer than a cursor would, so a killed
	// build delays no erasure.
	leaseTime      = CursorGrace
	renewPeriod    = leaseTime / 8
	releaseTimeout = 5 * time.Second

	// longestTurn is the most that work may ask batches of changes to wait.
	longestTurn = 5 * time.Minute
)

// The kinds of work, as in shardfmt.Lease.Work, that have rules of their own in isLive.
const (
	Compaction = "compaction"
	jobWork    = "job"
)

// lease is a draft's handle on its entry in the manifest. A draft without one has
// nil, which the methods accept.
type lease struct {
	index        *Index
	name         string
	stopRenewing context.CancelFunc
	ended        bool // there is nothing left to release
}

// Lease keeps what the draft needs from garbage collection, until it is published or
// closed. It may move the draft to a newer base, so call it before any use of Base.
// Work that will change the schema passes the new one as upcoming.
func (d *Draft) Lease(ctx context.Context, work string, upcoming *schema.Schema) error {
	return d.leaseAndRenew(ctx, shardfmt.Lease{Work: work, Schema: upcoming})
}

// LeaseWithTurn is Lease and TakeTurn in one step, so that no batch comes between them.
func (d *Draft) LeaseWithTurn(ctx context.Context, work string, longest time.Duration) error {
	return d.leaseAndRenew(ctx, shardfmt.Lease{Work: work, Turn: fromNow(min(longest, longestTurn))})
}

func (d *Draft) leaseAndRenew(ctx context.Context, entry shardfmt.Lease) error {
	entry.Name = rand.Text()
	if err := d.addLease(ctx, entry, leaseTime); err != nil || d.lease == nil {
		return err
	}
	ctx, d.lease.stopRenewing = context.WithCancel(ctx)
	go d.lease.renew(ctx)
	return nil
}

// addLease completes an entry from the current generation, adds it to the manifest,
// and starts the draft afresh from that generation.
func (d *Draft) addLease(ctx context.Context, given shardfmt.Lease, lasting time.Duration) error {
	if d.Base() == nil {
		return nil // nothing is collected from an index that was never published
	}
	// Set first, so that Close removes an entry whose swap only seemed to fail.
	d.lease = &lease{index: d.index, name: given.Name, stopRenewing: func() {}}
	head, err := d.index.updateUpkeep(ctx, func(head *Head) error {
		entry := given
		entry.Generation = head.Generation
		entry.Sequence = head.Journal.Sequence
		entry.Until = fromNow(lasting)
		if entry.Schema != nil && schema.ReadAlike(entry.Schema, head.Schema) {
			entry.Schema = nil
		}
		head.Upkeep.Leases = append(d.lease.others(head.Manifest), entry)
		return nil
	})
	if err == nil {
		d.base = *head
		d.generation = head.Generation + 1
		d.origin, d.source = head.Generation, head.Generation
	}
	return err
}

// TakeTurn asks batches of changes to wait until the draft is published, but
// for no longer than given.
func (d *Draft) TakeTurn(ctx context.Context, longest time.Duration) error {
	return d.lease.update(ctx, func(entry *shardfmt.Lease) { entry.Turn = fromNow(min(longest, longestTurn)) })
}

// KeepJournal extends the lease back to the batches after a mark.
func (d *Draft) KeepJournal(ctx context.Context, after shardfmt.JournalMark) error {
	return d.lease.update(ctx, func(entry *shardfmt.Lease) { entry.Sequence = min(entry.Sequence, after.Sequence) })
}

// Upcoming returns the schema of the newest build under way, if it reads rows in
// another way than the current generation m does. Otherwise it returns nil.
func Upcoming(m *shardfmt.Manifest) *schema.Schema {
	for _, entry := range slices.Backward(liveLeases(m)) {
		if entry.Schema != nil {
			return entry.Schema
		}
	}
	return nil
}

// IsLeased reports whether the current generation m has a live lease for a kind of work.
func IsLeased(m *shardfmt.Manifest, work string) bool {
	return slices.ContainsFunc(liveLeases(m), func(entry shardfmt.Lease) bool { return entry.Work == work })
}

func turnIsTaken(m *shardfmt.Manifest) bool {
	return slices.ContainsFunc(liveLeases(m), func(entry shardfmt.Lease) bool { return pending(entry.Turn, longestTurn) })
}

func liveLeases(m *shardfmt.Manifest) []shardfmt.Lease {
	return slices.DeleteFunc(slices.Clone(m.Upkeep.Leases), func(entry shardfmt.Lease) bool { return !isLive(entry, m) })
}

// isLive reports whether a lease has yet to lapse, given the current generation. A deadline
// that is further off than its kind allows came from a wrong clock, and counts as passed.
func isLive(entry shardfmt.Lease, m *shardfmt.Manifest) bool {
	// A lease delays an erasure if it keeps a generation from before that, which still has the erased people.
	delaysErasure := entry.Generation < m.Upkeep.Erased
	switch {
	case entry.Generation < m.Built:
		return false // another build or a rollback has won, so this work can never be published
	case entry.Work == Compaction && delaysErasure:
		return false // the other compaction has done its work
	case entry.Work == jobWork && delaysErasure && !pending(entry.Idle, idleTime):
		return false // erasure waits for a job that is running, but not for one that might be resumed
	case entry.Work == jobWork:
		return pending(entry.Until, SavedTime)
	default:
		return pending(entry.Until, leaseTime)
	}
}

func (l *lease) is(entry shardfmt.Lease) bool { return l != nil && entry.Name == l.name }

// others returns the leases that are to stay when this one ends.
func (l *lease) others(m *shardfmt.Manifest) []shardfmt.Lease {
	return slices.DeleteFunc(liveLeases(m), l.is)
}

func (l *lease) renew(ctx context.Context) {
	for pause.For(ctx, renewPeriod) == nil {
		// If every renewal fails, Publish finds out whether anything was lost.
		_ = l.update(ctx, func(entry *shardfmt.Lease) { entry.Until = fromNow(leaseTime) })
	}
}

// update changes the entry. One that has been removed is not put back, since what
// it kept may be gone.
func (l *lease) update(ctx context.Context, change func(*shardfmt.Lease)) error {
	if l == nil {
		return nil
	}
	_, err := l.index.updateUpkeep(ctx, func(head *Head) error {
		if i := slices.IndexFunc(head.Upkeep.Leases, l.is); i >= 0 {
			change(&head.Upkeep.Leases[i])
		}
		return nil
	})
	return err
}

// end stops looking after the entry, and leaves the manifest as it is.
func (l *lease) end() {
	if l != nil {
		l.stopRenewing()
		l.ended = true
	}
}

// release removes the entry. It has a deadline of its own, since the work may have
// been cancelled.
func (l *lease) release() error {
	if l == nil || l.ended {
		return nil
	}
	l.end()
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	_, err := l.index.updateUpkeep(ctx, func(head *Head) error {
		head.Upkeep.Leases = l.others(head.Manifest)
		return nil
	})
	return err
}

// updateUpkeep changes the upkeep of whichever generation is current. After a conflict
// it starts again at once: a wait would not thin out the batches that it races with.
//
// The head that it returns has the version from before its own swap, since Swap gives
// no new one. A later swap from that head conflicts once, and reads the file again.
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
