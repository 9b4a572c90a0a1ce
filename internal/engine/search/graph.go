package search

// NodesRequest asks for the node numbers of IDs, or for the ids of Nodes.
type NodesRequest struct {
	IDs   []string
	Nodes []uint32
	// Generation is the one that the numbers belong to. Empty means the current one.
	Generation string
}

// Nodes pairs ids with node numbers. The half that was looked up is nil where
// the graph has no such node.
type Nodes struct {
	Generation string    `json:"generation"`
	IDs        []*string `json:"ids"`
	Nodes      []*uint32 `json:"nodes"`
}

// FriendsRequest asks for the friend lists of Nodes.
type FriendsRequest struct {
	Nodes []uint32
	// Generation is the one that the numbers belong to. Empty means the current one.
	Generation string
	// MaxFriends is the longest list wanted. Nil means the limit of the same name.
	MaxFriends *int
	// Viewer, if set, is an id. That person's own list then leaves out those whom they
	// have blocked or are blocked by, as it does in their searches.
	Viewer string
}

// Friends answers for as many of the first nodes as fit in a page.
type Friends struct {
	Generation string `json:"generation"`
	// Lists ascend. One that is too long is nil.
	Lists [][]uint32 `json:"friends"`
	// Weights are parallel to Lists. A graph without weights has none.
	Weights [][]uint16 `json:"weights,omitzero"`
	Counts  []int      `json:"counts"`
}
