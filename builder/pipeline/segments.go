package pipeline

import (
	"context"
	"fmt"

	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/retention"
	"github.com/tsute-search/tsute/builder/segment"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/shardfmt"
)

func (p *plan) beginIndexing() int { return p.Parts }

// rowsToIndex counts the rows that were read, but for those of rejected people.
func (p *plan) rowsToIndex() int64 {
	return p.total(readingDocuments).Count - p.total(shufflingDocuments).Skipped
}

// indexPart builds the Segments of a part. It leaves the Count of their documents, and counts
// the rows that are past the retention as Skipped.
func (t *task) indexPart(ctx context.Context) error {
	return t.shuffle.Read(ctx, t.parts(), t.number, func(data [][]byte) (err error) {
		rows := shuffle.CountItems(data...)
		records := make([]shardfmt.Record, 0, rows)
		for rec := range shuffle.Items(data...) {
			records = append(records, rec)
		}
		records = segment.Latest(records)
		// Expired rows are dropped only now, since one still replaces an earlier row with its id.
		// Stored documents are left to finish, which does not take the clock on trust.
		if t.has(readingDocuments) {
			latest := len(records)
			if records, err = retention.DropExpired(t.Schema, records, t.Next.AsOf); err != nil {
				return err
			}
			t.out.Skipped = int64(latest - len(records))
		}
		t.out.Count = int64(len(records))
		t.Meter.Add(int64(rows - len(records)))
		return t.withWriter(ctx, func(w *segment.Writer, label string) error {
			t.out.Segments, err = w.Build(ctx, label, records, t.workers)
			return err
		})
	})
}

func (p *plan) beginRewriting() int { return len(p.storedSegments()) }

// rewriteSegment replaces some blobs of a stored segment, and leaves it as the only one of Segments.
func (t *task) rewriteSegment(ctx context.Context) error {
	t.out.Segments = t.storedSegments()[t.number:][:1]
	convert, _ := journal.Converter(t.Saved.Base.Schema, t.Schema)
	return t.withWriter(ctx, func(w *segment.Writer, label string) error {
		return w.Rewrite(ctx, label, &t.out.Segments[0], t.Rewrite, convert)
	})
}

func (t *task) withWriter(ctx context.Context, use func(w *segment.Writer, label string) error) error {
	return segment.WithWriter(ctx, t.Workspace, t.Next, func(w *segment.Writer) error {
		err := use(w, fmt.Sprintf("s%d", t.number))
		t.out.Unlinked = !w.Linked.Load()
		return err
	})
}

// shards returns those of the new generation, once the last stage has ended.
func (p *plan) shards() []shardfmt.Shard {
	var parts [][]shardfmt.SegmentRef
	// A plan of format 1 has no indexing stage for a new index without documents.
	if p.has(indexing) || p.Saved.Base == nil {
		for _, r := range p.Results[indexing] {
			parts = append(parts, r.Segments)
		}
		return segment.Assemble(max(1, p.Shards), parts)
	}
	if !p.has(rewriting) {
		return p.Saved.Base.Shards
	}
	results := p.Results[rewriting]
	for _, shard := range p.Saved.Base.Shards {
		var segments []shardfmt.SegmentRef
		for _, r := range results[:len(shard.Segments)] {
			segments = append(segments, r.Segments...)
		}
		parts = append(parts, segments)
		results = results[len(shard.Segments):]
	}
	return segment.Assemble(len(parts), parts)
}
