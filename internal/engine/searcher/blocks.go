package searcher

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// blocked is the people whom a viewer has blocked or is blocked by. They may be
// too many for a request to carry, so each searcher reads them itself.
type blocked struct {
	ids idList
	// digest outlasts the changes to other people's blocks.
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
	viewer = strings.Clone(viewer) // it may be part of a long URL
	return s.blocks.Get(ctx, blockedKey{shard.Blocks.Sum(), viewer}, func() (blocked, int64, error) {
		ids, err := s.blobs.Neighbours(ctx, shard.Index, shard.Blocks, viewer)
		var text []byte
		for _, id := range ids {
			text = append(binary.AppendUvarint(text, uint64(len(id))), id...)
		}
		return blocked{ids, sha256.Sum256(text)}, int64(len(viewer) + len(text) + 24*len(ids)), err
	})
}

func (s *scan) blockedDocuments(ctx context.Context, r *shardfmt.Reader) (condition, error) {
	a := s.segment.Attributes
	key := setKey{attributes: s.segment.Ref.Attributes.Sum, field: query.IDField, ids: s.blocked.digest}
	return remember(ctx, r, s.sets, key, func() (condition, int64) {
		var docs oneOf
		intersect(r, &a.IDs.Values, s.blocked.ids, func(i, _ int) { docs = append(docs, a.ByID(r, i, 1)...) })
		slices.Sort(docs)
		return s.collect(docs)
	})
}
