package guard

import (
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// Verdict says which of two versions of a document hides its person more: the row that a
// build has read, or a put. It decides when nobody knows which of them is the newer.
type Verdict int

// The verdicts.
const (
	BothHideAlike Verdict = iota
	RowHidesMore
	PutHidesMore
	// EachHidesFromSome means that either version would show the person to someone whom the other does not.
	EachHidesFromSome
)

// Judge compares a row and a put under the visibility rule of a schema.
func Judge(s *schema.Schema) func(row, put shardfmt.Record) Verdict {
	rule := query.NewComparer(s)
	return func(rowRecord, putRecord shardfmt.Record) Verdict {
		var row, put schema.Document
		if rowRecord.Decode(&row, s.Fields) != nil || putRecord.Decode(&put, s.Fields) != nil {
			return EachHidesFromSome
		}
		switch rowHides, putHides := rule.HidesAsMuch(&row, &put), rule.HidesAsMuch(&put, &row); {
		case rowHides && putHides:
			return BothHideAlike
		case rowHides:
			return RowHidesMore
		case putHides:
			return PutHidesMore
		}
		return EachHidesFromSome
	}
}
