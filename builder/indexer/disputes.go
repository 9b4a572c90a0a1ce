package indexer

import (
	"context"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// verdict says which hides a person more, a row of a build or a put, when either may
// be the newer.
type verdict int

const (
	bothHideAlike verdict = iota
	rowHidesMore
	putHidesMore
	eachHidesFromSome
)

type judge struct {
	fields []schema.Field
	rule   query.Comparer
}

func newJudge(s *schema.Schema) judge { return judge{s.Fields, query.NewComparer(s)} }

func (j judge) between(rowRecord, putRecord shardfmt.Record) verdict {
	var row, put schema.Document
	if rowRecord.Decode(&row, j.fields) != nil || putRecord.Decode(&put, j.fields) != nil {
		return eachHidesFromSome
	}
	switch rowHides, putHides := j.rule.HidesAsMuch(&row, &put), j.rule.HidesAsMuch(&put, &row); {
	case rowHides && putHides:
		return bothHideAlike
	case rowHides:
		return rowHidesMore
	case putHides:
		return putHidesMore
	}
	return eachHidesFromSome
}

// settleDisputes is for changes that some of a build's input may be newer than. It
// keeps each put from showing someone whom their row hides.
func (w *work) settleDisputes(ctx context.Context, built *shardfmt.Manifest, changes []shardfmt.Change) ([]shardfmt.Change, error) {
	rows, err := w.storedRecords(ctx, built, ofKind(source.Documents, changes))
	if err != nil {
		return nil, err
	}
	judge := newJudge(built.Schema)
	for i, c := range changes {
		if c.Op != shardfmt.Put || rows[c.ID] == nil {
			continue
		}
		delete(w.withheld, c.ID)
		switch judge.between(rows[c.ID], c.Record) {
		case rowHidesMore:
			changes[i].Record = rows[c.ID]
		case eachHidesFromSome:
			changes[i] = shardfmt.Change{Op: shardfmt.Withhold, ID: c.ID}
			w.withheld[c.ID] = true
		case putHidesMore, bothHideAlike:
		}
	}
	return changes, nil
}
