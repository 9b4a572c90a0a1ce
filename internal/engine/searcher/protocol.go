package searcher

import (
	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/names"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/shardfmt"
)

// Shard says what to read. A searcher needs nothing else, not even a manifest.
type Shard struct {
	Index    string
	Number   int
	Schema   *schema.Schema
	Segments []shardfmt.SegmentRef
	// Hash is what all of its ids hash to, modulo the number of shards in a partition.
	Hash int
	// Blocks is the whole index's graph of who has blocked whom, or nil.
	Blocks *shardfmt.GraphRef
}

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

// shardNumber numbers a shard by a hash of its partition's name. The number stays the same
// as other partitions come and go, which keeps a shard with the function that has it
// cached, and it can be logged without giving the name away.
func shardNumber(partition string, hash int) int {
	if partition == "" {
		return hash
	}
	return int(xxh3.HashString(partition)%1e6) + hash
}

// Request is a search of one shard.
type Request struct {
	// Search supplies what query.Compile and query.Rule read, and Explain.
	Search *search.Request
	// Query spares a searcher in the same process from compiling Search again. It may be nil, and is never sent.
	Query  *query.Query `json:"-"`
	Viewer Viewer
	Page   Page
	// Current is nil unless the shard is of an older generation.
	Current *Current
}

// Current is the part of the current generation that has the ids of a shard of an older
// one. A document is shown only if the viewer may see its id there too.
type Current struct {
	Shard
	// Pool has the viewer's current friends but no Nodes or Scores. It is nil unless
	// the visibility rule asks for friends.
	Pool *Pool
}

// Viewer is what is known of whoever is searching. It is zero in an anonymous search.
type Viewer struct {
	ID string
	// Pool is nil for someone who is not in the graph.
	Pool *Pool
	// SecondDegree is nil unless there is a Pool and the query reads _hops or _mutual.
	SecondDegree *SecondDegree
	// Values holds, for each boost, the viewer's own values of its field.
	Values [][]schema.Value
}

// Pool is the people who are close to a viewer in the graph. Its lists of nodes ascend.
// They are plain lists because a bitmap of so few nodes among so many takes longer to send.
type Pool struct {
	// Key is the same only for equal pools. Searchers cache by it.
	Key string
	// Nodes are the members, without the viewer, and Scores says how close each is.
	Nodes, Scores []uint32
	Friends       []uint32
	// Newcomers has the ids of those who have joined the graph since it was last
	// built or compacted, and whose nodes no segment knows.
	Newcomers map[uint32]string
}

// SecondDegree is the friends of a viewer's friends.
type SecondDegree struct {
	// Key is the same only for equal second degrees of equal pools. Searchers cache by it.
	Key string
	// Mutuals is nil if it might be too large for a request to carry. Each searcher then
	// works it out from Walk.
	Mutuals *Mutuals
	Walk    *Walk
}

// Walk says whose friends make up a second degree.
type Walk struct {
	Graph  *shardfmt.GraphRef
	Viewer uint32
	// Through are the viewer's friends who count as mutual friends.
	Through []uint32
}

// Mutuals has everyone who has a mutual friend with a viewer, but for the viewer.
type Mutuals struct {
	// Nodes ascend, and Counts says how many mutual friends each has.
	Nodes, Counts []uint32
	// Newcomers is as in a Pool.
	Newcomers map[uint32]string
}

// Page picks the part of an answer that is wanted.
type Page struct {
	// After leaves out the hits up to and including this one.
	After         *Key
	Offset, Limit int
	// FacetLimit may be AllValues.
	FacetLimit int
	// before leaves out the hits that rank below this one. A searcher sets it between
	// its own segments, and it is never sent.
	before *Key
}

// AllValues asks for facets whole and in any order, to be summed.
const AllValues = -1

// Key is a hit's place in the order.
type Key struct {
	// Values has one per sort key, empty if missing. A score or a measure is a float.
	Values []schema.Value
	ID     string
}

// Reply is the answer of a segment, a shard or a whole index.
type Reply struct {
	Total int
	Hits  []Hit
	// Facets has an entry for each of the query's.
	Facets [][]Count
	// Stats has an entry for each of the query's.
	Stats []Extremes
	// Friends are the positions in Pool.Friends of those whom the viewer may see,
	// whether or not they match.
	Friends []uint32
}

// Hit is a matching document.
type Hit struct {
	Key       Key
	Score     float64
	Parts     rank.Parts
	PoolScore uint32
	// Names has each term's best match in each name field, if the request explains or highlights.
	Names []NameMatch
	// Shard is the merger's own note of where the hit came from.
	Shard int
	// Record is left out of a long page, most of which will lose in a merge.
	Record shardfmt.Record
}

// NameMatch is where and how a term matched a hit's name.
type NameMatch struct {
	// Term is as it was typed.
	Term  string
	Match names.Match
}

// Extremes is the least and the greatest value that the matches have in a field. Both are
// empty if none has a value.
type Extremes struct{ Min, Max schema.Value }

// Count is the number of matches that have a value.
type Count struct {
	Value schema.Value
	Count int
}
