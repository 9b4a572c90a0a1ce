package searcher

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/engine/query"
)

// partsAtOnce keeps a search of many partitions within the descriptors of a Lambda function.
const partsAtOnce = 256

// Scatter answers a page from n parts that share no document: the segments of
// a shard, or the shards of an index. Any part may hold all the best hits, and
// a value may be common overall but in no one part, so it asks them in parallel
// for every hit up to the page's end and for whole facets, and cuts afterwards.
// A lone part is simply asked for the page.
func Scatter(ctx context.Context, q *query.Query, page Page, n int, ask func(ctx context.Context, part int, page Page) (*Reply, error)) (*Reply, error) {
	if n == 1 {
		return ask(ctx, 0, page)
	}
	wide, replies, sums := page.widened(), make([]*Reply, n), newFacetSums(q)
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(partsAtOnce)
	for i := range replies {
		g.Go(func() (err error) {
			if replies[i], err = ask(ctx, i, wide); err == nil {
				replies[i], err = sums.take(replies[i])
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return merge(q, page, replies, sums), nil
}

// inTurn is Scatter for one part after another, of which the first sets the bar.
func inTurn(ctx context.Context, q *query.Query, page Page, n int, ask func(ctx context.Context, part int, page Page) (*Reply, error)) (_ *Reply, err error) {
	wide, replies, sums := page.widened(), make([]*Reply, n), newFacetSums(q)
	for i := range replies {
		if replies[i], err = ask(ctx, i, wide); err == nil {
			replies[i], err = sums.take(replies[i])
		}
		if err != nil {
			return nil, err
		}
		if hits := replies[i].Hits; len(hits) == wide.Limit && len(hits) > 0 {
			wide.before = &hits[len(hits)-1].Key
		}
	}
	return merge(q, page, replies, sums), nil
}

func (p Page) widened() Page {
	return Page{After: p.After, Limit: p.Offset + p.Limit, FacetLimit: AllValues}
}

func merge(q *query.Query, page Page, replies []*Reply, sums *facetSums) *Reply {
	merged := &Reply{Hits: mergeHits(q.Sort, replies, page), Facets: sums.commonest(page.FacetLimit)}
	for _, reply := range replies {
		merged.Total, merged.Friends = merged.Total+reply.Total, append(merged.Friends, reply.Friends...)
	}
	return merged
}

// compareKeys is the order of hits. Within a segment, order does the same with
// codes in place of values.
func compareKeys(sort []query.SortKey, a, b *Key) int {
	for i, key := range sort {
		x, y := a.Values[i], b.Values[i]
		if x == y {
			continue
		}
		// A missing value is the smallest, yet goes last either way.
		if key.Descending || x == "" || y == "" {
			return cmp.Compare(y, x)
		}
		return cmp.Compare(x, y)
	}
	return strings.Compare(a.ID, b.ID)
}

func mergeHits(sort []query.SortKey, replies []*Reply, page Page) (hits []Hit) {
	next := make([]int, len(replies))
	for taken := range page.Offset + page.Limit {
		var best *Hit
		var from int
		for i, reply := range replies {
			if next[i] < len(reply.Hits) && (best == nil || compareKeys(sort, &reply.Hits[next[i]].Key, &best.Key) < 0) {
				best, from = &reply.Hits[next[i]], i
			}
		}
		if best == nil {
			break
		}
		if next[from]++; taken >= page.Offset {
			hits = append(hits, *best)
		}
	}
	return hits
}
