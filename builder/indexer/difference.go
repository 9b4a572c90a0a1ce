package indexer

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

// difference is the layer that some changes make of a graph.
type difference struct {
	*shardfmt.LayerData
	edges, bytes int64

	r     *shardfmt.Reader
	graph *shardfmt.Graph
	// known counts the graph's nodes, after which come those in added.
	known uint32
	added map[string]uint32
}

// step puts an entry in a node's list, or takes it out.
type step struct {
	node, entry uint32
	present     bool
}

func newDifference(r *shardfmt.Reader, g *shardfmt.Graph, rel relation, changes []shardfmt.Change) *difference {
	d := &difference{LayerData: rel.newLayer(), r: r, graph: g, known: uint32(g.Len()), added: map[string]uint32{}}
	forwards := d.steps(changes)
	backwards := make([]step, len(forwards))
	for i, s := range forwards {
		backwards[i] = step{s.entry, s.node, s.present}
	}
	if rel.directed {
		d.edges = d.take(forwards, d.Friends, g.Friends)
		d.take(backwards, d.Followers, g.Followers)
		return d
	}
	both := make([]step, 0, 2*len(forwards))
	for i := range forwards {
		both = append(both, forwards[i], backwards[i])
	}
	d.edges = d.take(both, d.Friends, g.Friends) / 2
	return d
}

// steps lists in order the edges that come and go. A delete takes first the
// edges that the graph has, and makes void all earlier changes to its id.
func (d *difference) steps(changes []shardfmt.Change) (steps []step) {
	deleted := map[string]int{} // one past the position of the last delete
	for i, c := range changes {
		if c.Op != shardfmt.Delete {
			continue
		}
		if node, ok := d.graph.Find(d.r, c.ID); ok && deleted[c.ID] == 0 {
			for _, friend := range d.graph.Friends(d.r, node) {
				steps = append(steps, step{node: node, entry: friend})
			}
			for _, follower := range d.graph.Followers(d.r, node) {
				steps = append(steps, step{node: follower, entry: node})
			}
		}
		deleted[c.ID] = i + 1
	}
	for i, c := range changes {
		if c.ID == c.To || i < deleted[c.ID] || i < deleted[c.To] {
			continue
		}
		from, fromExists := d.node(c.ID, addsEdge(c))
		if to, toExists := d.node(c.To, addsEdge(c)); fromExists && toExists {
			steps = append(steps, step{from, to, addsEdge(c)})
		}
	}
	return steps
}

func (d *difference) node(id string, add bool) (node uint32, exists bool) {
	if node, exists = d.added[id]; !exists {
		node, exists = d.graph.Find(d.r, id)
	}
	if !exists && add {
		node, exists = d.known+uint32(len(d.IDs)), true
		d.IDs, d.added[id] = append(d.IDs, id), node
	}
	return node, exists
}

// take works steps into the lists that they change, and returns how many entries
// those have gained. A node that is added gets a list in any case.
func (d *difference) take(steps []step, into map[uint32][]uint32, read func(*shardfmt.Reader, uint32) []uint32) (gained int64) {
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.entry, b.entry)) })
	for _, node := range d.added {
		into[node] = nil
	}
	for len(steps) > 0 {
		node, n := steps[0].node, 1
		for n < len(steps) && steps[n].node == node {
			n++
		}
		var old []uint32
		if node < d.known {
			old = read(d.r, node)
		}
		if list := stepped(old, steps[:n]); !slices.Equal(list, old) {
			into[node] = list
			gained += int64(len(list) - len(old))
			d.bytes += 4 * int64(len(list)+2)
		}
		steps = steps[n:]
	}
	return gained
}

// stepped returns an ascending list after steps in order of entry, of which the
// last for each entry counts.
func stepped(old []uint32, steps []step) []uint32 {
	list := make([]uint32, 0, len(old)+len(steps))
	for i, s := range steps {
		if i+1 < len(steps) && steps[i+1].entry == s.entry {
			continue
		}
		at, found := slices.BinarySearch(old, s.entry)
		if list, old = append(list, old[:at]...), old[at:]; found {
			old = old[1:]
		}
		if s.present {
			list = append(list, s.entry)
		}
	}
	return append(list, old...)
}

// countEffective returns how many edges some changes, which all add or all remove one,
// would change in a graph. That may be nil.
func countEffective(ctx context.Context, cache *blobs.Cache, index string, rel relation, ref *shardfmt.GraphRef, changes []shardfmt.Change) (n int, err error) {
	err = cache.WithGraph(ctx, index, cmp.Or(ref, new(shardfmt.GraphRef)), func(g *shardfmt.Graph) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { n = int(newDifference(r, g, rel, changes).edges) })
	})
	return max(n, -n), err
}
