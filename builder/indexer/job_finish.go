package indexer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// published returns the current generation if it stems from this job, whose last
// step may have been cut off before it could say so.
func (t *task) published(ctx context.Context) (*shardfmt.Manifest, error) {
	head, err := t.index.Head(ctx)
	if errors.Is(err, catalog.ErrNoIndex) || err == nil && head.Job != t.ref.ID {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return head.Manifest, nil
}

// finish publishes what the tasks have written.
func (t *task) finish(ctx context.Context) (outcome string, err error) {
	m, err := t.published(ctx)
	if m == nil && err == nil {
		m = t.Next.Clone()
		m.Job, m.Shards = t.ref.ID, t.shards()
		err = t.publishJob(ctx, m)
	}
	if err != nil {
		return "", err
	}
	outcome = fmt.Sprintf("published generation %d, with %s", m.Built, english.Plural(m.Count(), "document", ""))
	if m.Graph != nil {
		outcome += " and " + english.Plural(int(m.Graph.Edges), "edge", "")
	}
	indexed := t.total(indexing)
	if expired := indexed.Skipped + t.expiredRows.Load(); expired > 0 {
		outcome += "; " + english.Plural(int(expired), "was", "were") + " past the retention"
	}
	if t.has(readingDocuments) {
		if replaced := t.total(readingDocuments).Count - indexed.Count - indexed.Skipped; replaced > 0 {
			outcome += "; " + english.Plural(int(replaced), "row was", "rows were") + " replaced by a later one with the same id"
		}
	}
	return outcome, nil
}

func (t *task) publishJob(ctx context.Context, m *shardfmt.Manifest) error {
	if t.PaddedBlocks {
		if err := t.trimBlocks(ctx, m); err != nil {
			return err
		}
	}
	doubted := slices.Compact(slices.Sorted(slices.Values(t.total(readingDocuments).Doubted)))
	return t.finishBuild(ctx, m, outcome{inputs: t.Freshness, allowed: t.allowances, doubted: doubted})
}

func (t *task) shards() []shardfmt.Shard {
	var parts [][]shardfmt.SegmentRef
	switch {
	case t.has(indexing):
		for _, r := range t.Results[indexing] {
			parts = append(parts, r.Segments)
		}
		return assemble(t.Shards, parts)
	case t.Draft.Base == nil:
		return assemble(max(1, t.Shards), nil)
	case !t.has(rewriting):
		return t.Draft.Base.Shards
	}
	results := t.Results[rewriting]
	for _, shard := range t.Draft.Base.Shards {
		var segments []shardfmt.SegmentRef
		for range shard.Segments {
			segments, results = append(segments, results[0].Segments...), results[1:]
		}
		parts = append(parts, segments)
	}
	return assemble(len(parts), parts)
}
