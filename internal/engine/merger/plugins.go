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
