package searcher

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/shardfmt"
)

// localCircle is the part of a Pool that has documents in one segment.
type localCircle struct {
	members []member // in order of document
	friends oneOf
	places  []uint32 // of each of those in Pool.Friends
}

type member struct {
	doc       uint32
	poolScore uint32
	graph     float64
}

type circleKey struct {
	circle string
	scores shardfmt.BlobRef
	ids    uint64 // the checksum of the attributes
}

var nobody = new(localCircle)

func (s *scan) localCircle(ctx context.Context, r *shardfmt.Reader) (*localCircle, error) {
	circle := s.viewer.Pool
	if circle == nil {
		return nobody, nil
	}
	return remember(ctx, r, s.circles, circleKey{circle.Key, s.segment.Ref.Scores, s.segment.Ref.Attributes.Sum}, func() (*localCircle, int64) {
		c := new(localCircle)
		s.locate(r, circle.Nodes, func(i int, doc uint32) {
			c.members = append(c.members, member{doc, circle.Scores[i], rank.Graph(circle.Scores[i])})
		})
		slices.SortFunc(c.members, func(a, b member) int { return cmp.Compare(a.doc, b.doc) })
		var friends []uint64
		s.locate(r, circle.Friends, func(i int, doc uint32) { friends = append(friends, uint64(doc)<<32|uint64(i)) })
		slices.Sort(friends)
		for _, friend := range friends {
			c.friends, c.places = append(c.friends, uint32(friend>>32)), append(c.places, uint32(friend))
		}
		return c, int64(16*cap(c.members) + 8*cap(c.friends) + len(circle.Key))
	})
}

// locate calls found with the position and document of each of the circle's
// ascending nodes that has a document in the segment.
func (s *scan) locate(r *shardfmt.Reader, nodes []uint32, found func(i int, doc uint32)) {
	s.segment.Scores.Links(r).Locate(nodes, found)
	for i, node := range slices.Backward(nodes) {
		id, isNew := s.viewer.Pool.Newcomers[node]
		if !isNew {
			return
		}
		if doc, ok := s.segment.Attributes.Find(r, id); ok {
			found(i, doc)
		}
	}
}
