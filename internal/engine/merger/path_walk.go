package merger

import (
	"context"

	"github.com/bits-and-blooms/bitset"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/shardfmt"
)

// pathWalk is a breadth-first search from both ends of a path. Each step adds a level to the
// side whose last level has fewer friendships to read, until the two last levels meet.
//
// Under a visibility rule, the searchers are asked about a level just before it is expanded,
// and about the people at whom the sides meet. The last levels, which are the largest, are
// thus seldom sent whole.
type pathWalk struct {
	sight
	// budget is how many more friendships may be read.
	budget            int
	forward, backward side
}

// side is all who have been reached from one end.
type side struct {
	list   func(*shardfmt.Graph, *shardfmt.Reader, uint32) []uint32
	length func(*shardfmt.Graph, *shardfmt.Reader, uint32) int
	// levels has the ascending nodes at each distance from the end, which is the first.
	levels [][]uint32
	// reached has those of every level, and those whom a chain may not pass through.
	reached *bitset.BitSet
	// cost is the number of friendships that the last level has, or unmeasured.
	cost int
}

const unmeasured = -1

func (s *side) last() []uint32 { return s.levels[len(s.levels)-1] }

// mayHide reports whether the rule may hide someone in a side's last level. The ends and
// the levels that have been expanded have nobody hidden.
func (w *pathWalk) mayHide(s *side) bool { return w.rule != nil && len(s.levels) > 1 }

var errPathBudget = search.Errorf(search.LimitExceeded,
	"finding a path between these two people would read more than the limit of %d friendships", search.MaxPathFriendships)

// noChain stands for the hops to someone whom no chain of at most MaxPathHops reaches.
const noChain = -1

// meet walks from the viewer and from a visible target until the sides meet. It returns the
// length of the shortest chains, and the people at whom the sides met.
func (w *pathWalk) meet(ctx context.Context, target string) (hops int, meeting []uint32, err error) {
	if inGraph, err := w.start(ctx, target); err != nil || !inGraph {
		return noChain, nil, err
	}
	for hops = 1; len(w.forward.last()) > 0 && len(w.backward.last()) > 0; hops++ {
		if meeting, err = w.inBothSides(ctx); err != nil {
			return noChain, nil, err
		}
		if len(meeting) > 0 {
			return hops, meeting, nil
		}
		if hops == search.MaxPathHops {
			break
		}
		if err := w.step(ctx); err != nil {
			return noChain, nil, err
		}
	}
	return noChain, nil, nil
}

// start puts the viewer's friends on one side, and the target on the other.
func (w *pathWalk) start(ctx context.Context, id string) (inGraph bool, err error) {
	var blocked []string
	if !w.request.Unrestricted {
		if blocked, err = w.merger.config.Blobs.Neighbours(ctx, w.index, w.Blocks, w.viewerID); err != nil {
			return false, w.tolerate(ctx, "graph", err)
		}
	}
	var target uint32
	var barred *bitset.BitSet
	err = w.readGraph(ctx, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		target, inGraph = g.Find(r, id)
		barred = bitset.New(uint(g.Len())).Set(uint(w.viewer.node))
		for _, id := range blocked {
			if node, ok := g.Find(r, id); ok {
				barred.Set(uint(node))
			}
		}
	})
	if err != nil || !inGraph {
		return false, err
	}
	w.backward = side{
		list: (*shardfmt.Graph).Followers, length: (*shardfmt.Graph).InDegree,
		levels: [][]uint32{{target}}, reached: barred.Clone().Set(uint(target)), cost: unmeasured,
	}
	w.forward = side{
		list: (*shardfmt.Graph).Friends, length: (*shardfmt.Graph).Degree,
		levels: [][]uint32{{w.viewer.node}}, reached: barred,
	}
	w.forward.addLevel(w.forward.unreached([][]uint32{w.viewer.Friends}))
	return true, nil
}

// step adds a level to the cheaper side.
func (w *pathWalk) step(ctx context.Context) error {
	s, err := w.cheaperSide(ctx)
	if err != nil {
		return err
	}
	if w.mayHide(s) {
		if s.levels[len(s.levels)-1], err = w.visibleAmong(ctx, s.last()); err != nil {
			return err
		}
		s.cost = unmeasured
	}
	if err := w.measure(ctx, s); err != nil {
		return err
	}
	w.budget -= s.cost
	if w.budget < 0 {
		return errPathBudget
	}
	var next *bitset.BitSet
	err = w.readGraph(ctx, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		lists := make([][]uint32, len(s.last()))
		for i, node := range s.last() {
			lists[i] = s.list(g, r, node)
		}
		if !r.Incomplete() {
			next = s.unreached(lists)
		}
	})
	if err != nil {
		return err
	}
	s.addLevel(next)
	return ctx.Err()
}

// cheaperSide measures the shorter level first. That often settles it, since reading a
// list costs something even if it is empty.
func (w *pathWalk) cheaperSide(ctx context.Context) (*side, error) {
	short, long := &w.backward, &w.forward
	if len(short.last()) > len(long.last()) {
		short, long = long, short
	}
	if err := w.measure(ctx, short); err != nil || short.cost <= len(long.last()) {
		return short, err
	}
	if err := w.measure(ctx, long); err != nil || short.cost <= long.cost {
		return short, err
	}
	return long, nil
}

// measure counts the friendships of a side's last level, without reading them.
func (w *pathWalk) measure(ctx context.Context, s *side) error {
	if s.cost != unmeasured {
		return nil
	}
	return w.readGraph(ctx, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		s.cost = 0
		for _, node := range s.last() {
			s.cost += s.length(g, r, node)
		}
	})
}

// unreached returns the nodes in some lists that the side has not come to before.
func (s *side) unreached(lists [][]uint32) *bitset.BitSet {
	nodes := bitset.New(s.reached.Len())
	for _, list := range lists {
		for _, node := range list {
			nodes.Set(uint(node))
		}
	}
	nodes.InPlaceDifference(s.reached)
	return nodes
}

func (s *side) addLevel(nodes *bitset.BitSet) {
	level := make([]uint32, 0, nodes.Count())
	for node := range nodes.EachSet() {
		level = append(level, uint32(node))
	}
	s.levels = append(s.levels, level)
	s.reached.InPlaceUnion(nodes)
	s.cost = unmeasured
}

// inBothSides returns the people in both last levels through whom a chain may pass.
func (w *pathWalk) inBothSides(ctx context.Context) ([]uint32, error) {
	both := common(w.forward.last(), w.backward.last())
	if len(both) > 0 && w.mayHide(&w.forward) && w.mayHide(&w.backward) {
		return w.visibleAmong(ctx, both)
	}
	return both, nil
}
