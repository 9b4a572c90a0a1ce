package searcher

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

var errTooManyValues = search.Errorf(search.LimitExceeded,
	"a facet has more than the limit of %d distinct values among the matches; narrow the search or drop the facet", search.MaxFacetValues)

// Gather makes a page from the replies of parts that share no document: the segments of a
// shard, or the shards of an index.
type Gather struct {
	sort []query.SortKey
	page Page
	// replies has an entry for each part. Only that of a lone part keeps its facets and stats.
	replies []Reply

	mu sync.Mutex
	// facets are summed as replies arrive, so that a value is held once however many
	// parts have it, and so that too many values are refused early.
	facets []map[schema.Value]int
	stats  []Extremes
}

// NewGather starts a page that is to come from n parts.
func NewGather(q *query.Query, page Page, n int) *Gather {
	return &Gather{
		sort: q.Sort, page: page, replies: make([]Reply, n),
		facets: make([]map[schema.Value]int, len(q.Facets)), stats: make([]Extremes, len(q.Stats)),
	}
}

// PartPage is what each part must be asked for. Any part may hold all the best hits, and a
// value may be common overall but in no one part, so that is every hit up to the page's end,
// and whole facets. A lone part is simply asked for the page.
func (g *Gather) PartPage() Page {
	if len(g.replies) == 1 {
		return g.page
	}
	return Page{After: g.page.After, Limit: g.page.Offset + g.page.Limit, FacetLimit: AllValues}
}

// Add keeps the reply of one part. Several may be added at once.
func (g *Gather) Add(part int, reply *Reply) error {
	if len(g.replies) == 1 {
		g.replies[0] = *reply
		return nil
	}
	g.replies[part] = Reply{Total: reply.Total, Hits: reply.Hits, Friends: reply.Friends}
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, extremes := range reply.Stats {
		g.stats[i].include(extremes)
	}
	for i, counts := range reply.Facets {
		if g.facets[i] == nil {
			g.facets[i] = make(map[schema.Value]int, len(counts))
		}
		for _, c := range counts {
			g.facets[i][c.Value] += c.Count
		}
		if len(g.facets[i]) > search.MaxFacetValues {
			return errTooManyValues
		}
	}
	return nil
}

// Merge cuts the page out of the replies. A part that was never added counts as empty.
func (g *Gather) Merge() *Reply {
	if len(g.replies) == 1 {
		lone := &g.replies[0]
		if lone.Facets == nil {
			lone.Facets = make([][]Count, len(g.facets))
		}
		if lone.Stats == nil {
			lone.Stats = g.stats
		}
		return lone
	}
	merged := &Reply{Hits: g.mergeHits(), Facets: make([][]Count, len(g.facets)), Stats: g.stats}
	for i, sums := range g.facets {
		merged.Facets[i] = mostCommon(sums, g.page.FacetLimit)
	}
	for _, reply := range g.replies {
		merged.Total += reply.Total
		merged.Friends = append(merged.Friends, reply.Friends...)
	}
	return merged
}

// mergeHits takes the best of the parts' first hits until the page is full.
func (g *Gather) mergeHits() (hits []Hit) {
	for taken := range g.page.Offset + g.page.Limit {
		var best *Reply
		for i := range g.replies {
			reply := &g.replies[i]
			if len(reply.Hits) > 0 && (best == nil || compareKeys(g.sort, &reply.Hits[0].Key, &best.Hits[0].Key) < 0) {
				best = reply
			}
		}
		if best == nil {
			break
		}
		if taken >= g.page.Offset {
			hits = append(hits, best.Hits[0])
		}
		best.Hits = best.Hits[1:]
	}
	return hits
}

// compareKeys is the order of hits. Within a segment, order does the same with
// codes in place of values.
func compareKeys(sort []query.SortKey, a, b *Key) int {
	for i, key := range sort {
		x, y := a.Values[i], b.Values[i]
		if x == y {
			continue
		}
		// A missing value is the smallest, yet goes last in either direction.
		if key.Descending || x == "" || y == "" {
			return cmp.Compare(y, x)
		}
		return cmp.Compare(x, y)
	}
	return strings.Compare(a.ID, b.ID)
}

// mostCommon lists a facet's values by falling count. It sorts even AllValues, because
// a long reply is sent in pages, and must come out the same each time it is made.
func mostCommon(sums map[schema.Value]int, limit int) []Count {
	counts := slices.Grow([]Count(nil), len(sums))
	for value, n := range sums {
		counts = append(counts, Count{value, n})
	}
	slices.SortFunc(counts, func(a, b Count) int {
		if a.Count != b.Count {
			return b.Count - a.Count
		}
		return cmp.Compare(a.Value, b.Value)
	})
	if limit == AllValues {
		return counts
	}
	return counts[:min(limit, len(counts))]
}
