package searcher

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/shardfmt"
)

// A cursor pages through the generation on which it began. Someone who has since been
// deleted, hidden or blocked must not appear on a later page, so a search of an older
// generation also checks every document against the current one. A document is tied to
// its current version by id, because it may have moved to another segment.

// visibleNow returns a tree of the segment's documents whose ids the viewer may see in
// the current generation.
func (s *scan) visibleNow(ctx context.Context, r *shardfmt.Reader) (matchTree, error) {
	var anywhere orTree
	for _, segment := range s.current.segments {
		now := &scan{shardSearch: s.current, segment: segment, workspace: s.workspace}
		if err := now.prepareViewer(ctx, r); err != nil {
			return nil, err
		}
		visible := append(andTree{notTree{denseTree{segment.Deleted.Dense}}}, now.visible...)
		if segment.Ref.Attributes.Sum == s.segment.Ref.Attributes.Sum {
			anywhere = append(anywhere, visible) // it has the same ids, numbered alike
			continue
		}
		moves, err := s.movesTo(ctx, r, segment)
		if err != nil {
			return nil, err
		}
		if len(moves) > 0 {
			anywhere = append(anywhere, &movedTree{moves, visible})
		}
	}
	return anywhere.simplify(), nil
}

// move pairs the documents that one id has in two segments.
type move struct{ from, to uint32 }

// movesKey has the checksums of the attributes of those segments.
type movesKey struct{ from, to uint64 }

// movesTo returns a move for each id that is also in another segment, in order of from.
func (s *scan) movesTo(ctx context.Context, r *shardfmt.Reader, other *shardfmt.Segment) ([]move, error) {
	key := movesKey{s.segment.Ref.Attributes.Sum, other.Ref.Attributes.Sum}
	return cached(ctx, r, s.moves, key, func() (moves []move, size int64) {
		a, b := s.segment.Attributes, other.Attributes
		intersect(r, &a.IDs.Values, &b.IDs.Values, func(i, j int) {
			if from, to := a.ByID(r, i, 1), b.ByID(r, j, 1); from != nil && to != nil {
				moves = append(moves, move{from[0], to[0]})
			}
		})
		slices.SortFunc(moves, func(a, b move) int { return cmp.Compare(a.from, b.from) })
		return moves, 8 * int64(cap(moves))
	})
}

// movedTree matches the documents whose ids match a tree of another segment.
type movedTree struct {
	moves []move // in order of from
	there matchTree
}

func (t *movedTree) search(doc uint32) (int, bool) {
	return slices.BinarySearchFunc(t.moves, doc, func(m move, doc uint32) int { return cmp.Compare(m.from, doc) })
}

// Has reports whether one document matches.
func (t *movedTree) Has(doc uint32) bool {
	i, found := t.search(doc)
	return found && matchesDoc(t.there, t.moves[i].to)
}

func (t *movedTree) narrow(window int, set *docset.Set, w *workspace) bool {
	matched := w.push()
	defer w.pop()
	matched.Clear()
	first, _ := t.search(uint32(window) << docset.Shift)
	end, _ := t.search(uint32(window+1) << docset.Shift)
	for _, move := range t.moves[first:end] {
		if doc := uint16(move.from); set.Has(doc) && matchesDoc(t.there, move.to) {
			matched.Add(doc)
		}
	}
	set.And(matched)
	return first < end
}
