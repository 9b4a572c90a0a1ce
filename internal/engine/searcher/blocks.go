package searcher

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// blocked is the people whom a viewer has blocked or is blocked by. They may be
// too many for a request to carry, so each searcher reads them itself.
type blocked struct {
	ids idList
	// digest is that of the ids. What is cached by it stays valid when other people's
	// blocks change.
	digest digest
}

type digest = [sha256.Size]byte

type blockedKey struct {
	graph  uint64
	viewer string
}

func (s *Searcher) blockedBy(ctx context.Context, shard Shard, viewer string) (blocked, error) {
	if shard.Blocks == nil || viewer == "" || len(viewer) > schema.MaxIDBytes {
		return blocked{}, nil
	}
	viewer = strings.Clone(viewer) // or the cache's key might keep a long URL alive
	return s.blocks.Get(ctx, blockedKey{shard.Blocks.Sum(), viewer}, func() (blocked, int64, error) {
		ids, err := s.blobs.Neighbours(ctx, shard.Index, shard.Blocks, viewer)
		var text []byte
		for _, id := range ids {
			text = binary.AppendUvarint(text, uint64(len(id)))
			text = append(text, id...)
		}
		return blocked{ids, sha256.Sum256(text)}, int64(len(viewer) + len(text) + 24*len(ids)), err
	})
}

// blockedDocuments returns a tree of the segment's documents that have a blocked id.
func (s *scan) blockedDocuments(ctx context.Context, r *shardfmt.Reader) (matchTree, error) {
	a := s.segment.Attributes
	key := setKey{attributes: s.segment.Ref.Attributes.Sum, ids: s.blocked.digest}
	return cached(ctx, r, s.sets, key, func() (matchTree, int64) {
		var docs sparseTree
		intersect(r, &a.IDs.Values, s.blocked.ids, func(i, _ int) { docs.Add(a.ByID(r, i, 1)...) })
		return s.materialize(docs) // which makes a large set dense
	})
}
