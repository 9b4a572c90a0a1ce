package indexer

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// A build that loses over half of something, and at least leastShrink, more likely
// has input that was cut short than a community that has left.
const leastShrink = 1000

// allowances are the guards that a build has been told to pass.
type allowances struct {
	AllowEmpty    bool `json:"allow_empty,omitempty"`
	AllowShrink   bool `json:"allow_shrink,omitempty"`
	AllowExposure bool `json:"allow_exposure,omitempty"`
}

func (o *Options) allowances() allowances {
	return allowances{o.AllowEmpty, o.AllowShrink, o.AllowExposure}
}

// checkShrink refuses a build that would lose all or most of what its base has.
func checkShrink(base, m *shardfmt.Manifest, allowed allowances) error {
	if base == nil || allowed.AllowEmpty {
		return nil
	}
	for _, kind := range source.Kinds {
		before, after := countOf(base, kind), countOf(m, kind)
		leftOut := ""
		if kind == source.Documents && m.Schema.Retention != nil {
			leftOut = " within the retention"
		}
		// A file of blocks with only its header is the way to lift a few.
		if before > 0 && after == 0 && kind != source.Blocks {
			return fmt.Errorf("the input has no %s%s to replace the index's %d with; if that is meant, allow it with the option AllowEmpty", kind, leftOut, before)
		}
		if lost := before - after; lost >= leastShrink && lost > after && !allowed.AllowShrink {
			return fmt.Errorf("the input has %s %s%s to replace the index's %s with, which loses over half; if that is meant, allow it with the option AllowShrink",
				humanize.Comma(after), kind, leftOut, humanize.Comma(before))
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
