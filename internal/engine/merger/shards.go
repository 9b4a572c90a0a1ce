package merger

import (
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// shard is what one searcher is asked about.
type shard struct {
	searcher.Shard
	// least and greatest bound its documents' values of the partition's field.
	least, greatest schema.Value
}

func shardsOf(index string, m *shardfmt.Manifest) (shards []shard, err error) {
	for _, s := range searcher.Shards(index, m) {
		least, greatest, err := m.Schema.PartitionBounds(s.Segments[0].Partition)
		if err != nil {
			return nil, fmt.Errorf("the name of a partition is %w", err)
		}
		shards = append(shards, shard{s, least, greatest})
	}
	return shards, nil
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

// home returns the segments that an id can be in, whatever their partition.
func (g *generation) home(id string) searcher.Shard {
	hash := shardfmt.ShardOf(id, len(g.Shards))
	return searcher.Shard{Index: g.index, Number: hash, Schema: g.Schema, Segments: g.Shards[hash].Segments}
}

func shardName(s searcher.Shard) string { return fmt.Sprintf("shard %d", s.Number) }
