// Package scorer is what the engine asks of a graph scorer, the WebAssembly module
// that finds the people closest to a viewer. Package wasmhost runs such modules,
// and docs/reference/scorer.md describes the algorithm.
package scorer

import "context"

// Host compiles scorers. The caller closes each of them.
type Host interface {
	// BuiltIn compiles the scorer that comes with tsute.
	BuiltIn(context.Context) Scorer
	// Plugin compiles an index's own scorer, which is held to limits of time and memory.
	Plugin(ctx context.Context, module []byte) (Scorer, error)
}

// Scorer computes pools. It is safe for concurrent use.
type Scorer interface {
	// Pool computes the viewer's pool. An error from g or ctx is returned as it is.
	Pool(ctx context.Context, g Graph, viewer uint32, p Params) (Pool, error)
	// Close waits for the pools being computed, and frees the compiled code.
	Close(context.Context) error
}

// Params are a schema's graph settings.
type Params struct {
	// Alpha is added to the sum of a member's weights before their score is divided among them.
	Alpha uint32
	// MaxFanout is the most friends that anyone but the viewer can have and still pass score on.
	MaxFanout uint32
	// Keep has an entry for each round after the first, two at most: how many people may stay
	// besides the viewer and their friends.
	Keep []uint32
}

// Graph supplies friend lists. Nodes are numbered from 0 to 2³²−2.
type Graph interface {
	// Len returns the number of nodes.
	Len() uint32
	// Friends returns each node's list. It is called once a round, with distinct nodes in no
	// particular order. The lists are only read, and not kept.
	Friends(ctx context.Context, nodes []uint32) ([]List, error)
}

// List is one person's friendships.
type List struct {
	// Friends are ascending and distinct.
	Friends []uint32
	// Weights are parallel to Friends, and at least 1. Nil means that they are all 1.
	Weights []uint16
}

// Pool is the people close to a viewer, who may be among them. Nodes ascend, and Scores[i] is the
// closeness of Nodes[i] times 2²².
type Pool struct {
	Nodes, Scores []uint32
}
