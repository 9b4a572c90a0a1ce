// Package guard refuses work that would lose or expose people by accident: input that was
// cut short, a schema that hides less, a column or a block that has gone missing.
package guard

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// Allowances are the guards that the user has lifted.
type Allowances struct {
	AllowEmpty    bool `json:"allow_empty,omitempty"`
	AllowShrink   bool `json:"allow_shrink,omitempty"`
	AllowExposure bool `json:"allow_exposure,omitempty"`
}

// Refusal is an error that trying again with the same input will not mend.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Refuse formats a Refusal.
func Refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// RefuseExposure formats the Refusal of work that would show what the index hides.
func RefuseExposure(format string, args ...any) error {
	return Refuse(format+"; if that is meant, allow it with the option AllowExposure", args...)
}

// A build that loses over half of something, and at least leastShrink, more likely
// has input that was cut short than a community that has left.
const leastShrink = 1000

// CheckShrink refuses a build that would lose all or most of what its base has. The base may be nil.
func CheckShrink(base, m *shardfmt.Manifest, allowed Allowances) error {
	if base == nil || allowed.AllowEmpty {
		return nil
	}
	for _, kind := range source.Kinds {
		before, after := countOf(base, kind), countOf(m, kind)
		qualifier := ""
		if kind == source.Documents && m.Schema.Retention != nil {
			qualifier = " within the retention"
		}
		// Blocks may go to none, because a file with only its header is the way to lift the last few.
		if before > 0 && after == 0 && kind != source.Blocks {
			return Refuse("the input has no %s%s to replace the index's %d with; if that is meant, allow it with the option AllowEmpty", kind, qualifier, before)
		}
		if lost := before - after; lost >= leastShrink && lost > after && !allowed.AllowShrink {
			return Refuse("the input has %s %s%s to replace the index's %s with, which loses over half; if that is meant, allow it with the option AllowShrink",
				humanize.Comma(after), kind, qualifier, humanize.Comma(before))
		}
	}
	return nil
}

func countOf(m *shardfmt.Manifest, kind source.Kind) int64 {
	switch {
	case kind == source.Documents:
		return int64(m.Count())
	case kind == source.Edges && m.Graph != nil:
		return m.Graph.Edges
	case kind == source.Blocks && m.Blocks != nil:
		return m.Blocks.Edges
	}
	return 0
}
