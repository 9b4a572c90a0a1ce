package pipeline

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/segment"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Build builds and publishes the next generation of an index, in this process. The snapshot
// is nil unless the build is a follower's.
func Build(ctx context.Context, o Options, snapshot *Snapshot) (*Report, error) {
	st, err := storage.Open(ctx, o.Store)
	if err != nil {
		return nil, err
	}
	return BuildIn(ctx, st, o, snapshot)
}

// BuildIn is Build in a store that is open already. It ignores o.Store.
func BuildIn(ctx context.Context, st store.Store, o Options, snapshot *Snapshot) (*Report, error) {
	p, err := proposeBuild(ctx, st, o, snapshot)
	if err != nil {
		return nil, err
	}
	p.Limits = directLimits
	return p.Run(ctx, snapshot)
}

// Run carries out a proposed build directly, instead of starting it as a job.
func (p *Proposal) Run(ctx context.Context, snapshot *Snapshot) (*Report, error) {
	p.direct = true
	w := p.work
	defer w.Draft.Close()
	if err := w.Draft.Lease(ctx, p.title, p.newSchema()); err != nil {
		return nil, err
	}
	// A database's snapshot is taken after the lease, so that no change falls between them.
	defer p.input.snapshot.Close()
	if err := p.input.find(ctx); err != nil {
		return nil, err
	}
	// Closing empties an old file of rejects, so it waits until that has proved not to be an input.
	defer p.input.rejects.Close()
	var closeCache func()
	w.Cache, closeCache = workspace.TemporaryCache(w.Index.Store())
	defer closeCache()
	planned, err := p.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if len(p.input.Edges) == 0 {
		if planned.Next.Graph, err = graph.Flatten(ctx, w, planned.relation(), planned.Next.Graph); err != nil {
			return nil, fmt.Errorf("flattening the graph: %w", err)
		}
	}
	local := shuffle.NewLocal()
	defer local.Close()
	// The rows are read in the order documents, edges, blocks, which a program that feeds pipes relies on.
	writesSegments := func(stage string) bool { return stage == indexing || stage == rewriting }
	early := slices.DeleteFunc(slices.Clone(planned.Stages), writesSegments)
	if err := p.runStages(ctx, planned, local, early); err != nil {
		return nil, err
	}
	if err := p.readBlocks(ctx, planned); err != nil {
		return nil, err
	}
	// An open snapshot burdens a database, so it ends as soon as every row has been read.
	if err := p.input.close(); err != nil {
		return nil, err
	}
	if snapshot != nil {
		if err := p.checkRejects(planned); err != nil {
			return nil, err
		}
	}
	if err := p.runStages(ctx, planned, local, planned.Stages[len(early):]); err != nil {
		return nil, err
	}
	report, err := planned.finish(ctx, w, "", snapshot)
	if err != nil {
		return nil, err
	}
	report.Rejected = p.input.rejects.Count()
	if read := planned.total(readingEdges); planned.has(readingEdges) {
		report.DroppedEdges = read.Edges + read.SelfLoops - planned.Next.Graph.Edges
	}
	return report, nil
}

// runStages takes a plan through some of its stages, in this process.
func (p *Proposal) runStages(ctx context.Context, planned *plan, local *shuffle.Local, stages []string) error {
	r := runner{shuffle: local, input: func(ctx context.Context, kind source.Kind, _ int) ([]string, source.Options, error) {
		return p.input.startReading(ctx, kind)
	}}
	for _, stage := range stages {
		if err := runStage(ctx, p.work, planned, r, stage); err != nil {
			return err
		}
	}
	return nil
}

func runStage(ctx context.Context, w *workspace.Workspace, p *plan, r runner, stage string) error {
	tasks := p.begin(stage)
	atOnce := runtime.GOMAXPROCS(0)
	// Rows are metered by whatever reads them. The other long stages meter themselves, and the rest count tasks.
	countsTasks := false
	switch {
	case stage == readingDocuments, stage == readingEdges, tasks == 0:
	case stage == linking:
		w.Meter.Start(stage, 2*p.total(readingEdges).Edges, "entries of the "+p.relation().Label)
	case stage == indexing:
		rows := p.rowsToIndex()
		atOnce, r.workers = segment.Parallelism(w.Memory, tasks, ceilDiv(int(rows), tasks))
		w.Meter.Start(stage, rows, "documents")
	case stage == rewriting:
		w.Meter.Start(stage, int64(p.Saved.Base.Count()), "documents")
	default:
		w.Meter.Start(stage, int64(tasks), "tasks")
		countsTasks = true
	}
	// The tasks read the plan, so their results go into it only afterwards.
	results := make([]result, tasks)
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(atOnce)
	for number := range tasks {
		g.Go(func() (err error) {
			results[number], err = p.runTask(ctx, w, r, stage, number)
			if countsTasks {
				w.Meter.Add(1)
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	p.Results[stage] = results
	return p.end(stage)
}

// leastRefusedRejects is the number of rejects from which they can refuse a snapshot.
const leastRefusedRejects = 100

// checkRejects is for a follower's snapshot, which sets aside any number of rows. If those are
// most of the documents, the fault is more likely in the schema than in the rows.
func (p *Proposal) checkRejects(planned *plan) error {
	rejected, first := p.input.rejects.Documents()
	isMost := rejected >= leastRefusedRejects && int64(rejected) > planned.total(readingDocuments).Count
	if isMost && !p.input.AllowShrink {
		return guard.Refuse("most of the documents, %d, do not fit the schema; the first is %v\n"+
			"correct the schema or the query or, to leave them out, give the option AllowShrink", rejected, first)
	}
	if first != nil && p.input.Notice != nil {
		p.input.Notice(fmt.Sprintf("warning: documents that do not fit are out of search; the first is %v", first))
	}
	return nil
}
