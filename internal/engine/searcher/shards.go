package searcher

import (
	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/shardfmt"
)

// Shards lists the shards of a generation that have documents. Each partition
// has its own.
func Shards(index string, m *shardfmt.Manifest) (shards []Shard) {
	for hash, shard := range m.Shards {
		for partition, segments := range shard.Partitions() {
			shards = append(shards, Shard{index, shardNumber(partition, hash), m.Schema, segments, hash, m.Blocks})
		}
	}
	return shards
}

// shardNumber stays the same as partitions come and go, which keeps a shard with
// the function that has it cached. It gives no partition's name away.
func shardNumber(partition string, hash int) int {
	if partition == "" {
		return hash
	}
	return int(xxh3.HashString(partition)%1e6) + hash
}
