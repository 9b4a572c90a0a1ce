// Package rollback undoes a build without undoing the changes that came after it.
package rollback

import (
	"context"
	"fmt"

	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Options say where to return to.
type Options struct {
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
	Progress func(progress.Report)
}

// Run publishes an earlier generation again, once its blobs prove whole, with
// every change that has been applied since.
func Run(ctx context.Context, index *catalog.Index, o Options) (*shardfmt.Manifest, error) {
	r, err := index.BeginRollback(ctx, o.To)
	if err != nil {
		return nil, err
	}
	defer r.Draft.Close()
	cache, closeCache := workspace.TemporaryCache(index.Store())
	defer closeCache()
	w := journal.NewReplayer(workspace.New(index, r.Draft, r.Target.Schema, cache))
	w.Meter.Listener = o.Progress
	w.OnNotice = o.Notice
	m, err := restore(ctx, w, r, o)
	if err != nil {
		return nil, fmt.Errorf("cannot roll back to generation %d: %w", r.Target.Generation, err)
	}
	return m, w.PublishBuild(ctx, m, func() { restoreLogs(m, r.Target) })
}

// restore returns the target with the changes since.
func restore(ctx context.Context, w *journal.Replayer, r *catalog.Rollback, o Options) (m *shardfmt.Manifest, err error) {
	m = r.Target.Clone()
	m.Cause = fmt.Sprintf("rollback to %d", m.Generation)
	if r.Today.Retained.After(m.Retained) {
		m.Retained = r.Today.Retained
	}
	if o.DiscardChanges {
		m.Journal = r.Last
	}
	if !o.AllowExposure {
		if m.Schema, err = guard.HidingAsToday(m.Schema, r.Today.Schema); err != nil {
			return nil, err
		}
		w.Schema = m.Schema
	}
	backlog, err := w.Index.Journal(ctx, m.Journal, r.Last)
	if err != nil {
		return nil, err
	}
	if err := verify(ctx, w.Workspace, m.Blobs()); err != nil {
		return nil, err
	}
	if err := w.Replay(ctx, m, backlog, source.Kinds...); err != nil {
		return nil, err
	}
	m.Journal = r.Last
	if o.AllowExposure {
		return m, nil
	}
	// If the newer manifests are damaged, Today is the target itself. Its blocks are then
	// older than those that the journal has just given m.
	if r.Today.Generation != r.Target.Generation && r.Today.Blocks.Sum() != m.Blocks.Sum() {
		if m.Blocks, err = keepBlocks(ctx, w.Workspace, r.Today.Blocks, m.Blocks); err != nil {
			return nil, guard.RefuseExposure("today's blocks cannot be kept: %w", err)
		}
	}
	if m.Schema.Visibility == r.Target.Schema.Visibility {
		return m, nil
	}
	return m, guard.CheckValuesKept(ctx, w.Cache, r.Today, m, query.HidingFields(m.Schema))
}

func keepBlocks(ctx context.Context, w *workspace.Workspace, today, earlier *shardfmt.GraphRef) (*shardfmt.GraphRef, error) {
	if err := verify(ctx, w, today.Blobs()); err != nil {
		return nil, err
	}
	return graph.UniteBlocks(ctx, w, today, earlier)
}

func verify(ctx context.Context, w *workspace.Workspace, refs []shardfmt.BlobRef) error {
	w.Meter.Start("verifying", shardfmt.TotalSize(refs), "bytes")
	for _, ref := range refs {
		if err := w.Cache.Verify(ctx, w.IndexName, ref); err != nil {
			return err
		}
		w.Meter.Add(ref.Size)
	}
	return nil
}

// restoreLogs tells each follower what it has to make up for. The journal has all that it has
// applied since the target. It does not have what a later snapshot of its database brought.
func restoreLogs(m, target *shardfmt.Manifest) {
	journal.UpdateLogs(m, func(name string, log *shardfmt.Log) {
		log.Stale = target.Logs[name].Stale
		log.Agreed = target.Logs[name].Agreed
		if log.Snapshot >= target.Generation {
			log.Stale = []string{source.Documents.String(), source.Edges.String(), source.Blocks.String()}
		}
	})
}
