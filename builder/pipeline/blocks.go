package pipeline

import (
	"context"
	"errors"
	"strings"

	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/shardfmt"
)

// Blocks are few beside the edges, and no task needs them. So every build reads them in
// the process that starts it, through the stages of a graph. A job can thus take them from anywhere.
//
// The space around an id is dropped unless a document's id has it too, and a job has not read its
// documents by then. So the space is kept at first, and trimBlocks settles it at the end.

// readBlocks gives a plan's new generation the blocks of the input, if that has any.
func (p *Proposal) readBlocks(ctx context.Context, into *plan) error {
	if len(p.input.Blocks) == 0 {
		return nil
	}
	local := shuffle.NewLocal()
	defer local.Close()
	blocks := &plan{
		Next: &shardfmt.Manifest{}, Stages: graphStages, Limits: directLimits, Input: inputFiles{Edges: p.input.Blocks},
		Results: map[string][]result{}, direct: true, ofBlocks: true,
	}
	if err := p.runStages(ctx, blocks, local, blocks.Stages); err != nil {
		return err
	}
	into.PaddedBlocks = blocks.PaddedBlocks
	into.Next.Blocks = nilIfEmpty(blocks.Next.Graph)
	return nil
}

// nilIfEmpty spares the searchers of an index without blocks from looking for any.
func nilIfEmpty(blocks *shardfmt.GraphRef) *shardfmt.GraphRef {
	if blocks == nil || blocks.Edges == 0 {
		return nil
	}
	return blocks
}

// keepPadding takes the place of the documentFinder for blocks. It has the reader keep the
// space around an id, by claiming that such an id is a document's.
func (p *plan) keepPadding(id string) (bool, error) {
	isPadded := id != strings.TrimSpace(id)
	p.PaddedBlocks = p.PaddedBlocks || isPadded
	return isPadded, nil
}

// trimBlocks drops the space around each id in the blocks of m, unless a document's id has it too.
func (p *plan) trimBlocks(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest) error {
	// If rows have expired, a padded id may be that of one of them, who can come back. Then the block stands in both forms.
	keepsBoth := p.total(indexing).Skipped > 0
	settle := func(id string) (string, error) {
		bare := strings.TrimSpace(id)
		if bare == id {
			return id, nil
		}
		if found, err := w.HasDocument(ctx, m, id); err != nil || found {
			return id, err
		}
		return bare, nil
	}
	err := graph.EachBlocks(ctx, w.Blobs, m.Blocks, func(blocks []shardfmt.Change) (err error) {
		var changes []shardfmt.Change
		for _, block := range blocks {
			from, fromErr := settle(block.ID)
			to, toErr := settle(block.To)
			if err := errors.Join(fromErr, toErr); err != nil {
				return err
			}
			if from == block.ID && to == block.To {
				continue
			}
			changes = append(changes, shardfmt.Change{Op: shardfmt.Block, ID: from, To: to})
			if !keepsBoth {
				changes = append(changes, shardfmt.Change{Op: shardfmt.Unblock, ID: block.ID, To: block.To})
			}
		}
		m.Blocks, err = graph.Change(ctx, w, graph.Blocks, m.Blocks, changes)
		return err
	})
	if err != nil {
		return err
	}
	flat, err := graph.Flatten(ctx, w, graph.Blocks, m.Blocks)
	m.Blocks = nilIfEmpty(flat)
	return err
}
