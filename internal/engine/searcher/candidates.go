package searcher

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/shardfmt"
)

// Candidates are people of whom a merger needs to know whether a viewer may see them.
type Candidates struct {
	// Search supplies what query.Rule reads.
	Search *search.Request
	// Pool has the viewer's friends but no Nodes or Scores. It is nil unless the
	// visibility rule asks for friends.
	Pool *Pool
	// Nodes ascend, and have no newcomers among them. IDs may be anyone's.
	Nodes []uint32
	IDs   []string
}

// Visible returns, in no order, the positions of the candidates who have a document in
// the shard that the viewer may see. The positions of IDs follow those of Nodes.
func (s *Searcher) Visible(ctx context.Context, shard Shard, c *Candidates) (positions []uint32, err error) {
	ss := &shardSearch{caches: s.caches, schema: shard.Schema, viewer: &Viewer{Pool: c.Pool}}
	if ss.visibility, err = s.visibilityOf(ctx, shard, c.Search); err != nil {
		return nil, err
	}
	w := acquireWorkspace(ctx)
	defer w.release()
	err = s.blobs.WithSegments(ctx, shard.Index, shard.Segments, func(segments []*shardfmt.Segment) error {
		var scanErr error
		readErr := shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			positions = nil
			for _, segment := range segments {
				var found []uint32
				scan := &scan{shardSearch: ss, segment: segment, workspace: w}
				if found, scanErr = scan.visibleAmong(ctx, r, c); scanErr != nil {
					return
				}
				positions = append(positions, found...)
			}
		})
		return cmp.Or(readErr, scanErr)
	})
	return positions, err
}

// visibleAmong is Visible for one segment. The rule is prepared whether or not a candidate
// is there, so that neither a failure nor a wait tells a hidden person from an unknown one.
func (s *scan) visibleAmong(ctx context.Context, r *shardfmt.Reader, c *Candidates) ([]uint32, error) {
	if err := s.prepareViewer(ctx, r); err != nil {
		return nil, err
	}
	docs := make([]uint32, len(c.Nodes)+len(c.IDs))
	var positions []uint32
	found := func(position int, doc uint32) {
		positions = append(positions, uint32(position))
		docs[position] = doc
	}
	if len(c.Nodes) > 0 {
		s.segment.Scores.Links(r).Locate(c.Nodes, found)
	}
	for i, id := range c.IDs {
		if doc, ok := s.segment.Attributes.Find(r, id); ok {
			found(len(c.Nodes)+i, doc)
		}
	}
	if r.Incomplete() {
		return nil, nil
	}
	return slices.DeleteFunc(positions, func(position uint32) bool { return !s.sees(docs[position]) }), ctx.Err()
}

// sees reports whether a document of the segment is there for the viewer to see.
func (s *scan) sees(doc uint32) bool {
	return !s.segment.Deleted.Has(doc) && matchesDoc(s.visible, doc)
}
