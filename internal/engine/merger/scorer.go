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
	// Afterwards, so that a plug-in is not freed just before it is needed.
	defer func() { _ = m.plugins.closeIdle(pluginIdleTime) }() // failing to free one is no fault of this search
	if g.Scorer == nil {
		return work(m.builtIn)
	}
	return m.plugins.with(ctx, g.Scorer.Sum, func() (scorer.Scorer, error) {
		module, err := m.config.Blobs.Scorer(ctx, g.index, *g.Scorer)
		if err != nil {
			return nil, err
		}
		// Searches are abandoned at every keystroke, and each would start the compiler afresh.
		compiled, err := m.config.Scorers.Plugin(context.WithoutCancel(ctx), module)
		if err != nil {
			return nil, fmt.Errorf("the index's plug-in scorer cannot be used: %w", err)
		}
		return compiled, nil
	}, work)
}
