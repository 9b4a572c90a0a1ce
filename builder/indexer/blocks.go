package indexer

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

// eachBlockRun calls use with the blocks of a graph, which may be nil, as changes:
// those of a run of nodes at a time.
func eachBlockRun(ctx context.Context, cache *blobs.Cache, index string, ref *shardfmt.GraphRef, use func([]shardfmt.Change) error) error {
	for first := 0; ref != nil && first < ref.Nodes; first += nodesPerRead {
		var blocks []shardfmt.Change
		err := cache.EachEdge(ctx, index, ref, true, first, first+nodesPerRead, func(from, to []byte) error {
			blocks = append(blocks, shardfmt.Change{Op: shardfmt.Block, ID: string(from), To: string(to)})
			return nil
		})
		if err == nil {
			err = use(blocks)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// uniteBlocks returns a graph with the blocks of two, either of which may be nil.
func (w *work) uniteBlocks(ctx context.Context, a, b *shardfmt.GraphRef) (*shardfmt.GraphRef, error) {
	if a == nil || b == nil || a.Sum() == b.Sum() {
		return cmp.Or(a, b), nil
	}
	err := eachBlockRun(ctx, w.cache, w.index.Name(), b, func(blocks []shardfmt.Change) (err error) {
		a, err = w.changeGraph(ctx, blocking, a, blocks)
		return err
	})
	return a, err
}

// putBlocks reads those of a job before it starts: they are few beside the edges,
// and no task needs them. Whether an id keeps the space around it depends on the
// documents, so it is kept for now, and padded says that trimBlocks is needed.
func (b *build) putBlocks(ctx context.Context, m *shardfmt.Manifest) (padded bool, err error) {
	b.rejects = source.NewRejects("", 0)
	defer b.input.Close()
	err = b.replaceBlocks(ctx, m, func(_ context.Context, id string) (bool, error) {
		isPadded := id != strings.TrimSpace(id)
		padded = padded || isPadded
		return isPadded, nil
	})
	return padded, err
}

// trimBlocks drops the space around each id in the blocks of m, unless a document's
// id has it too. A direct build does that as it reads them.
func (w *work) trimBlocks(ctx context.Context, m *shardfmt.Manifest) error {
	settle := func(id string) (string, error) {
		bare := strings.TrimSpace(id)
		if bare == id {
			return id, nil
		}
		if found, err := w.hasDocument(ctx, m, id); err != nil || found {
			return id, err
		}
		return bare, nil
	}
	err := eachBlockRun(ctx, w.cache, w.index.Name(), m.Blocks, func(blocks []shardfmt.Change) (err error) {
		var changes []shardfmt.Change
		for _, block := range blocks {
			from, fromErr := settle(block.ID)
			to, toErr := settle(block.To)
			if err := errors.Join(fromErr, toErr); err != nil {
				return err
			}
			if from != block.ID || to != block.To {
				block.Op = shardfmt.Unblock
				changes = append(changes, block, shardfmt.Change{Op: shardfmt.Block, ID: from, To: to})
			}
		}
		m.Blocks, err = w.changeGraph(ctx, blocking, m.Blocks, changes)
		return err
	})
	if err == nil {
		m.Blocks, err = w.fold(ctx, blocking, m.Blocks)
	}
	return err
}

// checkBlockedIDs refuses blocks whose ids a spreadsheet or pandas has turned into
// decimals, since they would hide nobody.
func (w *work) checkBlockedIDs(ctx context.Context, m *shardfmt.Manifest) error {
	check := func(id string) error {
		whole, isDecimal := strings.CutSuffix(id, ".0")
		if !isDecimal {
			return nil
		}
		asWritten, err := w.hasDocument(ctx, m, id)
		asWhole, wholeErr := w.hasDocument(ctx, m, whole)
		if err := errors.Join(err, wholeErr); err != nil || asWritten || !asWhole {
			return err
		}
		return job.Permanent(refuseExposure("ids are compared as text, so the block on %q would not hide the document %q", id, whole))
	}
	return w.eachBlockedID(ctx, m, check)
}

// checkKeptBlocks refuses a build that takes its ids from another column, and keeps
// blocks that name people by the old ones.
func (w *work) checkKeptBlocks(ctx context.Context, m *shardfmt.Manifest) error {
	base := w.draft.Base()
	if base == nil || base.Schema.ID == m.Schema.ID {
		return nil
	}
	check := func(id string) error {
		had, err := w.hasDocument(ctx, base, id)
		has, nowErr := w.hasDocument(ctx, m, id)
		if err := errors.Join(err, nowErr); err != nil || !had || has {
			return err
		}
		return job.Permanent(refuseExposure("the ids now come from %q and the blocks have the old ones, such as %q, so the build needs the blocks too", m.Schema.ID, id))
	}
	return w.eachBlockedID(ctx, m, check)
}

func (w *work) eachBlockedID(ctx context.Context, m *shardfmt.Manifest, use func(id string) error) error {
	return eachBlockRun(ctx, w.cache, w.index.Name(), m.Blocks, func(blocks []shardfmt.Change) error {
		for _, block := range blocks {
			if err := cmp.Or(use(block.ID), use(block.To)); err != nil {
				return err
			}
		}
		return nil
	})
}
