// Package wasmhost runs the built-in scorer, or a plug-in in its place, on wazero.
// docs/reference/scorer.md describes the algorithm and the ABI.
package wasmhost

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"golang.org/x/sync/semaphore"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/wasm"
)

const (
	// An instance is held while its lists are fetched, so more are useful than there are cores.
	instancesPerCore = 4
	// WebAssembly memory never shrinks: an instance that outgrows this is not used again.
	maxIdleBytes = 16 << 20
	// maxCuts is the most entries of Params.Keep, for which tsute_start has two arguments.
	maxCuts = 2
)

// Host is the scorer.Host that runs modules on wazero.
type Host struct{}

// BuiltIn calls New.
func (Host) BuiltIn(ctx context.Context) scorer.Scorer { return New(ctx) }

// Plugin calls NewPlugin.
func (Host) Plugin(ctx context.Context, module []byte) (scorer.Scorer, error) {
	return NewPlugin(ctx, module)
}

// Scorer computes pools. It is safe for concurrent use.
type Scorer struct {
	runtime wazero.Runtime
	// compiled waits for the module to be compiled.
	compiled func() (wazero.CompiledModule, error)
	limits   *limits // nil for the built-in module
	capacity int64
	turns    *semaphore.Weighted // one is held for each instance in use

	mu   sync.Mutex
	idle []*instance // a stack, because the instance used last is still in the processor's cache
}

// New returns the built-in scorer. The module is compiled meanwhile, so a new process can
// read its index in that time. The first pool waits for it.
func New(ctx context.Context) *Scorer {
	// WithCloseOnContextDone would slow every loop severalfold. The module's calls are short, and
	// the context is checked between them.
	rt := wazero.NewRuntime(ctx)
	compiled := sync.OnceValues(func() (wazero.CompiledModule, error) {
		module, err := rt.CompileModule(context.WithoutCancel(ctx), wasm.Module)
		if err != nil {
			return nil, fmt.Errorf("compile the graph scorer: %w", err)
		}
		return module, nil
	})
	go func() { _, _ = compiled() }() // any error goes to each pool
	return newScorerOf(rt, compiled, nil)
}

func newScorerOf(rt wazero.Runtime, compiled func() (wazero.CompiledModule, error), l *limits) *Scorer {
	capacity := int64(instancesPerCore * runtime.GOMAXPROCS(0))
	return &Scorer{runtime: rt, compiled: compiled, limits: l, capacity: capacity, turns: semaphore.NewWeighted(capacity)}
}

// Pool computes the viewer's pool. An error from g or ctx is returned as it is.
func (s *Scorer) Pool(ctx context.Context, g scorer.Graph, viewer uint32, p scorer.Params) (scorer.Pool, error) {
	if len(p.Keep) > maxCuts {
		return scorer.Pool{}, fmt.Errorf("graph.keep has %d entries; the limit is %d", len(p.Keep), maxCuts)
	}
	if err := s.turns.Acquire(ctx, 1); err != nil {
		return scorer.Pool{}, err
	}
	defer s.turns.Release(1)

	in := s.takeIdle()
	if in == nil {
		var err error
		if in, err = s.instantiate(ctx); err != nil {
			return scorer.Pool{}, err
		}
	}
	defer s.putBack(ctx, in)
	return in.run(ctx, g, viewer, p)
}

// Close waits for the pools being computed, then frees the module and its instances.
func (s *Scorer) Close(ctx context.Context) error {
	if err := s.turns.Acquire(ctx, s.capacity); err != nil {
		return err
	}
	defer s.turns.Release(s.capacity)
	s.idle = nil
	_, _ = s.compiled() // the runtime must outlast the compiler
	return s.runtime.Close(ctx)
}

func (s *Scorer) takeIdle() *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.idle) - 1
	if last < 0 {
		return nil
	}
	in := s.idle[last]
	s.idle = slices.Delete(s.idle, last, last+1)
	return in
}

func (s *Scorer) putBack(ctx context.Context, in *instance) {
	if in.broken || in.module.Memory().Size() > maxIdleBytes {
		_ = in.module.Close(ctx) // it holds only memory, so closing cannot fail
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, in)
}
