package searcher

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/shardfmt"
)

// current is the index as it is now, beside a job on an older generation.
type current struct {
	job      *job
	segments []*shardfmt.Segment
}

// stillVisible holds for the documents whose ids the viewer can see in the current
// generation, wherever they lie by now.
func (s *scan) stillVisible(ctx context.Context, r *shardfmt.Reader) (condition, error) {
	var alternatives anyOf
	for _, segment := range s.current.segments {
		now := &scan{job: s.current.job, segment: segment, memory: s.memory}
		if err := now.prepareViewer(ctx, r); err != nil {
			return nil, err
		}
		visible := append(allOf{not{among(segment.Deleted.Dense)}}, now.visible...)
		if segment.Ref.Attributes.Sum == s.segment.Ref.Attributes.Sum {
			alternatives = append(alternatives, visible) // the same ids, numbered alike
			continue
		}
		moves, err := s.movesTo(ctx, r, segment)
		if err != nil {
			return nil, err
		}
		if len(moves) > 0 {
			alternatives = append(alternatives, &moved{moves, visible})
		}
	}
	return alternatives.simplest(), nil
}

// move pairs the documents that one id has in two segments.
type move struct{ from, to uint32 }

// movesKey has the checksums of the attributes of those segments.
type movesKey struct{ from, to uint64 }

func (s *scan) movesTo(ctx context.Context, r *shardfmt.Reader, other *shardfmt.Segment) ([]move, error) {
	return remember(ctx, r, s.moves, movesKey{s.segment.Ref.Attributes.Sum, other.Ref.Attributes.Sum}, func() (moves []move, size int64) {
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

// moved holds for the documents whose ids pass a condition in another segment.
type moved struct {
	moves []move // in order of from
	there condition
}

func (c *moved) search(doc uint32) (int, bool) {
	return slices.BinarySearchFunc(c.moves, doc, func(m move, doc uint32) int { return cmp.Compare(m.from, doc) })
}

func (c *moved) holds(doc uint32) bool {
	i, found := c.search(doc)
	return found && holds(c.there, c.moves[i].to)
}

func (c *moved) narrow(window int, set *docset.Set, m *memory) bool {
	passing := m.push()
	defer m.pop()
	passing.Clear()
	first, _ := c.search(uint32(window) << docset.Shift)
	end, _ := c.search(uint32(window+1) << docset.Shift)
	for _, move := range c.moves[first:end] {
		if doc := uint16(move.from); set.Has(doc) && holds(c.there, move.to) {
			passing.Add(doc)
		}
	}
	set.And(passing)
	return first < end
}
