package searcher

import (
	"context"
	"encoding/binary"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/shardfmt"
)

// visibility is what a viewer may see of a generation. It becomes part of every scan's
// match tree, so a hidden document is never counted, ranked or named.
type visibility struct {
	rule    query.Filter // nil if there is none
	blocked blocked
}

func (s *Searcher) visibilityOf(ctx context.Context, shard Shard, r *search.Request) (visibility, error) {
	rule, err := query.Rule(shard.Schema, r)
	if err != nil || r.Unrestricted {
		return visibility{rule: rule}, err
	}
	blocked, err := s.blockedBy(ctx, shard, r.Viewer)
	return visibility{rule, blocked}, err
}

// prepareViewer sets the scan's pool, and the tree of what the viewer may see.
func (s *scan) prepareViewer(ctx context.Context, r *shardfmt.Reader) (err error) {
	if s.pool, err = s.locatePool(ctx, r); err != nil {
		return err
	}
	if s.rule != nil {
		rule := s.buildTree(s.rule, func(f query.Filter) (leaf matchTree) {
			switch within, isWithin := f.(query.Within); {
			case err != nil:
			case isWithin:
				leaf, err = s.cachedCircle(ctx, r, within)
			default:
				leaf, err = s.cachedComparison(ctx, r, f.(query.Match))
			}
			return leaf
		})
		if err != nil {
			return err
		}
		s.visible = append(s.visible, rule)
	}
	if len(s.blocked.ids) > 0 {
		blocked, err := s.blockedDocuments(ctx, r)
		if err != nil {
			return err
		}
		s.visible = append(s.visible, notTree{blocked})
	}
	if s.current != nil {
		visibleNow, err := s.visibleNow(ctx, r)
		s.visible = append(s.visible, visibleNow)
		return err
	}
	return nil
}

// visibleFriends returns the positions in Pool.Friends of those who have a document in
// the segment that the viewer may see.
func (s *scan) visibleFriends() []uint32 {
	positions := make([]uint32, 0, len(s.pool.friends))
	for _, f := range s.pool.friends {
		if s.sees(f.doc) {
			positions = append(positions, f.position)
		}
	}
	return positions
}

// setKey names a cached set of a segment's documents: those that have some codes in a
// field, those whose place is in a circle, or those that have some ids.
type setKey struct {
	attributes uint64 // the checksum of that blob
	field      int
	codes      string
	circle     geo.Circle
	ids        digest
}

// cachedComparison is comparison for the visibility rule. Every search repeats the
// rule's comparisons, and viewers have most of them in common, so the column is scanned
// once for each and the result is kept.
func (s *scan) cachedComparison(ctx context.Context, r *shardfmt.Reader, m query.Match) (matchTree, error) {
	tree := s.comparison(r, m)
	column, scansColumn := tree.(*columnTree)
	if !scansColumn || len(column.ranges) == 0 || r.Incomplete() {
		return tree, nil
	}
	var codes []byte
	for _, c := range column.ranges {
		codes = binary.LittleEndian.AppendUint64(codes, uint64(c.low)<<32|uint64(c.high))
	}
	key := setKey{attributes: s.segment.Ref.Attributes.Sum, field: m.Field, codes: string(codes)}
	return s.sets.Get(ctx, key, func() (matchTree, int64, error) {
		docs, size := s.materialize(column)
		return docs, size + int64(len(codes)), nil
	})
}

// materialize evaluates a tree for the whole segment. It returns a tree that holds the
// result, and the bytes that this takes.
func (s *scan) materialize(tree matchTree) (matchTree, int64) {
	// A set is kept sparse if it has no more than one document in sparseOneIn. Beyond
	// that, expanding it in every search costs more than the memory is worth.
	const sparseOneIn = 128
	size, count := s.segment.Ref.Count, 0
	dense := make(docset.Dense, docset.Windows(size))
	for window := range dense {
		set := new(docset.Set)
		set.Fill(size - window<<docset.Shift)
		if tree.narrow(window, set, s.workspace) {
			dense[window] = set
			count += set.Count()
		}
	}
	if count > len(dense)*docset.Size/sparseOneIn {
		return denseTree{dense}, int64(len(dense)) * docset.Size / 8
	}
	sparse := make(docset.Sparse, len(dense))
	for window, set := range dense {
		if set != nil && set.Count() > 0 {
			sparse[window] = roaring.FromDense(set[:], false)
		}
	}
	return sparseTree{sparse}, sparse.Bytes(count)
}
