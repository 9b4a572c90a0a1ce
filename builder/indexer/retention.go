package indexer

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/shardfmt"
)

// Retention deletes by the clock, and nothing brings back what a wrong one has
// taken. So it believes a clock only as far as that agrees with the last that it used.
const (
	// Up to usualGap passes between two daily compactions.
	usualGap = 2 * erasurePeriod
	// A gap of up to longestGap is believed too, unless most documents would go.
	longestGap = 32 * 24 * time.Hour
	// After any other, retention catches up at this many days a day. That is soon enough
	// if the index was only out of use, and leaves time to put a clock right.
	catchUpSpeed = 2
)

// retentionTime returns the present for the retention of a generation's documents,
// and how far that is behind this machine's clock.
func (w *work) retentionTime(ctx context.Context, m *shardfmt.Manifest) (present time.Time, lag time.Duration, err error) {
	now := asOf(m.Schema)
	last := cmp.Or(m.Retained, m.Compacted)
	gap := now.Sub(last)
	if gap <= usualGap || !m.Schema.AsOf.IsZero() {
		return now, 0, nil
	}
	if gap <= longestGap {
		if most, err := w.mostExpire(ctx, m, now); err != nil || !most {
			return now, 0, err
		}
	}
	var step time.Duration
	if elapsed := now.Sub(m.Compacted); elapsed > 0 && elapsed <= usualGap {
		step = min(gap, catchUpSpeed*elapsed)
	}
	return last.Add(step), gap - step, nil
}

func (w *work) mostExpire(ctx context.Context, m *shardfmt.Manifest, present time.Time) (bool, error) {
	expiring := 0
	for _, shard := range m.Shards {
		for _, segment := range shard.Segments {
			docs, err := w.expired(ctx, segment, present)
			if err != nil {
				return false, err
			}
			expiring += len(docs)
		}
	}
	return 2*expiring > m.Count(), nil
}

// hasClockJumped reports whether a build's clock is too far past the last that retention used.
func hasClockJumped(m *shardfmt.Manifest) bool {
	return !m.Retained.IsZero() && m.AsOf.Sub(m.Retained) > longestGap
}

// checkBuildClock refuses new documents of which a doubtful clock may have left out most.
func (w *work) checkBuildClock(m *shardfmt.Manifest, allowed allowances) error {
	if !hasClockJumped(m) {
		return nil
	}
	jump := fmt.Sprintf("this machine's clock is %d days past the last that retention used", m.AsOf.Sub(m.Retained)/(24*time.Hour))
	if before := w.draft.Base().Count(); 2*m.Count() < before && !allowed.AllowShrink && !allowed.AllowEmpty {
		return job.Permanent(fmt.Errorf("%s, and by it the index would go from %d documents to %d; if the clock is right, allow that with the option AllowShrink", jump, before, m.Count()))
	}
	w.notice("warning: " + jump + "; if it is right, run `tsute compact` once with the option TrustClock")
	return nil
}

// noteRetained never moves the time back, or the next right clock after a slow one
// would seem to have jumped.
func noteRetained(m *shardfmt.Manifest, present time.Time) {
	if m.Schema.Retention != nil && m.Schema.AsOf.IsZero() && present.After(m.Retained) {
		m.Retained = present
	}
}

func earliestKept(s *schema.Schema, present time.Time) schema.Value {
	return schema.TimeValue(present.Add(-s.Retention.Keep))
}

// partitionExpired reports whether a partition can be dropped without being read.
func partitionExpired(s *schema.Schema, name string, present time.Time) bool {
	if name == "" || s.Retention == nil || s.Retention.Field != s.Partition.By {
		return false
	}
	_, latest, err := s.PartitionBounds(name)
	return err == nil && latest < earliestKept(s, present)
}

// expired lists a segment's documents that are past the retention.
func (w *work) expired(ctx context.Context, ref shardfmt.SegmentRef, present time.Time) ([]uint32, error) {
	s := w.schema
	if s.Retention == nil {
		return nil, nil
	}
	tooOld := query.Range{Max: earliestKept(s, present), MaxOpen: true}
	return selectDocuments(ctx, w.cache, w.index.Name(), ref, query.Match{Field: s.FieldIndex(s.Retention.Field), Ranges: []query.Range{tooOld}})
}

// dropExpiredRows leaves out those of a build's records that are past the retention.
func (w *work) dropExpiredRows(records []shardfmt.Record) (kept []shardfmt.Record, err error) {
	s := w.schema
	if s.Retention == nil || w.rowsAsOf.IsZero() {
		return records, nil
	}
	field, earliest := s.FieldIndex(s.Retention.Field), earliestKept(s, w.rowsAsOf)
	var d schema.Document
	kept = records[:0]
	for _, rec := range records {
		if err := rec.Decode(&d, s.Fields); err != nil {
			return nil, err
		}
		if values := d.Values[field]; len(values) == 0 || values[0] >= earliest {
			kept = append(kept, rec)
		}
	}
	w.expiredRows.Add(int64(len(records) - len(kept)))
	return kept, nil
}

// expireKept deletes the expired documents that a build has from its base or the journal.
// The next full compaction erases them.
func (w *work) expireKept(ctx context.Context, m *shardfmt.Manifest) error {
	base := w.draft.Base()
	if base == nil || m.Schema.Retention == nil || !reflect.DeepEqual(base.Schema.Retention, m.Schema.Retention) {
		return nil // a new retention leaves a day in which a mistake can be rolled back
	}
	present, _, err := w.retentionTime(ctx, m)
	if err != nil {
		return err
	}
	m.Shards = slices.Clone(m.Shards)
	for number, shard := range m.Shards {
		var edits []*edit
		for _, segments := range shard.Partitions() {
			e := newEdit(segments)
			for i, segment := range segments {
				if e.removed[i], err = w.expired(ctx, segment, present); err != nil {
					return err
				}
				w.expiredRows.Add(int64(len(e.removed[i])))
			}
			edits = append(edits, e)
		}
		if m.Shards[number], err = w.editShard(ctx, number, edits, nil, editsAtOnce); err != nil {
			return err
		}
	}
	m.Unerased = m.Unerased || w.expiredRows.Load() > 0
	return nil
}
