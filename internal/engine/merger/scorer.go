package merger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/engine/search"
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

// pluginIdleTime lets a plug-in stay compiled for as long as the cursors on a replaced
// generation may need it.
const pluginIdleTime = search.CursorLifetime

// plugins holds compiled plug-ins by the checksum of their blobs, so that
// generations and indexes share one. Compiled code lies outside Go's heap, and
// must be closed.
type plugins struct {
	now   func() time.Time
	mu    sync.Mutex
	bySum map[uint64]*plugin
}

type plugin struct {
	// users and lastUsed are guarded by plugins.mu.
	users    int
	lastUsed time.Time

	compiling *semaphore.Weighted // a lock on scorer that a caller can stop waiting for
	scorer    scorer.Scorer
}

// acquire returns a plug-in, which may not be compiled yet, and keeps it open until release.
func (ps *plugins) acquire(sum uint64) *plugin {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.bySum[sum]
	if p == nil {
		p = &plugin{compiling: semaphore.NewWeighted(1)}
		ps.bySum[sum] = p
	}
	p.users++
	return p
}

func (ps *plugins) release(p *plugin) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.users--
	p.lastUsed = ps.now()
}

// closeIdle frees the plug-ins that nobody has used for a while.
func (ps *plugins) closeIdle(while time.Duration) (err error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for sum, p := range ps.bySum {
		if p.users > 0 || ps.now().Sub(p.lastUsed) < while {
			continue
		}
		delete(ps.bySum, sum)
		if p.scorer != nil {
			err = errors.Join(err, p.scorer.Close(context.Background()))
		}
	}
	return err
}
