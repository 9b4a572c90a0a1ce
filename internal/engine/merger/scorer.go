package merger

import (
	"context"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/wasm"
)

// Scorer returns the module that a generation runs, by default the current one. It must not be changed.
func (m *Merger) Scorer(ctx context.Context, index, generation string) ([]byte, error) {
	g, err := m.named(ctx, index, generation)
	if err != nil {
		return nil, err
	}
	if g.Scorer == nil {
		return wasm.Module, nil
	}
	module, err := m.config.Blobs.Scorer(ctx, g.index, *g.Scorer)
	if err != nil {
		return nil, classify(err)
	}
	return module, nil
}

// withScorer calls work with the scorer that a generation runs.
func (m *Merger) withScorer(ctx context.Context, g *generation, work func(scorer.Scorer) error) error {
	// Idle plug-ins are freed afterwards, so that none is freed just before it is needed.
	defer func() { _ = m.plugins.closeIdle(pluginIdleTime) }() // failing to free one is no fault of this search
	if g.Scorer == nil {
		return work(m.builtIn)
	}
	p := m.plugins.acquire(g.Scorer.Sum)
	defer m.plugins.release(p)
	if err := m.compile(ctx, g, p); err != nil {
		return err
	}
	return work(p.scorer)
}

// compile gives a plug-in its scorer, unless an earlier call has.
func (m *Merger) compile(ctx context.Context, g *generation, p *plugin) error {
	if err := p.compiling.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.compiling.Release(1)
	if p.scorer != nil {
		return nil
	}
	module, err := m.config.Blobs.Scorer(ctx, g.index, *g.Scorer)
	if err != nil {
		return err
	}
	// Compiling outlives a cancelled search. Someone who is typing abandons one at
	// every keystroke, and each would otherwise start the compiler afresh.
	compiled, err := m.config.Scorers.Plugin(context.WithoutCancel(ctx), module)
	if err != nil {
		return fmt.Errorf("the index's plug-in scorer cannot be used: %w", err)
	}
	p.scorer = compiled
	return nil
}
