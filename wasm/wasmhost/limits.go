package wasmhost

import (
	"context"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

const (
	// MaxPluginBytes is the size of the largest plug-in, which still fits a Lambda function's answer.
	MaxPluginBytes = 4 << 20

	maxMemoryBytes = 128 << 20
	pageBytes      = 64 << 10
)

// limits bound one run of a plug-in. The built-in scorer has none.
type limits struct {
	time          time.Duration
	rounds, lists int
	members       int
}

// The pool has room for the most friends that a viewer may have, and as many others.
var pluginLimits = limits{time: 2 * time.Second, rounds: 8, lists: 500_000, members: 200_000}

// enter runs the module's code. A plug-in is stopped when ctx ends or its time is up.
func (in *instance) enter(ctx context.Context, code func(context.Context) error) error {
	if in.limits == nil {
		return in.trapped(code(ctx))
	}
	began := time.Now()
	timed, cancel := context.WithTimeout(ctx, in.limits.time-in.used.time)
	defer cancel()
	err := code(timed)
	in.used.time += time.Since(began)
	// The deadline is checked first: once it has passed, wazero may be closing the module
	// even though the code got to its end.
	switch {
	case timed.Err() == nil:
		return in.trapped(err)
	case ctx.Err() != nil:
		in.broken = true
		return ctx.Err()
	default:
		return in.fail("it ran past the time limit of %v", in.limits.time)
	}
}

// checkRequest holds a plug-in's request for friend lists to the limits.
func (in *instance) checkRequest(nodes []uint32, g scorer.Graph) error {
	if in.limits == nil {
		return nil
	}
	in.used.rounds++
	if in.used.rounds > in.limits.rounds {
		return in.fail("it went past the limit of %d rounds", in.limits.rounds)
	}
	in.used.lists += len(nodes)
	if in.used.lists > in.limits.lists {
		return in.fail("it asked for %d friend lists, and the limit is %d", in.used.lists, in.limits.lists)
	}
	return in.checkNodes("request", slices.Sorted(slices.Values(nodes)), g)
}

// checkPool holds a plug-in's result to the limits.
func (in *instance) checkPool(nodes []uint32, g scorer.Graph) error {
	if in.limits == nil {
		return nil
	}
	if len(nodes) > in.limits.members {
		return in.fail("its pool has %d people, and the limit is %d", len(nodes), in.limits.members)
	}
	return in.checkNodes("pool", nodes, g)
}

func (in *instance) checkNodes(record string, ascending []uint32, g scorer.Graph) error {
	count := g.Len()
	for i, node := range ascending {
		switch {
		case node >= count:
			return in.fail("its %s has node %d, which is not in the graph", record, node)
		case i > 0 && node == ascending[i-1]:
			return in.fail("its %s has node %d twice", record, node)
		case i > 0 && node < ascending[i-1]:
			return in.fail("its %s is out of order, with node %d after %d", record, node, ascending[i-1])
		}
	}
	return nil
}
