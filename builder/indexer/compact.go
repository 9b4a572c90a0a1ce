package indexer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// erasurePeriod is how long deleted and expired documents may stay in blobs where
// compaction runs by itself.
const erasurePeriod = 24 * time.Hour

// CompactOptions steer a compaction.
type CompactOptions struct {
	// IfDue does only what the tiered policy asks for, but is full when the last
	// full compaction is a day old and there may be something to erase.
	IfDue bool
	// TrustClock has retention go by this machine's clock, however far that has moved
	// since the last full compaction.
	TrustClock bool
	// Progress is called often, by one goroutine at a time.
	Progress func(Progress)
}

// Compacted describes the generation after a compaction.
type Compacted struct {
	Index, Generation string
	// Unchanged says that there was nothing to do.
	Unchanged                bool
	SegmentsBefore, Segments int
	// Erased counts the deleted or replaced documents that were left out, and
	// Expired those past the schema's retention.
	Erased, Expired int
	Bytes           int64
	// RetentionLag is how far retention is behind a clock that it does not believe.
	RetentionLag time.Duration
}

// ClockWarning says why retention is behind, or nothing if it is not.
func (c *Compacted) ClockWarning() string {
	if c.RetentionLag == 0 {
		return ""
	}
	return fmt.Sprintf("this machine's clock is %.0f days past the time that the retention of %s has reached, so that catches up only slowly; if the clock is right, run `tsute compact` with the option TrustClock",
		math.Ceil(c.RetentionLag.Hours()/24), c.Index)
}

// Compact merges small segments and graph layers. A full compaction also rewrites
// every segment that has a deleted or expired document, folds the layers into
// their graphs, and brings static scores up to date. Changes go on meanwhile. If
// a build, a rollback or a full compaction is published first, it starts again.
func Compact(ctx context.Context, index *catalog.Index, o CompactOptions) (*Compacted, error) {
	for {
		before, err := index.Head(ctx)
		if err != nil {
			return nil, err
		}
		m, report := before.Manifest, &Compacted{Index: index.Name(), Unchanged: true, SegmentsBefore: before.Segments()}
		if full := !o.IfDue || dueInFull(m); full || dueInTiers(m) {
			m, err = compact(ctx, index, full, o, report)
		}
		if err == nil {
			report.Generation, report.Segments, report.Bytes = strconv.FormatUint(m.Generation, 10), m.Segments(), shardfmt.TotalSize(m.Blobs())
			return report, nil
		}
		// Overtaken work loses its hold, and so can fail in any way.
		if head, headErr := index.Head(ctx); headErr != nil || !overtaken(before.Manifest, head.Manifest) {
			return nil, err
		}
	}
}

func overtaken(base, head *shardfmt.Manifest) bool {
	return head.Built != base.Built || !head.Compacted.Equal(base.Compacted) || head.Upkeep.Erased != base.Upkeep.Erased
}

func dueInFull(m *shardfmt.Manifest) bool {
	return (m.Unerased || m.Schema.Retention != nil) && !catalog.Recent(m.Compacted, erasurePeriod)
}

// compaction is the state of one Compact.
type compaction struct {
	*work
	full   bool
	report *Compacted
	// documents counts those to be rewritten or scored.
	documents int64
	// present is that of the retention.
	present time.Time
}

func compact(ctx context.Context, index *catalog.Index, full bool, o CompactOptions, report *Compacted) (_ *shardfmt.Manifest, err error) {
	cache, closeCache := temporaryCache(index.Store())
	defer closeCache()
	c := &compaction{full: full, report: report}
	if c.work, err = begin(ctx, index, cache); err != nil {
		return nil, err
	}
	defer c.draft.Close()
	if err := c.draft.Lease(ctx, catalog.Compaction, nil); err != nil {
		return nil, err
	}
	c.meter.report = o.Progress
	base := c.draft.Base()
	c.schema = base.Schema
	m := base.Clone()
	c.present = asOf(m.Schema)
	if full && m.Schema.Retention != nil && !o.TrustClock {
		if c.present, report.RetentionLag, err = c.retentionTime(ctx, m); err != nil {
			return nil, err
		}
	}
	if err := c.rewrite(ctx, m); err != nil {
		return nil, err
	}
	if full {
		if base.Unerased || report.Expired > 0 {
			m.Upkeep.Erased = c.draft.Generation()
			m.Upkeep.ErasedBatch = base.Journal.Sequence
		}
		noteRetained(m, c.present)
		m.Compacted, m.Unerased = time.Now().UTC(), false
	}
	report.Unchanged = sameBytes(m.Blobs(), base.Blobs())
	// Even so, it has to be recorded that nothing is left to erase.
	if report.Unchanged && !base.Unerased && !dueInFull(base) && !o.TrustClock {
		return base, nil
	}
	m.Cause = catalog.Compaction
	return m, c.publish(ctx, m, func() error {
		if overtaken(base, c.draft.Base()) {
			return errOvertaken
		}
		return c.draft.Continue(ctx, m)
	})
}

func sameBytes(a, b []shardfmt.BlobRef) bool {
	return slices.EqualFunc(a, b, func(x, y shardfmt.BlobRef) bool { return x.Sum == y.Sum })
}

// errOvertaken keeps a compaction from undoing an erasure.
var errOvertaken = errors.New("a full compaction was published first")

func (c *compaction) rewrite(ctx context.Context, m *shardfmt.Manifest) (err error) {
	before := *m
	if m.Blocks, err = c.compactGraph(ctx, blocking, m.Blocks); err != nil {
		return err
	}
	if m.Graph, err = c.compactGraph(ctx, friendships(m.Schema), m.Graph); err != nil {
		return err
	}
	if c.full {
		m.AsOf = asOf(m.Schema)
	}
	rescore := aged(&before, m) || m.Graph != nil && !sameBytes(m.Graph.Pieces, before.Graph.Pieces)

	edits := make([][]*edit, len(m.Shards))
	for number, shard := range m.Shards {
		for _, segments := range shard.Partitions() {
			e, err := c.plan(ctx, segments, rescore)
			if err != nil {
				return err
			}
			edits[number] = append(edits[number], e)
		}
	}
	c.meter.start("compacting", c.documents, "documents")
	return c.withScoring(ctx, m, func(s *scoring) (err error) {
		for number := 0; number < len(edits) && err == nil; number++ {
			m.Shards[number], err = c.editShard(ctx, number, edits[number], s, 1)
		}
		return err
	})
}

// plan returns the edit of one partition of a shard, and counts what it will do.
func (c *compaction) plan(ctx context.Context, segments []shardfmt.SegmentRef, rescore bool) (*edit, error) {
	e := tierEdit(segments)
	if e.rescore = rescore; c.full {
		if err := c.planErasure(ctx, e); err != nil {
			return nil, err
		}
	}
	for i, segment := range e.segments {
		if e.merged[i] {
			c.report.Erased += segment.Deleted
		}
		if e.merged[i] || rescore {
			c.documents += int64(segment.Live() - len(e.removed[i]))
		}
	}
	return e, nil
}

func (c *compaction) compactGraph(ctx context.Context, rel relation, ref *shardfmt.GraphRef) (*shardfmt.GraphRef, error) {
	if c.full || dueForFolding(ref) {
		return c.fold(ctx, rel, ref)
	}
	if n := layersToMerge(ref); n > 0 {
		return c.mergeLayers(ctx, rel, ref, n, rel.newLayer())
	}
	return ref, nil
}
