package merger

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/shardfmt"
)

// Nodes translates between ids and node numbers. Every error is a *search.Error.
func (m *Merger) Nodes(ctx context.Context, index string, r *search.NodesRequest) (*search.Nodes, error) {
	switch {
	case (r.IDs == nil) == (r.Nodes == nil):
		return nil, search.Errorf(search.BadRequest, "give either ids or nodes")
	case len(r.IDs) > search.MaxLookupIDs:
		return nil, tooMany("ids", len(r.IDs), search.MaxLookupIDs)
	case len(r.Nodes) > search.MaxLookupNodes:
		return nil, tooMany("nodes", len(r.Nodes), search.MaxLookupNodes)
	}
	g, err := m.namedGraph(ctx, index, r.Generation)
	if err != nil {
		return nil, err
	}
	n := len(r.IDs) + len(r.Nodes)
	found := &search.Nodes{Generation: g.nameUnder(index), IDs: make([]*string, n), Nodes: make([]*uint32, n)}
	err = m.readGraph(ctx, g, func(reader *shardfmt.Reader, graph *shardfmt.Graph) {
		for i, id := range r.IDs {
			found.IDs[i] = &id
			if node, ok := graph.Find(reader, id); ok {
				found.Nodes[i] = &node
			}
		}
		for i, node := range r.Nodes {
			found.Nodes[i] = &node
			if g.hasNode(node) {
				found.IDs[i] = new(strings.Clone(graph.ID(reader, node)))
			}
		}
	})
	if err != nil {
		return nil, classify(err)
	}
	return found, nil
}

// Friends returns friend lists, for a scorer that runs elsewhere. Every error
// is a *search.Error.
func (m *Merger) Friends(ctx context.Context, index string, r *search.FriendsRequest) (*search.Friends, error) {
	longest := search.MaxFriends
	if r.MaxFriends != nil {
		longest = min(longest, *r.MaxFriends)
	}
	switch {
	case r.Nodes == nil:
		return nil, search.Errorf(search.BadRequest, "nodes is missing")
	case len(r.Nodes) > search.MaxFriendLists:
		return nil, tooMany("nodes", len(r.Nodes), search.MaxFriendLists)
	case longest < 0:
		return nil, search.Errorf(search.BadRequest, "max_friends is negative")
	}
	g, err := m.namedGraph(ctx, index, r.Generation)
	if err != nil {
		return nil, err
	}
	for _, node := range r.Nodes {
		if !g.hasNode(node) {
			return nil, search.Errorf(search.BadRequest, "there is no node %d: generation %d has %d, numbered from 0", node, g.Generation, g.Graph.Nodes)
		}
	}
	found := &search.Friends{Generation: g.nameUnder(index)}
	var blocked []string
	if r.Viewer != "" {
		if blocked, err = m.config.Blobs.Neighbours(ctx, g.index, g.Blocks, r.Viewer); err != nil {
			return nil, classify(err)
		}
	}
	err = m.readGraph(ctx, g, func(reader *shardfmt.Reader, graph *shardfmt.Graph) {
		own := map[uint32]scorer.List{}
		if len(blocked) > 0 {
			if viewer, ok := graph.Find(reader, r.Viewer); ok {
				own[viewer] = friendsExcept(reader, graph, viewer, blocked)
			}
		}
		fillPage(found, reader, graph, r.Nodes, longest, own)
	})
	if err != nil {
		return nil, classify(err)
	}
	return found, nil
}

// readGraph waits in the queue as a search does, and then reads a generation's graph.
func (m *Merger) readGraph(ctx context.Context, g *generation, read func(*shardfmt.Reader, *shardfmt.Graph)) error {
	return m.inTurn(ctx, "", func() error { return m.config.Blobs.ReadGraph(ctx, g.index, g.Graph, read) })
}

// fillPage adds friend lists to an answer until their JSON would fill a page. The first always
// fits, since a list of MaxFriends does. A list in own replaces the graph's.
func fillPage(page *search.Friends, r *shardfmt.Reader, g *shardfmt.Graph, nodes []uint32, longest int, own map[uint32]scorer.List) {
	page.Lists, page.Weights, page.Counts = [][]uint32{}, nil, []int{}
	weighted := g.Weighted()
	bytesPerFriend := len(strconv.Itoa(g.Len())) + len(",")
	if weighted {
		page.Weights = [][]uint16{}
		bytesPerFriend += len("65535,")
	}
	room := (search.MaxPageBytes - envelopeBytes) / bytesPerFriend
	for _, node := range nodes {
		list, isOwn := own[node]
		count := len(list.Friends)
		if !isOwn {
			count = g.Degree(r, node)
		}
		if count > longest {
			list = scorer.List{}
		} else {
			room -= count
			if room < 0 {
				break
			}
			if !isOwn {
				list = friendsExcept(r, g, node, nil)
			}
			if weighted && list.Weights == nil {
				list.Weights = slices.Repeat([]uint16{1}, count)
			}
		}
		page.Lists = append(page.Lists, list.Friends)
		page.Counts = append(page.Counts, count)
		if weighted {
			page.Weights = append(page.Weights, list.Weights)
		}
	}
}

func tooMany(name string, n, limit int) error {
	return search.Errorf(search.LimitExceeded, "%s has %d entries, and the most allowed is %d", name, n, limit)
}

// namedGraph is like named, but the generation must have a graph.
func (m *Merger) namedGraph(ctx context.Context, index, name string) (*generation, error) {
	g, err := m.named(ctx, index, name)
	if err == nil && g.Graph == nil {
		return nil, search.Errorf(search.NotFound, "the index %q was built without friendships", index)
	}
	return g, err
}

// named returns the generation that a request names, or else the current one. Every
// error is a *search.Error.
func (m *Merger) named(ctx context.Context, name, generation string) (*generation, error) {
	t, err := m.resolve(ctx, name)
	if err != nil {
		return nil, classify(err)
	}
	g := t.head.Load()
	number := generation
	if t.alias != nil {
		g, number, err = m.namedIndex(ctx, t.alias, generation)
	}
	if err == nil && number != "" {
		n, parseErr := strconv.ParseUint(number, 10, 64)
		if parseErr != nil || n == 0 {
			return nil, search.Errorf(search.BadRequest, "generation must be that of an earlier answer, not %.60q", number)
		}
		g, err = m.numbered(ctx, g, n)
	}
	switch {
	case errors.Is(err, errGenerationGone):
		return nil, search.Errorf(search.CursorExpired, "generation %s is not in the store; look the ids up again in the current one", generation)
	case err != nil:
		return nil, classify(err)
	}
	return g, nil
}

// namedIndex finds the index of an alias to which a generation belongs. Without a
// generation, that is the index that serves searches without a viewer.
func (m *Merger) namedIndex(ctx context.Context, a *alias, generation string) (head *generation, number string, err error) {
	indexes := a.Shares.Indexes()
	if generation == "" {
		indexes = []string{a.Shares.Serving("")}
	} else if !qualified.MatchString(generation) {
		return nil, "", search.Errorf(search.BadRequest, "generation must be that of an earlier answer from the alias %q, as INDEX:NUMBER, not %.60q", a.name, generation)
	}
	for _, index := range indexes {
		if number, ok := search.GenerationOf(index, generation); ok {
			head, err := m.current(ctx, index)
			return head, number, a.explain(err)
		}
	}
	return nil, "", errGenerationGone
}

func (g *generation) hasNode(node uint32) bool { return int64(node) < int64(g.Graph.Nodes) }
