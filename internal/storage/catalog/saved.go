package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// SavedTime is how long the lease of a saved draft lasts after it was last renewed.
	SavedTime = 3 * 24 * time.Hour
	// A job that has not renewed its lease for idleTime counts as idle, and an erasure
	// does not wait for it.
	idleTime = time.Hour
)

// Saved is a leased draft that outlives its process. A job keeps it as JSON, and each
// of its tasks restores it.
type Saved struct {
	Base       *shardfmt.Manifest `json:"base"`
	Version    store.Version      `json:"version"`
	Generation uint64             `json:"generation"`
	Lease      string             `json:"hold"`
}

// Save takes a lease in a job's name, which closing this Draft leaves in place.
// The schema is as for Lease.
func (d *Draft) Save(ctx context.Context, job string, upcoming *schema.Schema) (*Saved, error) {
	entry := shardfmt.Lease{Name: job, Work: jobWork, Idle: fromNow(idleTime), Schema: upcoming}
	if err := d.addLease(ctx, entry, SavedTime); err != nil {
		return nil, err
	}
	d.lease.end()
	return &Saved{d.Base(), d.base.version, d.generation, job}, nil
}

// Restore returns a saved draft. Closing it abandons the work.
func (x *Index) Restore(s *Saved) *Draft {
	d := &Draft{index: x, base: Head{s.Base, s.Version}, generation: s.Generation}
	if s.Base != nil {
		d.origin, d.source = s.Base.Generation, s.Base.Generation
		d.lease = &lease{index: x, name: s.Lease, stopRenewing: func() {}}
	}
	return d
}

// Renew extends the lease of a restored draft, and gives ErrLostRace or ErrGone if
// the draft can no longer be published.
func (d *Draft) Renew(ctx context.Context) error {
	head, err := d.index.Head(ctx)
	switch {
	case d.Base() == nil && errors.Is(err, ErrNoIndex):
		return nil
	case err != nil:
		return err
	case d.Base() == nil || head.Built != d.base.Built:
		return d.lostTo(head.Manifest)
	}
	// Every task calls Renew, so the manifest is written only once half of idleTime has gone.
	fresh := func(entry shardfmt.Lease) bool {
		return d.lease.is(entry) && pending(entry.Idle.Add(-idleTime/2), idleTime/2)
	}
	if err := d.checkKept(head); err != nil || slices.ContainsFunc(head.Upkeep.Leases, fresh) {
		return err
	}
	return d.lease.update(ctx, func(entry *shardfmt.Lease) {
		entry.Until = fromNow(SavedTime)
		entry.Idle = fromNow(idleTime)
	})
}

// Suspend says that nobody is working on a restored draft until the next Renew. An
// erasure meanwhile makes its lease lapse.
func (d *Draft) Suspend(ctx context.Context) error {
	return d.lease.update(ctx, func(entry *shardfmt.Lease) { entry.Idle = time.Time{} })
}
