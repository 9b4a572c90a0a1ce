package blobs

import (
	"context"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// A scan copies out one run at a time, and lets go of the blobs before it hands that
	// over. The cache can then evict what has been scanned, and since only the copying
	// may be repeated, the caller sees everything once.
	runRecords = 16 << 10
	runBytes   = 16 << 20
	runNodes   = 4 << 10
)

// EachRecord calls use with each record of a segment that is neither deleted nor
// listed in except. A record lasts until the next call.
func (c *Cache) EachRecord(ctx context.Context, index string, ref shardfmt.SegmentRef, except []uint32, use func(shardfmt.Record) error) error {
	excepted := roaring.BitmapOf(except...)
	var run, rec shardfmt.Record
	var ends []int
	for first, end := 0, 0; first < ref.Count && ctx.Err() == nil; first = end {
		err := c.WithSegments(ctx, index, []shardfmt.SegmentRef{ref}, func(segments []*shardfmt.Segment) error {
			return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
				run = run[:0]
				ends = append(ends[:0], 0)
				for end = first; end < min(first+runRecords, ref.Count) && len(run) < runBytes; end++ {
					if doc := uint32(end); !segments[0].Deleted.Has(doc) && !excepted.Contains(doc) {
						rec = segments[0].Documents.Record(r, rec, doc)
						run = append(run, rec...)
						ends = append(ends, len(run))
					}
				}
			})
		})
		for i := 1; i < len(ends) && err == nil; i++ {
			err = use(run[ends[i-1]:ends[i]])
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// EachEdge calls use with the ids and the weight of each edge of the nodes from first up to end.
// An undirected one is taken from its lower node alone. The ids last until the next call.
func (c *Cache) EachEdge(ctx context.Context, index string, ref *shardfmt.GraphRef, directed bool, first, end int, use func(from, to []byte, weight uint16) error) error {
	var text []byte
	var ends []int
	var weights []uint16
	for end = min(end, ref.Nodes); first < end && ctx.Err() == nil; first += runNodes {
		err := c.ReadGraph(ctx, index, ref, func(r *shardfmt.Reader, g *shardfmt.Graph) {
			text = text[:0]
			weights = weights[:0]
			ends = append(ends[:0], 0)
			for node := uint32(first); int(node) < min(first+runNodes, end); node++ {
				from := g.ID(r, node)
				list := g.FriendList(r, node)
				for i, friend := range list.Nodes {
					if directed || friend > node {
						middle := len(text) + len(from)
						text = append(append(text, from...), g.ID(r, friend)...)
						ends = append(ends, middle, len(text))
						weights = append(weights, list.Weight(i))
					}
				}
			}
		})
		for i := 2; i < len(ends) && err == nil; i += 2 {
			err = use(text[ends[i-2]:ends[i-1]], text[ends[i-1]:ends[i]], weights[i/2-1])
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// IsWeighted reports whether an edge of a graph, which may be nil, may weigh more than 1.
func (c *Cache) IsWeighted(ctx context.Context, index string, ref *shardfmt.GraphRef) (weighted bool, err error) {
	if ref == nil {
		return false, nil
	}
	err = c.ReadGraph(ctx, index, ref, func(_ *shardfmt.Reader, g *shardfmt.Graph) { weighted = g.Weighted() })
	return weighted, err
}

// Neighbours returns the ids at the other end of someone's edges, in either
// direction and in order. A nil graph has none.
func (c *Cache) Neighbours(ctx context.Context, index string, ref *shardfmt.GraphRef, id string) (ids []string, err error) {
	if ref == nil {
		return nil, nil
	}
	err = c.ReadGraph(ctx, index, ref, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		ids = nil
		if node, ok := g.Find(r, id); ok {
			for _, other := range slices.Concat(g.Friends(r, node), g.Followers(r, node)) {
				ids = append(ids, strings.Clone(g.ID(r, other)))
			}
		}
	})
	slices.Sort(ids)
	return slices.Compact(ids), err
}
