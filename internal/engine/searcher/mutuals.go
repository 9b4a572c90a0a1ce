package searcher

import (
	"context"
	"math"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/shardfmt"
)

// Count reads the friends of those in Through, and counts how many of them each person has.
func (w *Walk) Count(ctx context.Context, blobs Blobs, index string) (m *Mutuals, err error) {
	err = blobs.ReadGraph(ctx, index, w.Graph, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		lists := make([][]uint32, len(w.Through))
		for i, friend := range w.Through {
			lists[i] = g.Friends(r, friend)
		}
		if r.Incomplete() {
			return
		}
		m = countNodes(lists, w.Viewer)
		m.Newcomers = Newcomers(r, g, m.Nodes)
	})
	return m, err
}

// countNodes counts the ascending lists that each node is in, leaving one node out.
// It takes the nodes a window at a time, so that its counters stay in the processor's
// cache, and the nodes come out in order without a sort.
func countNodes(lists [][]uint32, except uint32) *Mutuals {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	seen := w.push()
	defer w.pop()
	m := new(Mutuals)
	for window := firstWindow(lists); window != noWindow; window = firstWindow(lists) {
		seen.Clear()
		for i, list := range lists {
			for ; len(list) > 0 && list[0]>>docset.Shift == window; list = list[1:] {
				low := uint16(list[0])
				if !seen.Has(low) {
					seen.Add(low)
					w.counts[low] = 0
				}
				w.counts[low]++
			}
			lists[i] = list
		}
		for _, low := range seen.List(&w.list) {
			if node := window<<docset.Shift | uint32(low); node != except {
				m.Nodes = append(m.Nodes, node)
				m.Counts = append(m.Counts, w.counts[low])
			}
		}
	}
	return m
}

const noWindow = math.MaxUint32

// firstWindow returns the window of the lowest node in some ascending lists.
func firstWindow(lists [][]uint32) uint32 {
	window := uint32(noWindow)
	for _, list := range lists {
		if len(list) > 0 {
			window = min(window, list[0]>>docset.Shift)
		}
	}
	return window
}

// Bytes estimates the memory that m takes. It may be nil.
func (m *Mutuals) Bytes() int64 {
	if m == nil {
		return 0
	}
	size := 4 * (cap(m.Nodes) + cap(m.Counts))
	for _, id := range m.Newcomers {
		size += 32 + len(id)
	}
	return int64(size)
}

// mutualsOf returns the mutuals that came with a request, or else reads them from the graph.
func (s *Searcher) mutualsOf(ctx context.Context, index string, second *SecondDegree) (*Mutuals, error) {
	if second == nil {
		return nil, nil
	}
	if second.Mutuals != nil {
		return second.Mutuals, nil
	}
	return s.mutuals.Get(ctx, second.Key, func() (*Mutuals, int64, error) {
		m, err := second.Walk.Count(ctx, s.blobs, index)
		return m, int64(len(second.Key)) + m.Bytes(), err
	})
}
