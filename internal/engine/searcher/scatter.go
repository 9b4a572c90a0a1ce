package searcher

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// partsAtOnce keeps a search of many partitions within the file descriptors that a
// Lambda function may have.
const partsAtOnce = 256

var errTooManyValues = search.Errorf(search.LimitExceeded,
	"a facet has more than the limit of %d distinct values among the matches; narrow the search or drop the facet", search.MaxFacetValues)

// Scatter answers a page from n parts that share no document: the segments of
// a shard, or the shards of an index. Any part may hold all the best hits, and
// a value may be common overall but in no one part, so it asks them in parallel
// for every hit up to the page's end and for whole facets, and cuts afterwards.
// A lone part is simply asked for the page.
func Scatter(ctx context.Context, q *query.Query, page Page, n int, ask func(ctx context.Context, part int, page Page) (*Reply, error)) (*Reply, error) {
	if n == 1 {
		return ask(ctx, 0, page)
	}
	g := newGather(q, page, n, ask)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for part := range n {
		group.Go(func() error { return g.add(ctx, part) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return g.merge(page), nil
}

// scatterInOrder is Scatter for one part after another. Once a part has filled the
// page, the later ones skip whatever cannot beat its last hit.
func scatterInOrder(ctx context.Context, q *query.Query, page Page, n int, ask askFunc) (*Reply, error) {
	g := newGather(q, page, n, ask)
	for part := range n {
		if err := g.add(ctx, part); err != nil {
			return nil, err
		}
		if hits := g.replies[part].Hits; len(hits) == g.wide.Limit && len(hits) > 0 {
			g.wide.before = &hits[len(hits)-1].Key
		}
	}
	return g.merge(page), nil
}

type askFunc = func(ctx context.Context, part int, page Page) (*Reply, error)

// gather collects the replies of the parts of one search.
type gather struct {
	sort []query.SortKey
	ask  askFunc
	// wide is what each part is asked for.
	wide Page
	// replies has an entry for each part, without its facets.
	replies []Reply

	mu sync.Mutex
	// facets are summed as replies arrive, so that a value is held once however many
	// parts have it, and so that too many values are refused early.
	facets []map[schema.Value]int
}

func newGather(q *query.Query, page Page, n int, ask askFunc) *gather {
	wide := Page{After: page.After, Limit: page.Offset + page.Limit, FacetLimit: AllValues}
	return &gather{sort: q.Sort, ask: ask, wide: wide, replies: make([]Reply, n), facets: make([]map[schema.Value]int, len(q.Facets))}
}

// add asks one part and keeps its reply. Several parts may be added at once.
func (g *gather) add(ctx context.Context, part int) error {
	reply, err := g.ask(ctx, part, g.wide)
	if err != nil {
		return err
	}
	g.replies[part] = Reply{Total: reply.Total, Hits: reply.Hits, Friends: reply.Friends}
	g.mu.Lock()
	defer g.mu.Unlock()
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

// merge cuts the page that was wanted out of the replies.
func (g *gather) merge(page Page) *Reply {
	merged := &Reply{Hits: g.mergeHits(page), Facets: make([][]Count, len(g.facets))}
	for i, sums := range g.facets {
		merged.Facets[i] = mostCommon(sums, page.FacetLimit)
	}
	for _, reply := range g.replies {
		merged.Total += reply.Total
		merged.Friends = append(merged.Friends, reply.Friends...)
	}
	return merged
}

// mergeHits takes the best of the parts' first hits until the page is full.
func (g *gather) mergeHits(page Page) (hits []Hit) {
	for taken := range page.Offset + page.Limit {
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
		if taken >= page.Offset {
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
