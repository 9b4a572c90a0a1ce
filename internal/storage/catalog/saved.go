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
	// SavedTime is how long a saved draft is held after it was last renewed.
	SavedTime = 3 * 24 * time.Hour
	// After idleTime without that, it no longer holds up an erasure.
	idleTime = time.Hour
)

// Saved is a held draft that outlives its process, for a job to keep as JSON.
type Saved struct {
	Base       *shardfmt.Manifest `json:"base"`
	Version    store.Version      `json:"version"`
	Generation uint64             `json:"generation"`
	Lease      string             `json:"hold"`
}

// Save holds a draft for a job, and ends its use here. The schema is as for Lease.
func (d *Draft) Save(ctx context.Context, job string, upcoming *schema.Schema) (*Saved, error) {
	entry := shardfmt.Lease{Name: job, Work: jobWork, Idle: time.Now().UTC().Add(idleTime), Schema: upcoming}
	if err := d.place(ctx, entry, SavedTime); err != nil {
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
		d.lease = &lease{index: x, entry: shardfmt.Lease{Name: s.Lease}, stop: func() {}}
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
	fresh := func(h shardfmt.Lease) bool {
		return h.Name == d.lease.entry.Name && pending(h.Idle.Add(-idleTime/2), idleTime/2)
	}
	if err := d.checkKept(head); err != nil || slices.ContainsFunc(head.Upkeep.Leases, fresh) {
		return err
	}
	return d.lease.update(ctx, func(h *shardfmt.Lease) {
		h.Until = time.Now().UTC().Add(SavedTime)
		h.Idle = time.Now().UTC().Add(idleTime)
	})
}

// Suspend says that nobody is working on a restored draft until the next Renew. An
// erasure meanwhile ends it.
func (d *Draft) Suspend(ctx context.Context) error {
	return d.lease.update(ctx, func(h *shardfmt.Lease) { h.Idle = time.Time{} })
}
