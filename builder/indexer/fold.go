package indexer

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsute-search/tsute/shardfmt"
)

// nodesPerRead is how many nodes' ids or lists are fetched together.
const nodesPerRead = 1 << 16

// fold returns a graph as one blob without layers, just as a build of its edges
// would write it. Whoever has no edge left is no longer in it.
func (w *work) fold(ctx context.Context, rel relation, ref *shardfmt.GraphRef) (folded *shardfmt.GraphRef, err error) {
	if ref == nil || len(ref.Layers) == 0 {
		return ref, nil
	}
	w.meter.start("folding the "+rel.label, int64(ref.Nodes), "nodes")
	err = w.cache.WithGraph(ctx, w.index.Name(), ref, func(g *shardfmt.Graph) error {
		ids, nodes, err := connected(ctx, g, rel)
		if err != nil {
			return err
		}
		order := sortedOrder(len(nodes), ids.at)
		c := &listCopier{graph: g, meter: w.meter, nodes: make([]uint32, len(order)), renumbered: make([]uint32, g.Len())}
		for node, number := range order {
			c.nodes[node], c.renumbered[nodes[number]] = nodes[number], uint32(node)
		}
		folded, err = w.putGraph(ctx, rel, len(order), func(node int) string { return ids.at(order[node]) }, c.writeLists)
		return err
	})
	return folded, err
}

// connected lists the nodes that have an edge, and their ids.
func connected(ctx context.Context, g *shardfmt.Graph, rel relation) (ids stringList, nodes []uint32, err error) {
	ids = newStringList()
	for first := 0; first < g.Len() && err == nil; first += nodesPerRead {
		done := len(nodes)
		err = shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			nodes = nodes[:done]
			ids.truncate(done)
			for node := uint32(first); int(node) < min(first+nodesPerRead, g.Len()); node++ {
				if id := g.ID(r, node); g.Degree(r, node) > 0 || rel.directed && len(g.Followers(r, node)) > 0 {
					nodes = append(nodes, node)
					ids.push(id)
				}
			}
		})
	}
	return ids, nodes, err
}

// listCopier gives a graph's lists to another that numbers its nodes afresh.
type listCopier struct {
	graph *shardfmt.Graph
	meter *meter
	// nodes has the old number of each new node, and renumbered the reverse.
	nodes, renumbered []uint32
}

func (c *listCopier) writeLists(ctx context.Context, out *shardfmt.GraphWriter, forwards, _ bool) (written int64, err error) {
	read := c.graph.Followers
	if forwards {
		read = c.graph.Friends
	}
	var entries []uint32
	var ends []int
	for nodes := range slices.Chunk(c.nodes, nodesPerRead) {
		err := shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			entries, ends = entries[:0], append(ends[:0], 0)
			for _, node := range nodes {
				for _, entry := range read(r, node) {
					entries = append(entries, c.renumbered[entry])
				}
				ends = append(ends, len(entries))
			}
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		for i := range nodes {
			list := entries[ends[i]:ends[i+1]]
			slices.Sort(list)
			out.Add(list)
		}
		if written += int64(len(entries)); forwards {
			c.meter.add(int64(len(nodes)))
		}
	}
	return written, nil
}
