package follow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// A snapshot reads the whole database. So one that comes soon after another waits first, for
// twice as long each time. Deletes wait too, which is why the longest rest is short.
const (
	firstSnapshotRest   = time.Second
	longestSnapshotRest = time.Minute
)

// snapshotPace keeps snapshots apart.
type snapshotPace struct {
	// ended is when the last snapshot did, and rest how long it waited.
	ended time.Time
	rest  time.Duration
	// inARow counts the snapshots that came soon after one another.
	inARow int
}

// next returns how long the next snapshot must wait.
func (p *snapshotPace) next() time.Duration {
	since := time.Since(p.ended)
	if since > longestSnapshotRest {
		*p = snapshotPace{inARow: 1}
		return 0
	}
	p.inARow++
	p.rest = min(max(2*p.rest, firstSnapshotRest), longestSnapshotRest)
	return p.rest - since
}

// needsSnapshot reports whether a session has ended for a reason that a snapshot mends.
func (f *Follower) needsSnapshot(err error) bool {
	return f.Snapshot != nil && (errors.Is(err, errStale) || errors.Is(err, changelog.ErrUnlogged))
}

// snapshotIfOutdated takes the snapshot that f.Outdated calls for. After a failure it is still
// called for: the log is not opened in between, since its position may have been given up.
func (f *Follower) snapshotIfOutdated(ctx context.Context) error {
	if f.Outdated == nil {
		return nil
	}
	wait := f.pace.next()
	if f.UntilCaughtUp && f.pace.inARow > maxAttempts {
		return changelog.Fatalf("gave up after %d snapshots in a row: %w", maxAttempts, f.Outdated)
	}
	if wait >= firstSnapshotRest {
		f.Notice(fmt.Sprintf("waiting %s, since the last snapshot was a moment ago", wait.Round(time.Second)))
	}
	if err := pause.For(ctx, wait); err != nil {
		return err
	}
	err := f.Snapshot(ctx, f.Outdated)
	f.pace.ended = time.Now()
	if err == nil {
		f.Outdated = nil
	}
	return err
}
