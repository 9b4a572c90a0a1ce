package graph

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/tsute-search/tsute/builder/tiers"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/shardfmt"
)

func (rel Relation) newLayer() *shardfmt.LayerData {
	l := &shardfmt.LayerData{Friends: map[uint32]shardfmt.Adjacency{}}
	if rel.Directed {
		l.Followers = map[uint32]shardfmt.Adjacency{}
	}
	return l
}

// Change returns a graph, which may be nil, with some changes of edges laid over it as a layer.
// It returns ref itself if they change nothing.
func Change(ctx context.Context, w *workspace.Workspace, rel Relation, ref *shardfmt.GraphRef, changes []shardfmt.Change) (*shardfmt.GraphRef, error) {
	if len(changes) == 0 {
		return ref, nil
	}
	var d *delta
	err := w.ReadGraph(ctx, ref, func(r *shardfmt.Reader, g *shardfmt.Graph) { d = newDelta(r, g, rel, changes) })
	if err != nil || len(d.Friends) == 0 {
		return ref, err
	}
	next := *cmp.Or(ref, new(shardfmt.GraphRef))
	next.Nodes += len(d.IDs)
	next.Edges += d.edges
	return mergeLayers(ctx, w, rel, next, tiers.LayersToAbsorb(next.Layers, d.bytes), d.LayerData)
}

// CountEffective returns how many edges some changes would add to a graph or give another
// weight, or else remove from it. They must not both add and remove. The graph may be nil.
func CountEffective(ctx context.Context, b workspace.Blobs, rel Relation, ref *shardfmt.GraphRef, changes []shardfmt.Change) (n int, err error) {
	err = b.ReadGraph(ctx, ref, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		d := newDelta(r, g, rel, changes)
		n = int(max(d.edges, -d.edges)) + d.reweighed(rel)
	})
	return n, err
}

// MergeLayers returns a graph with one layer in place of its last n.
func MergeLayers(ctx context.Context, w *workspace.Workspace, rel Relation, ref *shardfmt.GraphRef, n int) (*shardfmt.GraphRef, error) {
	return mergeLayers(ctx, w, rel, *ref, n, rel.newLayer())
}

// mergeLayers is MergeLayers with a new layer on top, which is merged with the others.
func mergeLayers(ctx context.Context, w *workspace.Workspace, rel Relation, ref shardfmt.GraphRef, n int, top *shardfmt.LayerData) (*shardfmt.GraphRef, error) {
	staying := len(ref.Layers) - n
	var merged *shardfmt.LayerData
	err := w.ReadGraph(ctx, &ref, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		merged = rel.newLayer()
		for _, l := range g.Layers()[staying:] {
			l.CopyTo(r, merged)
		}
	})
	if err != nil {
		return nil, err
	}
	merged.IDs = append(merged.IDs, top.IDs...)
	maps.Copy(merged.Friends, top.Friends)
	maps.Copy(merged.Followers, top.Followers)
	layer, err := w.PutBlob(ctx, rel.Label+"-layer", func(out io.Writer) (shardfmt.BlobRef, error) { return shardfmt.WriteLayer(out, merged) })
	next := ref
	next.Layers = append(slices.Clip(ref.Layers[:staying]), layer)
	return &next, err
}
