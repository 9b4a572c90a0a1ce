package merger

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// A replaced generation is searched for as long as its cursors last.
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
	users    int
	lastUsed time.Time

	compiling *semaphore.Weighted // a lock on scorer that a caller can stop waiting for
	scorer    scorer.Scorer
}

// with calls work with a plug-in, which it compiles if need be.
func (ps *plugins) with(ctx context.Context, sum uint64, compile func() (scorer.Scorer, error), work func(scorer.Scorer) error) error {
	p := ps.hold(sum)
	defer ps.release(p)
	compiled, err := p.compiled(ctx, compile)
	if err != nil {
		return err
	}
	return work(compiled)
}

func (ps *plugins) hold(sum uint64) *plugin {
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

func (p *plugin) compiled(ctx context.Context, compile func() (scorer.Scorer, error)) (_ scorer.Scorer, err error) {
	if err := p.compiling.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.compiling.Release(1)
	if p.scorer == nil {
		p.scorer, err = compile()
	}
	return p.scorer, err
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
