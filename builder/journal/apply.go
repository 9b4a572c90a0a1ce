// Package journal applies changes to a generation: those of a new batch, and those that
// long work has missed and replays from the index's journal before it publishes.
package journal

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// MaxBatchBytes bounds the sizes of the changes of a batch, which is held in memory.
const MaxBatchBytes = 256 << 20

// KindOf returns the kind of row that a change is about.
func KindOf(c shardfmt.Change) source.Kind {
	switch c.Subject().Pair {
	case shardfmt.Link:
		return source.Edges
	case shardfmt.Block:
		return source.Blocks
	}
	return source.Documents
}

// OfKind returns the changes that are about one kind of row.
func OfKind(kind source.Kind, changes []shardfmt.Change) []shardfmt.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c shardfmt.Change) bool { return KindOf(c) != kind })
}

// withOp returns the changes that have one op.
func withOp(op shardfmt.Op, changes []shardfmt.Change) (matching []shardfmt.Change) {
	for _, c := range changes {
		if c.Op == op {
			matching = append(matching, c)
		}
	}
	return matching
}

// Applied is what came of some changes.
type Applied struct {
	// Changed says whether any answer can differ afterwards.
	Changed bool
	// Oversize has the ids that are left without a document, because patches made it too large.
	Oversize []string
}

// Apply writes the blobs for some changes, and names them in m. It touches only the given kinds of row.
func Apply(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest, changes []shardfmt.Change, kinds ...source.Kind) (applied Applied, err error) {
	var edges, blocks []shardfmt.Change
	for _, c := range changes {
		switch c.Op {
		case shardfmt.Delete:
			edges = append(edges, c)
			m.Unerased = true
		case shardfmt.Withhold, shardfmt.Remove:
			m.Unerased = true
		case shardfmt.Link, shardfmt.Unlink, shardfmt.UnlinkAll:
			edges = append(edges, c)
		case shardfmt.Block, shardfmt.Unblock, shardfmt.UnblockAll:
			blocks = append(blocks, c)
		}
	}
	before := m.Clone()
	g, ctx := errgroup.WithContext(ctx)
	for _, kind := range kinds {
		g.Go(func() (err error) {
			switch kind {
			case source.Documents:
				updated := before.Clone()
				applied, err = updateDocuments(ctx, w, updated, changes)
				m.Shards = updated.Shards
			case source.Edges:
				m.Graph, err = graph.Change(ctx, w, graph.Friendships(before.Schema), before.Graph, edges)
			case source.Blocks:
				m.Blocks, err = graph.Change(ctx, w, graph.Blocks, before.Blocks, blocks)
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return Applied{}, err
	}
	applied.Changed = applied.Changed || m.Graph != before.Graph || m.Blocks != before.Blocks
	return applied, m.Schema.CheckPartitions(m.Partitions())
}
