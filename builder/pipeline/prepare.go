package pipeline

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/tsute-search/tsute/builder/freshness"
	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/retention"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// plan makes a plan from the draft's base as it is now, and checks it. It writes nothing and reads no row.
func (p *Proposal) plan(ctx context.Context) (*plan, error) {
	base := p.work.Draft.Base()
	if p.newSchema() == nil {
		if base == nil {
			return nil, guard.Refuse("the index %s is gone", p.work.Index.Name())
		}
		p.work.Schema = base.Schema
	}
	planned := &plan{
		Saved: &catalog.Saved{Base: base}, Limits: p.Limits, Input: p.files, Shards: p.input.Shards, Transform: p.transform,
		Allowances: guard.Allowances{AllowEmpty: p.input.AllowEmpty, AllowShrink: p.input.AllowShrink, AllowExposure: p.input.AllowExposure},
		Freshness:  freshness.Inputs{}, Results: map[string][]result{}, direct: p.direct,
	}
	if p.title == Transforming {
		planned.Stages = []string{choosing, transforming}
		_, _, err := p.transform.Compile(p.work.Schema)
		return planned, err
	}
	planned.Next = p.successor()
	if err := planned.chooseStages(p.title == rebuilding); err != nil {
		return nil, err
	}
	if err := p.checkExposure(ctx); err != nil {
		return nil, err
	}
	for _, kind := range source.Kinds {
		locations, _ := p.input.rowsOf(kind)
		if len(locations) == 0 {
			continue
		}
		ages, err := p.input.snapshot.Ages(ctx, kind, locations)
		if err != nil {
			return nil, err
		}
		if planned.Freshness[kind.String()], err = freshness.Date(ctx, p.work, kind, ages, p.input.DiscardChanges); err != nil {
			return nil, err
		}
	}
	return planned, nil
}

// successor starts the manifest of the new generation, with all that it can keep of its base.
func (p *Proposal) successor() *shardfmt.Manifest {
	m := &shardfmt.Manifest{Cause: p.title, Schema: p.work.Schema, AsOf: workspace.AsOf(p.work.Schema), Compacted: time.Now().UTC()}
	base := p.work.Draft.Base()
	retention.RecordBuild(m, base, len(p.input.Docs) > 0)
	if base == nil {
		return m
	}
	m.Journal = base.Journal
	m.Graph = base.Graph
	m.Blocks = base.Blocks
	m.Loaded = base.Loaded
	m.Unerased = base.Unerased
	if p.newSchema() == nil {
		m.Scorer = base.Scorer
	}
	// A build must not put off a full compaction that has work to do, or frequent ones
	// would keep it from ever coming.
	if base.Unerased || base.Schema.Retention != nil {
		m.Compacted = base.Compacted
	}
	return m
}

// checkExposure refuses a schema or an input that would show more than the index does.
func (p *Proposal) checkExposure(ctx context.Context) error {
	if p.input.AllowExposure {
		return nil
	}
	base := p.work.Draft.Base()
	hasBlocks := len(p.input.Blocks) > 0 || base != nil && base.Blocks != nil
	if !hasBlocks && p.input.snapshot.HasExportedBlocks() && !p.input.snapshot.ExportedFrom(base) {
		return guard.RefuseExposure("the export has blocks and the index would have none, unless the option Blocks names the export too")
	}
	return guard.CheckSuccessor(ctx, p.work.Draft, p.work.Schema, hasBlocks)
}

// prepare makes the plan that will run, and stores the scorer.
// The draft must have its lease, since taking that may change its base.
func (p *Proposal) prepare(ctx context.Context) (*plan, error) {
	planned, err := p.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := planned.Freshness.KeepJournal(ctx, p.work.Draft); err != nil {
		return nil, fmt.Errorf("keeping the changes that are newer than the input: %w", err)
	}
	if s := p.newSchema(); s != nil && s.Graph.Scorer != "" {
		module, err := p.input.loadScorer(ctx, s)
		if err != nil {
			return nil, err
		}
		ref, err := p.work.PutBlob(ctx, "scorer", func(w io.Writer) (shardfmt.BlobRef, error) { return shardfmt.WriteScorer(w, module) })
		if err != nil {
			return nil, err
		}
		planned.Next.Scorer = &ref
	}
	return planned, nil
}
