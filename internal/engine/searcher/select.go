package searcher

import (
	"cmp"
	"context"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/shardfmt"
)

// Select lists the documents of a segment that pass a filter, which may be nil.
// There is no viewer, and no rule of visibility.
func Select(ctx context.Context, segment *shardfmt.Segment, f query.Filter) (docs []uint32, err error) {
	m := takeMemory(ctx)
	defer m.giveBack()
	matches := m.push()
	defer m.pop()
	err = shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		s := &scan{segment: segment, memory: m, circle: nobody}
		if docs = docs[:0]; f != nil {
			s.conditions = allOf{s.condition(r, f)}
		}
		for window := 0; window < docset.Windows(segment.Ref.Count) && !r.Incomplete(); window++ {
			if s.matchWindow(window, matches) {
				for _, doc := range matches.List(&m.list) {
					docs = append(docs, uint32(window)<<docset.Shift|uint32(doc))
				}
			}
		}
	})
	return docs, cmp.Or(err, ctx.Err())
}
