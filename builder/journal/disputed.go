package journal

import (
	"context"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// ReplayDisputed is Replay for batches that may be older than some of the rows that m was
// built from. A put or a patch then wins only if it hides its person at least as much as their row does.
func (r *Replayer) ReplayDisputed(ctx context.Context, m *shardfmt.Manifest, backlog []catalog.Entry, kinds ...source.Kind) error {
	return r.replay(ctx, m, backlog, m.Clone(), kinds)
}

// settle returns some changes to m, followed by one for each person whom they could show
// although their row in built hides them.
func (r *Replayer) settle(ctx context.Context, built, m *shardfmt.Manifest, changes []shardfmt.Change) ([]shardfmt.Change, error) {
	outcomes := outcomesOf(changes)
	ids := idsOf(outcomes)
	rows, err := r.RecordsOf(ctx, built, ids)
	if err != nil {
		return nil, err
	}
	stored, err := r.RecordsOf(ctx, m, onlyPatched(outcomes, ids))
	if err != nil {
		return nil, err
	}
	judge := guard.Judge(built.Schema)
	for id, row := range rows {
		changed, err := outcomes[id].unpatched(stored[id]).Patched(m.Schema.Fields, outcomes[id].patches...)
		if err != nil {
			return nil, err
		}
		if changed == nil {
			continue
		}
		switch judge(row, changed) {
		case guard.RowHidesMore:
			changes = append(changes, shardfmt.Change{Op: shardfmt.Put, ID: id, Record: row})
		case guard.EachHidesFromSome:
			changes = append(changes, shardfmt.Change{Op: shardfmt.Withhold, ID: id})
		}
	}
	return changes, nil
}
