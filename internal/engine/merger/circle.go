package merger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// circle is a viewer's place in the graph.
type circle struct {
	searcher.Pool
	node uint32
	// anyone says that the pool is a plug-in's, whose members need not be within three hops.
	anyone bool
}

type circleKey struct {
	graph, viewer string
	// blocks is 0 if none apply.
	blocks uint64
}

// circle returns the viewer's circle in a generation, or nil if they are not in its graph.
func (c *call) circle(ctx context.Context, g *generation) (*circle, error) {
	if g.Graph == nil {
		return nil, nil
	}
	key := circleKey{graph: g.graphKey, viewer: c.viewerID}
	var blocks *shardfmt.GraphRef
	if !c.request.Unrestricted && g.Blocks != nil {
		blocks, key.blocks = g.Blocks, g.blocksSum
	}
	return c.merger.circles.Get(ctx, key, func() (found *circle, size int64, err error) {
		blocked, err := c.merger.config.Blobs.Neighbours(ctx, g.index, blocks, c.viewerID)
		if err != nil {
			return nil, 0, err
		}
		err = c.merger.config.Blobs.WithGraph(ctx, g.index, g.Graph, func(graph *shardfmt.Graph) error {
			found, err = c.merger.findCircle(ctx, g, graph, c.viewerID, blocked)
			return err
		})
		size = int64(len(c.viewerID))
		if found != nil {
			size += int64(len(found.Key)) + 4*int64(cap(found.Nodes)+cap(found.Scores)+cap(found.Friends))
			for _, id := range found.Newcomers {
				size += int64(32 + len(id))
			}
		}
		return found, size, err
	})
}

func (m *Merger) findCircle(ctx context.Context, g *generation, graph *shardfmt.Graph, id string, blocked []string) (*circle, error) {
	var found *circle
	var degree int
	err := shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		if node, ok := graph.Find(r, id); ok {
			found = &circle{node: node, anyone: g.Scorer != nil}
			degree = graph.Degree(r, node)
			if degree <= search.MaxFriends {
				found.Friends = friendsExcept(r, graph, node, blocked)
			}
		}
	})
	if err != nil || found == nil {
		return nil, err
	}
	if degree > search.MaxFriends {
		return nil, search.Errorf(search.LimitExceeded, "the viewer has %d friends, and the limit is %d", degree, search.MaxFriends)
	}

	var pool scorer.Pool
	params := g.Schema.Graph
	err = m.withScorer(ctx, g, func(s scorer.Scorer) (poolErr error) {
		// The scorer copies lists out of the mapping, so it too runs under Read.
		err := shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			graph.Friends(r, found.node)
			pool, poolErr = s.Pool(ctx, friendLists{graph, found}, found.node, scorer.Params{Alpha: params.Alpha, MaxFanout: params.MaxFanout, Keep: params.Keep})
		})
		return cmp.Or(err, poolErr)
	})
	if err != nil {
		return nil, err
	}
	found.Key = fmt.Sprintf("%s %x %s", g.graphKey, digestOf(found.Friends), id)
	found.Nodes, found.Scores = pool.Nodes, pool.Scores
	if self, ok := slices.BinarySearch(pool.Nodes, found.node); ok {
		found.Nodes, found.Scores = slices.Delete(pool.Nodes, self, self+1), slices.Delete(pool.Scores, self, self+1)
	}
	return found, shardfmt.Read(ctx, func(r *shardfmt.Reader) { found.Newcomers = newcomers(r, graph, found.Nodes, found.Friends) })
}

// friendsExcept returns a copy of a viewer's list without the people whom they have
// blocked or are blocked by. For the viewer, a block ends the friendship.
func friendsExcept(r *shardfmt.Reader, g *shardfmt.Graph, viewer uint32, blocked []string) []uint32 {
	gone := map[uint32]bool{}
	for _, id := range blocked {
		if node, ok := g.Find(r, id); ok {
			gone[node] = true
		}
	}
	friends := append([]uint32{}, g.Friends(r, viewer)...)
	return slices.DeleteFunc(friends, func(friend uint32) bool { return gone[friend] })
}

func digestOf(nodes []uint32) [sha256.Size]byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, nodes) // it fails only for other types
	return sha256.Sum256(encoded)
}

// newcomers returns the ids of those in some ascending lists whom layers added.
func newcomers(r *shardfmt.Reader, g *shardfmt.Graph, lists ...[]uint32) map[uint32]string {
	ids := map[uint32]string{}
	for _, nodes := range lists {
		first, _ := slices.BinarySearch(nodes, uint32(g.Ordered()))
		for _, node := range nodes[first:] {
			ids[node] = strings.Clone(g.ID(r, node))
		}
	}
	return ids
}

// friendLists feeds the scorer with the graph as a viewer has it.
type friendLists struct {
	graph  *shardfmt.Graph
	viewer *circle
}

func (f friendLists) Len() uint32 { return uint32(f.graph.Len()) }

func (f friendLists) Friends(ctx context.Context, nodes []uint32) ([][]uint32, error) {
	lists := make([][]uint32, len(nodes))
	return lists, shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		for i, node := range nodes {
			if node == f.viewer.node {
				lists[i] = f.viewer.Friends
			} else {
				lists[i] = f.graph.Friends(r, node)
			}
		}
	})
}
