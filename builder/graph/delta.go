package graph

import (
	"cmp"
	"slices"

	"github.com/tsute-search/tsute/shardfmt"
)

// delta works out the layer that some changes make. A layer has the ids that are new to
// the graph, and the whole new list of every node whose list has changed.
type delta struct {
	*shardfmt.LayerData
	// edges is how many the graph gains, and bytes about the size of the layer.
	edges, bytes int64

	r     *shardfmt.Reader
	graph *shardfmt.Graph
	// added has the nodes of the new ids. They are numbered after the graph's own.
	added map[string]uint32
}

// listEdit gives an entry in the list of its owner a weight, and puts it there if need be.
type listEdit struct {
	owner, entry uint32
	weight       uint16
}

// absent is the weight of an edit that takes its entry out.
const absent = 0

func newDelta(r *shardfmt.Reader, g *shardfmt.Graph, rel Relation, changes []shardfmt.Change) *delta {
	d := &delta{LayerData: rel.newLayer(), r: r, graph: g, added: map[string]uint32{}}
	var friends, followers []listEdit
	for _, e := range d.listEdits(changes) {
		reverse := listEdit{e.entry, e.owner, e.weight}
		friends = append(friends, e)
		if rel.Directed {
			reverse.weight = min(e.weight, 1) // Followers have no weights.
			followers = append(followers, reverse)
		} else {
			friends = append(friends, reverse)
		}
	}
	entries := d.apply(friends, d.Friends, friendsTable)
	if rel.Directed {
		entries += d.apply(followers, d.Followers, followersTable)
	}
	d.edges = entries / 2
	return d
}

// listEdits returns, in order, an edit of the list of friends for each edge that is set or goes.
// A delete, an UnlinkAll or an UnblockAll of a person removes all their stored edges, and voids the earlier changes to them.
func (d *delta) listEdits(changes []shardfmt.Change) (edits []listEdit) {
	voidBefore := map[string]int{} // by id, the position after its last delete
	for i, c := range changes {
		if c.Op != shardfmt.Delete && c.Op != shardfmt.UnlinkAll && c.Op != shardfmt.UnblockAll {
			continue
		}
		if node, ok := d.graph.Find(d.r, c.ID); ok && voidBefore[c.ID] == 0 {
			for _, friend := range d.graph.Friends(d.r, node) {
				edits = append(edits, listEdit{owner: node, entry: friend})
			}
			for _, follower := range d.graph.Followers(d.r, node) {
				edits = append(edits, listEdit{owner: follower, entry: node})
			}
		}
		voidBefore[c.ID] = i + 1
	}
	for i, c := range changes {
		if c.ID == c.To || i < voidBefore[c.ID] || i < voidBefore[c.To] {
			continue
		}
		adds := c.Op == shardfmt.Link || c.Op == shardfmt.Block
		from, fromExists := d.node(c.ID, adds)
		to, toExists := d.node(c.To, adds)
		if !fromExists || !toExists {
			continue
		}
		edit := listEdit{from, to, absent}
		if adds {
			edit.weight = c.EdgeWeight()
		}
		edits = append(edits, edit)
	}
	return edits
}

// node returns the node of an id. If it has none, and create is set, it gets a new one.
func (d *delta) node(id string, create bool) (node uint32, exists bool) {
	if node, ok := d.added[id]; ok {
		return node, true
	}
	if node, ok := d.graph.Find(d.r, id); ok || !create {
		return node, ok
	}
	d.added[id] = uint32(d.graph.Len() + len(d.IDs))
	d.IDs = append(d.IDs, id)
	return d.added[id], true
}

// apply puts in lists those of a table that some edits change, and returns how many entries those
// have gained. A new node gets a list even if it ends up empty.
func (d *delta) apply(edits []listEdit, lists map[uint32]shardfmt.Adjacency, table int) (gained int64) {
	slices.SortStableFunc(edits, func(a, b listEdit) int { return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.entry, b.entry)) })
	for _, node := range d.added {
		lists[node] = shardfmt.Adjacency{}
	}
	for len(edits) > 0 {
		owner, n := edits[0].owner, 1
		for n < len(edits) && edits[n].owner == owner {
			n++
		}
		var old shardfmt.Adjacency
		if int(owner) < d.graph.Len() {
			old = readList(d.r, d.graph, table, owner)
		}
		if list := edited(old, edits[:n]); !equalLists(list, old) {
			lists[owner] = list
			gained += int64(len(list.Nodes) - len(old.Nodes))
			d.bytes += int64(4*(len(list.Nodes)+2) + 2*len(list.Weights))
		}
		edits = edits[n:]
	}
	return gained
}

// edited merges a list with its edits, which are in order of entry. Of several
// edits of one entry, the last counts.
func edited(old shardfmt.Adjacency, edits []listEdit) shardfmt.Adjacency {
	list := shardfmt.Adjacency{Nodes: make([]uint32, 0, len(old.Nodes)+len(edits))}
	weighted := old.Weights != nil || slices.ContainsFunc(edits, func(e listEdit) bool { return e.weight > 1 })
	done := 0 // how many of the old entries have been kept or dropped
	keepUpTo := func(end int) {
		list.Nodes = append(list.Nodes, old.Nodes[done:end]...)
		for i := done; weighted && i < end; i++ {
			list.Weights = append(list.Weights, old.Weight(i))
		}
		done = end
	}
	for i, e := range edits {
		if i+1 < len(edits) && edits[i+1].entry == e.entry {
			continue
		}
		at, found := slices.BinarySearch(old.Nodes, e.entry)
		keepUpTo(at)
		if found {
			done++
		}
		if e.weight == absent {
			continue
		}
		list.Nodes = append(list.Nodes, e.entry)
		if weighted {
			list.Weights = append(list.Weights, e.weight)
		}
	}
	keepUpTo(len(old.Nodes))
	return list
}

// reweighed counts the edges that stay, with another weight.
func (d *delta) reweighed(rel Relation) (n int) {
	for owner, list := range d.Friends {
		if int(owner) >= d.graph.Len() {
			continue
		}
		old := d.graph.FriendList(d.r, owner)
		for i, friend := range list.Nodes {
			at, found := slices.BinarySearch(old.Nodes, friend)
			if found && old.Weight(at) != list.Weight(i) && (rel.Directed || owner < friend) {
				n++
			}
		}
	}
	return n
}

func equalLists(a, b shardfmt.Adjacency) bool {
	if !a.Weighted() && !b.Weighted() {
		return slices.Equal(a.Nodes, b.Nodes)
	}
	return slices.Equal(a.Nodes, b.Nodes) && slices.Equal(a.Weights, b.Weights)
}
