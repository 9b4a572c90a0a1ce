package indexer

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// relation is one of an index's two graphs.
type relation struct {
	label    string
	directed bool
}

var blocking = relation{"blocks", true}

func friendships(s *schema.Schema) relation { return relation{"graph", s.Graph.Directed} }

func (rel relation) newLayer() *shardfmt.LayerData {
	l := &shardfmt.LayerData{Friends: map[uint32][]uint32{}}
	if rel.directed {
		l.Followers = map[uint32][]uint32{}
	}
	return l
}

// changeGraph lays changes of edges over a graph, which may be nil. It returns
// ref itself if they change nothing.
func (w *work) changeGraph(ctx context.Context, rel relation, ref *shardfmt.GraphRef, changes []shardfmt.Change) (*shardfmt.GraphRef, error) {
	if len(changes) == 0 {
		return ref, nil
	}
	under := cmp.Or(ref, new(shardfmt.GraphRef))
	var d *difference
	err := w.cache.WithGraph(ctx, w.index.Name(), under, func(g *shardfmt.Graph) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { d = newDifference(r, g, rel, changes) })
	})
	if err != nil || len(d.Friends) == 0 {
		return ref, err
	}
	next := *under
	next.Nodes, next.Edges = next.Nodes+len(d.IDs), next.Edges+d.edges
	return w.mergeLayers(ctx, rel, &next, layersToAbsorb(next.Layers, d.bytes), d.LayerData)
}

// mergeLayers returns a graph with one layer in place of its last n, which also
// has what top has.
func (w *work) mergeLayers(ctx context.Context, rel relation, ref *shardfmt.GraphRef, n int, top *shardfmt.LayerData) (*shardfmt.GraphRef, error) {
	var merged *shardfmt.LayerData
	staying := len(ref.Layers) - n
	err := w.cache.WithGraph(ctx, w.index.Name(), ref, func(g *shardfmt.Graph) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			merged = rel.newLayer()
			for _, l := range g.Layers()[staying:] {
				l.CopyTo(r, merged)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	merged.IDs = append(merged.IDs, top.IDs...)
	maps.Copy(merged.Friends, top.Friends)
	maps.Copy(merged.Followers, top.Followers)
	layer, err := w.putBlob(ctx, rel.label+"-layer", func(out io.Writer) (shardfmt.BlobRef, error) { return shardfmt.WriteLayer(out, merged) })
	next := *ref
	next.Layers = append(slices.Clip(ref.Layers[:staying]), layer)
	return &next, err
}

func addsEdge(c shardfmt.Change) bool { return c.Op == shardfmt.Link || c.Op == shardfmt.Block }
