package wasmhost

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

// CheckPlugin finds what is wrong with a plug-in before an index depends on it, by compiling it
// and trying it on a small graph.
func CheckPlugin(ctx context.Context, module []byte, p scorer.Params) (err error) {
	s, err := NewPlugin(ctx, module)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close(context.WithoutCancel(ctx))) }()

	// Each viewer is scored twice, which shows whether an instance carries anything over from one viewer to the next.
	var pools []scorer.Pool
	for run := range 2 * trialGraph.Len() {
		viewer := run % trialGraph.Len()
		pool, err := s.Pool(ctx, trialGraph, viewer, p)
		if err != nil {
			return fmt.Errorf("in a trial on %d people, %w", trialGraph.Len(), err)
		}
		pools = append(pools, pool)
		if first := pools[viewer]; !slices.Equal(pool.Nodes, first.Nodes) || !slices.Equal(pool.Scores, first.Scores) {
			return errors.New("in a trial, it gave one viewer two different pools; tsute_start must forget earlier runs")
		}
	}
	return nil
}

// trialGraph is two triangles that share a side, a chain that hangs from them, and someone alone.
var trialGraph = listGraph{{1, 2}, {0, 2, 3}, {0, 1, 3}, {1, 2, 4}, {3, 5}, {4, 6}, {5}, {}}

type listGraph [][]uint32

func (g listGraph) Len() uint32 { return uint32(len(g)) }

func (g listGraph) Friends(_ context.Context, nodes []uint32) ([][]uint32, error) {
	lists := make([][]uint32, len(nodes))
	for i, node := range nodes {
		lists[i] = g[node]
	}
	return lists, nil
}
