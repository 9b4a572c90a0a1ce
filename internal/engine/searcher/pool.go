package searcher

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/shardfmt"
)

// segmentPool is the part of a Pool that has documents in one segment.
type segmentPool struct {
	members []member // in order of document
	friends []friend
	// friendDocs has the documents of friends again, for filters that name _friend.
	friendDocs docset.Sparse
}

type member struct {
	doc       uint32
	poolScore uint32
	graph     float64 // the Graph part of the score
}

// friend is a friend's document, and their position in Pool.Friends.
type friend struct{ doc, position uint32 }

// locatedKey names some nodes by their own key, and the blobs that lead from nodes to a
// segment's documents.
type locatedKey struct {
	nodes      string
	scores     shardfmt.BlobRef
	attributes uint64
}

func (s *scan) locatedKey(nodes string) locatedKey {
	return locatedKey{nodes, s.segment.Ref.Scores, s.segment.Ref.Attributes.Sum}
}

var emptyPool = new(segmentPool)

// locatePool finds the documents of the viewer's pool in the segment.
func (s *scan) locatePool(ctx context.Context, r *shardfmt.Reader) (*segmentPool, error) {
	pool := s.viewer.Pool
	if pool == nil {
		return emptyPool, nil
	}
	return cached(ctx, r, s.pools, s.locatedKey(pool.Key), func() (*segmentPool, int64) {
		p := new(segmentPool)
		s.locate(r, pool.Nodes, pool.Newcomers, func(i int, doc uint32) {
			p.members = append(p.members, member{doc, pool.Scores[i], rank.Graph(pool.Scores[i])})
		})
		slices.SortFunc(p.members, func(a, b member) int { return cmp.Compare(a.doc, b.doc) })
		s.locate(r, pool.Friends, pool.Newcomers, func(i int, doc uint32) {
			p.friends = append(p.friends, friend{doc, uint32(i)})
			p.friendDocs.Add(doc)
		})
		return p, int64(16*cap(p.members)+8*cap(p.friends)+len(pool.Key)) + p.friendDocs.Bytes(len(p.friends))
	})
}

// locate calls found with the position and document of each of some ascending nodes
// that has a document in the segment.
func (s *scan) locate(r *shardfmt.Reader, nodes []uint32, newcomers map[uint32]string, found func(i int, doc uint32)) {
	s.segment.Scores.Links(r).Locate(nodes, found)
	// Newcomers have the highest nodes, and can only be found by id.
	for i, node := range slices.Backward(nodes) {
		id, isNew := newcomers[node]
		if !isNew {
			return
		}
		if doc, ok := s.segment.Attributes.Find(r, id); ok {
			found(i, doc)
		}
	}
}

// Newcomers returns the ids of the nodes, in some ascending lists, that have joined the
// graph since it was last built or compacted. No segment knows their numbers.
func Newcomers(r *shardfmt.Reader, g *shardfmt.Graph, lists ...[]uint32) map[uint32]string {
	ids := map[uint32]string{}
	for _, nodes := range lists {
		first, _ := slices.BinarySearch(nodes, uint32(g.Ordered()))
		for _, node := range nodes[first:] {
			ids[node] = strings.Clone(g.ID(r, node))
		}
	}
	return ids
}
