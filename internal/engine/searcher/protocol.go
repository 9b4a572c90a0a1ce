package searcher

import (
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
	// Hash is the one that its ids have, and Blocks those of the whole index.
	Hash   int
	Blocks *shardfmt.GraphRef
}

// Request is a search of one shard.
type Request struct {
	// Search supplies what query.Compile and query.Rule read, and Explain.
	Search *search.Request
	Viewer Viewer
	Page   Page
	// Current is nil unless the shard is of an older generation.
	Current *Current
}

// Current is the part of the current generation that has the ids of an older
// shard. A document shows only if the viewer may see its id there too.
type Current struct {
	Shard
	// Pool has no pool, and is nil unless the rule asks for friends.
	Pool *Pool
}

// Viewer is what is known of whoever is searching. It is zero for nobody.
type Viewer struct {
	ID string
	// Pool is nil for someone who is not in the graph.
	Pool *Pool
	// Values holds, for each boost, the viewer's own values of its field.
	Values [][]schema.Value
}

// Pool is the people around a viewer, as ascending nodes of the graph.
type Pool struct {
	// Key is the same only for the same circle.
	Key string
	// Nodes and Scores are the pool, without the viewer.
	Nodes, Scores []uint32
	Friends       []uint32
	// Newcomers has the ids of those who have joined the graph since it was last
	// built or compacted, and whose nodes no segment knows.
	Newcomers map[uint32]string
}

// Page picks the part of an answer that is wanted.
type Page struct {
	// After leaves out the hits up to and including this one.
	After         *Key
	Offset, Limit int
	// FacetLimit may be AllValues.
	FacetLimit int
	// before leaves out the hits from this one on. It stays within a searcher.
	before *Key
}

// AllValues asks for facets whole and in any order, to be summed.
const AllValues = -1

// Key is a hit's place in the order.
type Key struct {
	// Values has one per sort key, empty if missing. A score is a float.
	Values []schema.Value
	ID     string
}

// Reply is the answer of a segment, a shard or a whole index.
type Reply struct {
	Total int
	Hits  []Hit
	// Facets has an entry for each of the query's.
	Facets [][]Count
	// Friends are the places in Pool.Friends of those whom the viewer may see,
	// whether or not they match.
	Friends []uint32
}

// Hit is a matching document.
type Hit struct {
	Key       Key
	Score     float64
	Parts     rank.Parts
	PoolScore uint32
	// Shard is the merger's own note of where the hit came from.
	Shard int
	// Record is left out of a long page, most of which will lose in a merge.
	Record shardfmt.Record
}

// Count is the number of matches that have a value.
type Count struct {
	Value schema.Value
	Count int
}
