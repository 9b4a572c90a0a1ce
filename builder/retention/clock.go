package retention

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/shardfmt"
)

// Retention deletes by the clock, and nothing brings back what a wrong clock has deleted.
// So a manifest records the last present that retention used, as Retained, and this
// machine's clock is believed only as far as the gap since then is plausible.
const (
	// Up to usualGap passes between two daily compactions, so that is always believed.
	usualGap = 48 * time.Hour
	// A gap of up to longestGap is believed too, unless most documents would expire.
	longestGap = 32 * 24 * time.Hour
	// After any other gap, retention catches up at this many days a day. That is soon enough
	// if the index was only out of use, and leaves time to put a wrong clock right.
	catchUpSpeed = 2
)

// Present returns the time by which the documents of a generation expire, and how far that
// is behind this machine's clock. Its schema must have a retention.
func Present(ctx context.Context, b workspace.Blobs, m *shardfmt.Manifest) (present time.Time, lag time.Duration, err error) {
	now := workspace.AsOf(m.Schema)
	last := cmp.Or(m.Retained, m.Compacted)
	gap := now.Sub(last)
	if gap <= usualGap || !m.Schema.AsOf.IsZero() {
		return now, 0, nil
	}
	if gap <= longestGap {
		expiring, err := b.Count(ctx, m, expiredFilter(m.Schema, now), m.Count())
		if err != nil || 2*expiring <= m.Count() {
			return now, 0, err
		}
	}
	// The time since the last full compaction counts only if it is plausible itself.
	var step time.Duration
	if elapsed := now.Sub(m.Compacted); elapsed > 0 && elapsed <= usualGap {
		step = min(gap, catchUpSpeed*elapsed)
	}
	return last.Add(step), gap - step, nil
}

// Record notes in a manifest the present that retention has used. It never moves that time
// back, or the next right clock after a slow one would seem to have jumped.
func Record(m *shardfmt.Manifest, present time.Time) {
	if m.Schema.Retention != nil && m.Schema.AsOf.IsZero() && present.After(m.Retained) {
		m.Retained = present
	}
}

// RecordBuild is Record for the manifest of a build, whose base may be nil. A build moves the
// time on only if it reads new documents, by a clock that can be believed.
func RecordBuild(m, base *shardfmt.Manifest, readsDocuments bool) {
	if base != nil && base.Schema.Retention != nil && base.Schema.AsOf.IsZero() {
		Record(m, cmp.Or(base.Retained, base.Compacted))
	}
	if m.Retained.IsZero() || readsDocuments && !hasClockJumped(m) {
		Record(m, m.AsOf)
	}
}

func hasClockJumped(m *shardfmt.Manifest) bool {
	return !m.Retained.IsZero() && m.AsOf.Sub(m.Retained) > longestGap
}

// CheckBuildClock refuses new documents if a doubtful clock may have left out most of them.
func CheckBuildClock(w *workspace.Workspace, m *shardfmt.Manifest, allowed guard.Allowances) error {
	if !hasClockJumped(m) {
		return nil
	}
	jump := fmt.Sprintf("this machine's clock is %d days past the last that retention used", m.AsOf.Sub(m.Retained)/(24*time.Hour))
	if before := w.Draft.Base().Count(); 2*m.Count() < before && !allowed.AllowShrink && !allowed.AllowEmpty {
		return guard.Refuse("%s, and by it the index would go from %d documents to %d; if the clock is right, allow that with the option AllowShrink", jump, before, m.Count())
	}
	w.Noticef("warning: %s; if it is right, run `tsute compact` once with the option TrustClock", jump)
	return nil
}
