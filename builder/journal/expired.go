package journal

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/shardfmt"
)

// restoreExpired puts back, ahead of some changes, the documents that they patch and that the work
// has dropped as expired. The index still had those when it took the patches, which may renew them.
func (r *Replayer) restoreExpired(ctx context.Context, m *shardfmt.Manifest, changes []shardfmt.Change) ([]shardfmt.Change, error) {
	if !r.KeepsDocuments || m.Schema.Retention == nil {
		return changes, nil
	}
	outcomes := outcomesOf(changes)
	ids := onlyPatched(outcomes, idsOf(outcomes))
	kept, err := r.RecordsOf(ctx, m, ids)
	if err != nil {
		return nil, err
	}
	current := r.Draft.Base()
	dropped, err := r.RecordsOf(ctx, current, slices.DeleteFunc(ids, func(id string) bool { return kept[id] != nil || r.withheld[id] }))
	if err != nil {
		return nil, err
	}
	convert, _ := Converter(current.Schema, r.Schema)
	var puts []shardfmt.Change
	for id, stored := range dropped {
		record, err := convert(stored)
		if err != nil {
			return nil, err
		}
		puts = append(puts, shardfmt.Change{Op: shardfmt.Put, ID: id, Record: record})
	}
	return append(puts, changes...), nil
}
