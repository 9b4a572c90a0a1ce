package indexer

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// RollbackOptions say where to return to.
type RollbackOptions struct {
	// To is a generation. Zero is the one that the last build replaced.
	To uint64
	// DiscardChanges leaves out the changes made since then, deletes included.
	DiscardChanges bool
	// AllowExposure returns to that generation's rule, hidden fields and blocks too.
	// Otherwise today's stay, and those that it had besides come back.
	AllowExposure bool
	// Notice is told of what is not wrong but may be unintended.
	Notice func(string)
	// Progress is called often, by one goroutine at a time.
	Progress func(Progress)
}

// Rollback publishes an earlier generation again, once its blobs prove whole, with
// every change that has been applied since.
func Rollback(ctx context.Context, index *catalog.Index, o RollbackOptions) (*shardfmt.Manifest, error) {
	r, err := index.BeginRollback(ctx, o.To)
	if err != nil {
		return nil, err
	}
	defer r.Draft.Close()
	cache, closeCache := temporaryCache(index.Store())
	defer closeCache()
	w := newWork(index, r.Draft, r.Target.Schema, cache)
	w.meter.report = o.Progress
	w.onNotice = o.Notice
	m, err := w.restore(ctx, r, o)
	if err != nil {
		return nil, fmt.Errorf("cannot roll back to generation %d: %w", r.Target.Generation, err)
	}
	return m, w.publishBuild(ctx, m, func() { m.Logs = logsRolledBack(m, r.Target) })
}

// restore returns the target with the changes since.
func (w *work) restore(ctx context.Context, r *catalog.Rollback, o RollbackOptions) (m *shardfmt.Manifest, err error) {
	m = r.Target.Clone()
	m.Cause = fmt.Sprintf("rollback to %d", m.Generation)
	if r.Today.Retained.After(m.Retained) {
		m.Retained = r.Today.Retained
	}
	if o.DiscardChanges {
		m.Journal = r.Last
	}
	if !o.AllowExposure {
		if m.Schema, err = hidingAsToday(m.Schema, r.Today.Schema); err != nil {
			return nil, err
		}
		w.schema = m.Schema
	}
	backlog, err := w.index.Journal(ctx, m.Journal, r.Last)
	if err != nil {
		return nil, err
	}
	if err := w.verify(ctx, m); err != nil {
		return nil, err
	}
	if err := w.replay(ctx, m, backlog, nil, source.Kinds...); err != nil {
		return nil, err
	}
	m.Journal = r.Last
	if o.AllowExposure {
		return m, nil
	}
	// After damage, Today may be the target itself, and then the journal knows better.
	if r.Today.Generation != r.Target.Generation && r.Today.Blocks.Sum() != m.Blocks.Sum() {
		if m.Blocks, err = w.keepBlocks(ctx, r.Today.Blocks, m.Blocks); err != nil {
			return nil, refuseExposure("today's blocks cannot be kept: %w", err)
		}
	}
	if m.Schema.Visibility == r.Target.Schema.Visibility {
		return m, nil
	}
	return m, checkValuesKept(ctx, w.cache, r.Today, m, query.HidingFields(m.Schema))
}

// hidingAsToday returns an earlier schema with today's rule and hidden fields. It
// keeps a rule of its own that hides at least as much.
func hidingAsToday(earlier, today *schema.Schema) (*schema.Schema, error) {
	s := *earlier
	s.Fields = slices.Clone(s.Fields)
	for i, f := range s.Fields {
		if f.Type != schema.Text && hides(today, f) {
			s.Fields[i].Hidden = true
		}
	}
	if !query.HidesAsMuch(&s, today) {
		s.Visibility = today.Visibility
	}
	if !query.HidesAsMuch(&s, today) {
		return nil, refuseExposure("it lacks a field that today's visibility rule reads, or has it with another type, so the rule would be lost")
	}
	return &s, checkHidesAsMuch(&s, "that generation", today, "the index")
}

func (w *work) keepBlocks(ctx context.Context, today, earlier *shardfmt.GraphRef) (*shardfmt.GraphRef, error) {
	for _, ref := range today.Blobs() {
		if err := w.cache.Verify(ctx, w.index.Name(), ref); err != nil {
			return nil, err
		}
	}
	return w.uniteBlocks(ctx, today, earlier)
}

// logsRolledBack returns the Logs of a rollback. The journal has all that followers
// have applied since its target, but not what a snapshot brought.
func logsRolledBack(m, target *shardfmt.Manifest) map[string]shardfmt.Log {
	return updateLogs(m, func(name string, log *shardfmt.Log) {
		log.Stale, log.Agreed = target.Logs[name].Stale, target.Logs[name].Agreed
		if log.Snapshot >= target.Generation {
			log.Stale = []string{source.Documents.String(), source.Edges.String(), source.Blocks.String()}
		}
	})
}

func (w *work) verify(ctx context.Context, m *shardfmt.Manifest) error {
	w.meter.start("verifying", shardfmt.TotalSize(m.Blobs()), "bytes")
	for _, ref := range m.Blobs() {
		if err := w.cache.Verify(ctx, w.index.Name(), ref); err != nil {
			return err
		}
		w.meter.add(ref.Size)
	}
	return nil
}
