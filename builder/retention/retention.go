// Package retention finds the documents that are older than their schema keeps them,
// and decides how far to believe the clock that says so.
package retention

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/tsute-search/tsute/builder/segment"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

func earliestKept(s *schema.Schema, present time.Time) schema.Value {
	return schema.TimeValue(present.Add(-s.Retention.Keep))
}

func expiredFilter(s *schema.Schema, present time.Time) query.Filter {
	tooOld := query.Range{Max: earliestKept(s, present), MaxOpen: true}
	return query.Match{Field: s.FieldIndex(s.Retention.Field), Ranges: []query.Range{tooOld}}
}

// Expired lists the documents of a segment that are past the retention.
func Expired(ctx context.Context, w *workspace.Workspace, ref shardfmt.SegmentRef, present time.Time) ([]uint32, error) {
	if w.Schema.Retention == nil {
		return nil, nil
	}
	return w.Select(ctx, ref, expiredFilter(w.Schema, present))
}

// PartitionExpired reports whether a whole partition can be dropped without being read.
func PartitionExpired(s *schema.Schema, name string, present time.Time) bool {
	if name == "" || s.Retention == nil || s.Retention.Field != s.Partition.By {
		return false
	}
	_, latest, err := s.PartitionBounds(name)
	return err == nil && latest < earliestKept(s, present)
}

// DropExpired removes the records that are past the retention, in place.
func DropExpired(s *schema.Schema, records []shardfmt.Record, present time.Time) (kept []shardfmt.Record, err error) {
	if s.Retention == nil {
		return records, nil
	}
	field, earliest := s.FieldIndex(s.Retention.Field), earliestKept(s, present)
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
	return kept, nil
}

// DeleteExpired deletes the expired documents that a build has taken from its base or from
// the journal, and counts them. The next full compaction erases them.
//
// It does nothing if the build changes the retention. That leaves a day in which a mistake can be rolled back.
func DeleteExpired(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest) (deleted int, err error) {
	base := w.Draft.Base()
	if base == nil || m.Schema.Retention == nil || !reflect.DeepEqual(base.Schema.Retention, m.Schema.Retention) {
		return 0, nil
	}
	present, _, err := Present(ctx, w.Blobs, m)
	if err != nil {
		return 0, err
	}
	m.Shards = slices.Clone(m.Shards)
	err = segment.WithWriter(ctx, w, m, func(segments *segment.Writer) error {
		for number, shard := range m.Shards {
			var edits []*segment.Edit
			for _, refs := range shard.Partitions() {
				e := segment.NewEdit(refs)
				for i, ref := range refs {
					if e.Removed[i], err = Expired(ctx, w, ref, present); err != nil {
						return err
					}
					deleted += len(e.Removed[i])
				}
				edits = append(edits, e)
			}
			if m.Shards[number], err = segments.EditShard(ctx, number, edits, segment.EditsAtOnce); err != nil {
				return err
			}
		}
		return nil
	})
	m.Unerased = m.Unerased || deleted > 0
	return deleted, err
}
