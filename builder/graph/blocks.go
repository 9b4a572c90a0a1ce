package graph

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/shardfmt"
)

// EachBlocks calls use with all the blocks of a graph, which may be nil, a part at a time.
// It gives each as the change that would make it.
func EachBlocks(ctx context.Context, b workspace.Blobs, ref *shardfmt.GraphRef, use func([]shardfmt.Change) error) error {
	for first := 0; ref != nil && first < ref.Nodes; first += nodesPerRead {
		var blocks []shardfmt.Change
		err := b.Cache.EachEdge(ctx, b.IndexName, ref, true, first, first+nodesPerRead, func(from, to []byte, _ uint16) error {
			blocks = append(blocks, shardfmt.Change{Op: shardfmt.Block, ID: string(from), To: string(to)})
			return nil
		})
		if err != nil {
			return fmt.Errorf("reading the blocks of %s: %w", b.IndexName, err)
		}
		if err := use(blocks); err != nil {
			return err
		}
	}
	return nil
}

// UniteBlocks returns a graph with the blocks of two, either of which may be nil.
func UniteBlocks(ctx context.Context, w *workspace.Workspace, a, b *shardfmt.GraphRef) (*shardfmt.GraphRef, error) {
	if a == nil || b == nil || a.Sum() == b.Sum() {
		return cmp.Or(a, b), nil
	}
	err := EachBlocks(ctx, w.Blobs, b, func(blocks []shardfmt.Change) (err error) {
		a, err = Change(ctx, w, Blocks, a, blocks)
		return err
	})
	return a, err
}
