package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/retention"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// Report describes a published generation. It is documented as builder.Report.
type Report struct {
	Index, Generation             string
	Documents, Shards, Partitions int
	Replaced, Expired, Rejected   int
	Nodes                         int
	Edges, DroppedEdges, Blocks   int64
	Bytes                         int64
}

// finish makes a generation of what the tasks have written, brings it up to date, checks it
// against the index as it stands, and publishes it. jobID is empty for a direct build.
func (p *plan) finish(ctx context.Context, w *workspace.Workspace, jobID string, snapshot *Snapshot) (*Report, error) {
	m := p.Next.Clone()
	m.Job = jobID
	m.Shards = p.shards()
	anyLinked := slices.ContainsFunc(slices.Concat(p.Results[indexing], p.Results[rewriting]), func(r result) bool { return !r.Unlinked })
	if scored := p.has(indexing) || p.Rewrite.Scores; scored && !anyLinked && m.Count() > 0 && m.Graph != nil && m.Graph.Nodes > 0 {
		w.Noticef("warning: no id in the edges is in the documents' column %q, so no search will be personalised", m.Schema.ID)
	}
	p.noticeLostWeights(ctx, w)
	if p.PaddedBlocks {
		if err := p.trimBlocks(ctx, w, m); err != nil {
			return nil, fmt.Errorf("trimming the ids of the blocks: %w", err)
		}
	}
	replayer := journal.NewReplayer(w)
	replayer.KeepsDocuments = !p.Freshness.Has(source.Documents)
	if err := p.Freshness.CatchUp(ctx, replayer, m); err != nil {
		return nil, err
	}
	if err := p.checkResult(ctx, w, m); err != nil {
		return nil, err
	}
	unfilled := p.unfilledFields()
	if len(unfilled) > 0 {
		w.Noticef("warning: the visibility rule hides people by %q, and no document has a value there until it is put or built again", unfilled)
	}
	// Expired rows were dropped as they were indexed, but not the documents that were kept or replayed.
	expired := 0
	if documents, areNew := p.Freshness[source.Documents.String()]; !areNew || documents.LastIncluded != nil {
		var err error
		if expired, err = retention.DeleteExpired(ctx, w, m); err != nil {
			return nil, fmt.Errorf("deleting the expired documents: %w", err)
		}
	}
	err := replayer.PublishBuild(ctx, m, func() {
		p.Freshness.Record(m, w.Draft.Base(), len(unfilled) > 0)
		if snapshot != nil {
			snapshot.record(m, w.Draft.Base())
		}
	})
	if err != nil {
		return nil, err
	}
	report := p.report(m)
	report.Expired += expired
	return report, nil
}

// checkResult runs the guards that need the finished generation.
func (p *plan) checkResult(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest) error {
	base := w.Draft.Base()
	if err := errors.Join(m.Schema.CheckPartitions(m.Partitions()), guard.CheckShrink(base, m, p.Allowances)); err != nil {
		return err
	}
	if err := p.checkStillHides(ctx, w, m); err != nil {
		return err
	}
	if p.has(readingDocuments) {
		return retention.CheckBuildClock(w, m, p.Allowances)
	}
	return nil
}

// checkStillHides refuses a build whose input has lost what the index hides people by.
func (p *plan) checkStillHides(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest) error {
	base := w.Draft.Base()
	if p.has(readingDocuments) && !p.AllowExposure {
		filled, err := guard.WellFilled(ctx, w.Cache, m.Schema, base)
		if err != nil {
			return err
		}
		if err := guard.CheckValuesKept(ctx, w.Cache, base, m, append(filled, p.total(readingDocuments).Doubted...)); err != nil {
			return err
		}
	}
	if p.Freshness.Has(source.Blocks) {
		return guard.CheckNewBlocks(ctx, w, m, p.Allowances)
	}
	if p.AllowExposure {
		return nil
	}
	return guard.CheckKeptBlocks(ctx, w.Blobs, base, m)
}

// unfilledFields returns the hiding fields that the new schema adds to documents that are kept.
func (p *plan) unfilledFields() []string {
	base := p.Saved.Base
	if base == nil || base.Count() == 0 || p.has(readingDocuments) {
		return nil
	}
	return journal.LackingHidingFields(base.Schema, p.Next.Schema)
}

// report describes the generation that the plan has led to.
func (p *plan) report(m *shardfmt.Manifest) *Report {
	indexed := p.total(indexing)
	r := &Report{
		Index: m.Schema.Name, Generation: strconv.FormatUint(m.Built, 10), Documents: m.Count(), Shards: len(m.Shards),
		Expired: int(indexed.Skipped), Bytes: shardfmt.TotalSize(m.Blobs()),
	}
	if p.has(readingDocuments) {
		r.Replaced = int(p.rowsToIndex() - indexed.Count - indexed.Skipped)
	}
	if m.Schema.Partition != nil {
		r.Partitions = m.Partitions()
	}
	if m.Graph != nil {
		r.Nodes = m.Graph.Nodes
		r.Edges = m.Graph.Edges
	}
	if m.Blocks != nil {
		r.Blocks = m.Blocks.Edges
	}
	return r
}
