package merger

import (
	"crypto/cipher"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// generation is a manifest made ready for searching. It never changes.
type generation struct {
	*shardfmt.Manifest
	index  string
	shards []shard
	sealer cipher.AEAD
	// graphKey identifies all that pools are computed from, but for blocks, so that
	// generations with the same graph, settings and scorer share their pools.
	graphKey string
	// blocksSum is the checksum of who has blocked whom.
	blocksSum uint64
	// claims are the names of the claims that the visibility rule reads.
	claims []string
}

// shard is what one searcher is asked about.
type shard struct {
	searcher.Shard
	// least and greatest bound its documents' values of the partition's field.
	least, greatest schema.Value
}

// newGeneration also estimates the memory that the generation takes.
func newGeneration(index string, m *shardfmt.Manifest) (_ *generation, bytes int64, err error) {
	g := &generation{Manifest: m, index: index, blocksSum: m.Blocks.Sum(), claims: query.RuleClaims(m.Schema)}
	if m.Graph != nil {
		g.graphKey = fmt.Sprintf("%x %v", m.Graph.Sum(), m.Schema.Graph)
		if m.Scorer != nil {
			g.graphKey += fmt.Sprintf("%x", m.Scorer.Sum)
		}
	}
	for _, s := range searcher.Shards(index, m) {
		least, greatest, err := m.Schema.PartitionBounds(s.Segments[0].Partition)
		if err != nil {
			return nil, 0, fmt.Errorf("the name of a partition is %w", err)
		}
		g.shards = append(g.shards, shard{s, least, greatest})
	}
	g.sealer, err = newSealer(m.CursorKey)
	return g, int64(4096 + 128*(len(m.Blobs())+len(m.Schema.Fields))), err
}

// generationID identifies a generation in the keys of caches.
type generationID struct {
	index   string
	number  uint64
	created int64 // tells apart the generations of a store that was made anew
}

func (g *generation) id() generationID {
	return generationID{g.index, g.Generation, g.Created.UnixNano()}
}

// nameUnder is what the generation is called by those who ask for an index or an alias.
func (g *generation) nameUnder(asked string) string {
	return search.GenerationUnder(asked, g.index, g.Generation)
}

// matching returns the positions of the shards in which a filter can match.
func (g *generation) matching(f query.Filter) []int {
	positions := make([]int, 0, len(g.shards))
	for i, s := range g.shards {
		if p := g.Schema.Partition; p == nil || query.MayMatch(f, g.Schema.FieldIndex(p.By), s.least, s.greatest) {
			positions = append(positions, i)
		}
	}
	return positions
}

// shardFor returns the segments that an id can be in, whatever their partition.
func (g *generation) shardFor(id string) searcher.Shard {
	hash := shardfmt.ShardOf(id, len(g.Shards))
	return searcher.Shard{Index: g.index, Number: hash, Schema: g.Schema, Segments: g.Shards[hash].Segments}
}

// joinByHash returns, for each hash, one shard with the segments of all the shards at some
// positions that have it. A lone shard keeps its number, and so the searcher that has it cached.
func (g *generation) joinByHash(positions []int) []searcher.Shard {
	joined := make([]searcher.Shard, len(g.Shards))
	for _, position := range positions {
		s := g.shards[position].Shard
		if into := &joined[s.Hash]; into.Segments == nil {
			*into = s
			into.Segments = slices.Clone(s.Segments)
		} else {
			into.Number = s.Hash
			into.Segments = append(into.Segments, s.Segments...)
		}
	}
	return joined
}

func shardName(s searcher.Shard) string { return fmt.Sprintf("shard %d", s.Number) }
