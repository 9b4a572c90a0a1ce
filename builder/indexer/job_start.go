package indexer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Proposal is a job that has been checked, but not started.
type Proposal struct {
	title string
	build *build
	// stagesFor fills in a plan, which has its Draft.
	stagesFor func(*plan) error
	grain     grain
}

// ProposeBuild checks a build as a job, in which each file is a task. It ignores
// o.Store, and writes nothing.
func (s *Writers) ProposeBuild(ctx context.Context, o Options) (_ *Proposal, err error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.MaxRejects > 0 {
		return nil, errors.New("a job keeps no rejects; check the input to find the rows that do not fit, or build directly")
	}
	if err := CheckQuery(source.Blocks, o.Blocks, o.BlocksQuery); err != nil {
		return nil, err
	}
	o.Docs, o.Edges = absolute(o.Docs), absolute(o.Edges)
	b := &build{Options: o, input: new(source.Snapshot), work: &work{meter: new(meter), memory: cmp.Or(o.MemoryBytes, defaultMemory)}}
	if b.schema, err = loadSchema(o.Schema); err != nil {
		return nil, err
	}
	if b.index, err = catalog.Open(s.store, b.schema.Name); err != nil {
		return nil, err
	}
	in := input{Docs: o.Docs, Edges: o.Edges, Encoding: o.Encoding, Columns: o.Columns, EdgeColumns: o.EdgeColumns}
	if in.DocFiles, err = b.input.Files(ctx, source.Documents, in.Docs); err != nil {
		return nil, err
	}
	if in.EdgeFiles, err = b.input.Files(ctx, source.Edges, in.Edges); err != nil {
		return nil, err
	}
	p := &Proposal{title: "build", build: b, stagesFor: func(p *plan) error {
		p.Input = in
		p.planStages(len(in.Docs) > 0, blobSet{Scores: true})
		return b.checkKept()
	}}
	return p, p.check(ctx)
}

// absolute lets a job be resumed from any folder.
func absolute(locations []string) []string {
	locations = slices.Clone(locations)
	for i, location := range locations {
		if path, err := filepath.Abs(location); err == nil && location != "-" && !strings.Contains(location, "://") && !files.LooksLikeDSN(location) {
			locations[i] = path
		}
	}
	return locations
}

func (p *Proposal) check(ctx context.Context) (err error) {
	b := p.build
	if b.draft, err = b.index.Begin(ctx); err != nil {
		return err
	}
	if _, err := p.plan(&catalog.Saved{Base: b.draft.Base()}, nil); err != nil || b.Schema == "" {
		return err
	}
	if _, err := b.vet(ctx); err != nil {
		return err
	}
	_, err = b.loadScorer(ctx)
	return err
}

// plan plans the job from the generation that its draft has by now.
func (p *Proposal) plan(saved *catalog.Saved, scorer *shardfmt.BlobRef) (*plan, error) {
	b := p.build
	if b.Schema == "" {
		b.schema, scorer = saved.Base.Schema, saved.Base.Scorer
	}
	planned := &plan{Draft: saved, Next: b.successor(p.title, scorer, len(b.Docs) > 0), allowances: b.allowances(), Shards: b.Shards, Grain: cmp.Or(p.grain, defaultGrain), Results: map[string][]result{}}
	return planned, p.stagesFor(planned)
}

// Start records the job in the store, for a runner with so many workers.
func (p *Proposal) Start(ctx context.Context, board *job.Board, workers int) (ref job.Ref, err error) {
	b := p.build
	ref = job.NewRef(b.index.Name())
	var upcoming *schema.Schema
	if b.Schema != "" {
		upcoming = b.schema
	}
	saved, err := b.draft.Save(ctx, ref.ID, upcoming)
	defer func() {
		if err != nil && saved != nil {
			_ = b.index.Restore(saved).Close()
		}
	}()
	if err != nil {
		return ref, errors.Join(err, b.draft.Close())
	}
	var scorer *shardfmt.BlobRef
	if b.Schema != "" {
		if scorer, err = b.putScorer(ctx); err != nil {
			return ref, err
		}
	}
	planned, err := p.plan(saved, scorer)
	if err != nil {
		return ref, err
	}
	// Once more, since another build may have been published after the first check.
	if planned.Freshness, err = b.vet(ctx); err != nil {
		return ref, err
	}
	if err := planned.Freshness.keepJournal(ctx, b.draft); err != nil {
		return ref, err
	}
	if planned.PaddedBlocks, err = b.putBlocks(ctx, planned.Next); err != nil {
		return ref, err
	}
	data, err := json.Marshal(planned)
	if err != nil {
		return ref, err
	}
	return ref, board.Create(ctx, ref, p.title, workers, data)
}

// planStages has the documents dealt out afresh, or else some of their blobs rewritten.
func (p *plan) planStages(deal bool, rewrite blobSet) {
	if len(p.Input.Docs) > 0 {
		p.Stages = append(p.Stages, readingDocuments)
	}
	if deal {
		p.Stages = append(p.Stages, dealingDocuments)
	}
	if len(p.Input.Edges) > 0 || p.Next.Graph != nil && len(p.Next.Graph.Layers) > 0 {
		p.Stages, rewrite.Scores = append(p.Stages, readingEdges, dealingEdges, numbering, linking), true
	}
	if deal {
		p.Stages = append(p.Stages, indexing)
	} else if p.Rewrite = rewrite; rewrite != (blobSet{}) {
		p.Stages = append(p.Stages, rewriting)
	}
}
