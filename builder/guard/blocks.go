package guard

import (
	"context"
	"strings"

	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/shardfmt"
)

// CheckNewBlocks refuses blocks whose ids a spreadsheet or pandas has turned into
// decimals, since they would hide nobody. If exposure is allowed, it warns of the first instead.
func CheckNewBlocks(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest, allowed Allowances) error {
	const fault = "ids are compared as text, so the block on %q would not hide the document %q"
	warned := false
	return eachBlockedID(ctx, w.Blobs, m, func(id string) error {
		whole, isDecimal := strings.CutSuffix(id, ".0")
		if !isDecimal || warned {
			return nil
		}
		if found, err := w.HasDocument(ctx, m, id); found || err != nil {
			return err
		}
		if found, err := w.HasDocument(ctx, m, whole); !found || err != nil {
			return err
		}
		if !allowed.AllowExposure {
			return RefuseExposure(fault, id, whole)
		}
		w.Noticef("warning: "+fault, id, whole)
		warned = true
		return nil
	})
}

// CheckKeptBlocks refuses a build that takes its ids from another column than its base,
// and keeps blocks that name people by the old ones. The base may be nil.
func CheckKeptBlocks(ctx context.Context, b workspace.Blobs, base, m *shardfmt.Manifest) error {
	if base == nil || base.Schema.ID == m.Schema.ID {
		return nil
	}
	return eachBlockedID(ctx, b, m, func(id string) error {
		if had, err := b.HasDocument(ctx, base, id); !had || err != nil {
			return err
		}
		if has, err := b.HasDocument(ctx, m, id); has || err != nil {
			return err
		}
		return RefuseExposure("the ids now come from %q and the blocks have the old ones, such as %q, so the build needs the blocks too", m.Schema.ID, id)
	})
}

func eachBlockedID(ctx context.Context, b workspace.Blobs, m *shardfmt.Manifest, check func(id string) error) error {
	return graph.EachBlocks(ctx, b, m.Blocks, func(blocks []shardfmt.Change) error {
		for _, block := range blocks {
			for _, id := range []string{block.ID, block.To} {
				if err := check(id); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
