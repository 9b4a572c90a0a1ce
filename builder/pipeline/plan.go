// Package pipeline is the one way in which a generation is built, from rows or from the generation before.
//
// A Proposal checks what was asked for against the index, and makes a plan: a list of stages.
// A stage is a number of tasks that do not depend on each other, and passes its data on
// through a shuffle. When the last stage has ended, finish checks the result and publishes it.
//
// Two runners take a plan through its stages. A direct build (direct.go) runs them in this
// process, over temporary files. A job (job.go) keeps the plan and the shuffle in the store,
// so that its tasks can run anywhere and it can be resumed. Readers see nothing of either
// until the last step swaps the manifest, so a build that fails or is killed changes nothing.
package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/builder/freshness"
	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/segment"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/transform"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// The stages, in their order. A plan has only those that it needs.
const (
	readingDocuments   = "reading documents"
	shufflingDocuments = "shuffling documents"
	readingEdges       = "reading edges"
	shufflingIDs       = "shuffling ids"
	numbering          = "numbering nodes"
	shufflingEdges     = "shuffling edges"
	linking            = "linking"
	indexing           = "indexing"
	rewriting          = "rewriting"
	choosing           = "choosing documents"
	transforming       = "transforming"
)

// graphStages build a graph. Package graph describes them.
var graphStages = []string{readingEdges, shufflingIDs, numbering, shufflingEdges, linking}

// stage is what a runner needs to know of one.
type stage struct {
	// begin completes the plan from the results of the earlier stages, and counts the tasks.
	begin func(*plan) (tasks int)
	run   func(*task, context.Context) error
	// weight is about how long the stage takes in a job, in relation to the others. Choosing
	// has none, since it says nothing of how long a program will take.
	weight float64
}

var stages = map[string]stage{
	readingDocuments:   {(*plan).beginReadingDocuments, (*task).readDocuments, 12},
	shufflingDocuments: {(*plan).beginShufflingDocuments, (*task).shuffleDocuments, 3},
	readingEdges:       {(*plan).beginReadingEdges, (*task).readEdges, 12},
	shufflingIDs:       {(*plan).beginShufflingIDs, (*task).shuffleIDs, 2},
	numbering:          {(*plan).beginNumbering, (*task).numberNodes, 4},
	shufflingEdges:     {(*plan).beginShufflingEdges, (*task).shuffleEdges, 4},
	linking:            {(*plan).beginLinking, (*task).link, 8},
	indexing:           {(*plan).beginIndexing, (*task).indexPart, 50},
	rewriting:          {(*plan).beginRewriting, (*task).rewriteSegment, 30},
	choosing:           {(*plan).beginChoosing, (*task).choose, 0},
	transforming:       {(*plan).beginTransforming, (*task).transform, 100},
}

// plan is all that the tasks need to know. It grows by their results. A job stores it as JSON.
type plan struct {
	// Saved is the draft, with the generation that the plan starts from.
	Saved *catalog.Saved `json:"draft"`
	// Next becomes the generation that is published. A transform has none.
	Next   *shardfmt.Manifest `json:"next,omitempty"`
	Stages []string           `json:"stages"`
	Limits Limits             `json:"grain"`

	Input     inputFiles       `json:"input,omitzero"`
	Freshness freshness.Inputs `json:"freshness,omitempty"`
	guard.Allowances
	// PaddedBlocks says that some id in the blocks has space around it.
	PaddedBlocks bool `json:"padded_blocks,omitempty"`
	// Shards is as asked until the documents are counted. They are then shuffled into Parts,
	// each of which is indexed by one task and belongs to one shard.
	Shards int `json:"shards,omitempty"`
	Parts  int `json:"parts,omitempty"`
	// Rewrite says which blobs are written anew for segments that keep their documents.
	Rewrite   segment.BlobSet `json:"rewrite,omitzero"`
	Ranges    graph.Ranges    `json:"splits,omitempty"`
	Transform transform.Spec  `json:"transform,omitzero"`

	// Results has, by stage, one for each task.
	Results map[string][]result `json:"results"`

	// direct says that the plan runs in one process. One task then reads all the rows of a
	// kind, as a pipe or a database requires, and one writes the whole graph as a single piece.
	direct bool
	// ofBlocks says that the plan's graph is that of the blocks.
	ofBlocks bool
}

// Limits bound what a task holds in memory, whatever the size of the index.
type Limits struct {
	// ChunkBytes is about the most that a stored chunk, or a batch of edges, holds.
	ChunkBytes int `json:"chunk_bytes"`
	// EntriesPerRange is about how many ends of edges a range of the graph has.
	EntriesPerRange int `json:"entries_per_piece"`
}

var (
	jobLimits = Limits{ChunkBytes: 128 << 20, EntriesPerRange: 8 << 20}
	// A direct build has one batch of edges, and ranges that are sorted within the processor's cache.
	directLimits = Limits{ChunkBytes: math.MaxInt, EntriesPerRange: 2 << 20}
)

// result is what a task leaves. Each stage uses a few of the fields, as its function says.
type result struct {
	shuffle.Output
	graph.EdgesRead
	Bytes      int64                 `json:"bytes,omitempty"`
	Skipped    int64                 `json:"skipped,omitempty"`
	Partitions []string              `json:"partitions,omitempty"`
	Doubted    []string              `json:"doubted,omitempty"`
	Piece      *shardfmt.BlobRef     `json:"piece,omitempty"`
	Segments   []shardfmt.SegmentRef `json:"segments,omitempty"`
	// Unlinked says that the task scored no document that is a node of the graph.
	Unlinked bool `json:"unlinked,omitempty"`
	// LacksWeights is the error of a file in which no row has the column of the weights.
	LacksWeights string   `json:"lacks_weights,omitempty"`
	Notices      []string `json:"notices,omitempty"`

	// rejected has the ids whose last row was rejected. Only a direct build rejects rows.
	rejected map[string]bool
}

// task is one of a stage's, with all that its runner gives it.
type task struct {
	*workspace.Workspace
	*plan
	runner
	// number is the task's within its stage, and name is unique among all the plan's tasks.
	number int
	name   string
	out    result
}

// runner is what differs between the tasks of a direct build and those of a job.
type runner struct {
	shuffle shuffle.Shuffle
	// input returns what the task of some number reads of one kind of row, and how.
	input func(ctx context.Context, kind source.Kind, number int) ([]string, source.Options, error)
	// workers is how many processors a task may use to index its part.
	workers int
	// writers and transformer are for a transform.
	writers     *writer.Writers
	transformer transform.Func
}

// runTask runs one task of a stage that has begun.
func (p *plan) runTask(ctx context.Context, w *workspace.Workspace, r runner, stage string, number int) (result, error) {
	t := &task{Workspace: w, plan: p, runner: r, number: number, name: fmt.Sprint(strings.ReplaceAll(stage, " ", "-"), "-", number)}
	err := stages[stage].run(t, ctx)
	return t.out, err
}

// begin makes the plan ready for a stage, and counts its tasks.
func (p *plan) begin(stage string) (tasks int) {
	tasks = stages[stage].begin(p)
	p.Results[stage] = make([]result, tasks)
	return tasks
}

// end takes the results of a stage into the plan.
func (p *plan) end(stage string) error {
	switch stage {
	case readingDocuments, shufflingDocuments:
		return p.checkPartitions(stage)
	case readingEdges:
		return p.checkWeightsFound()
	case linking:
		p.joinPieces()
	}
	return nil
}

func (p *plan) has(stage string) bool { return slices.Contains(p.Stages, stage) }

// outputs lists what each task of a stage has put in the shuffle.
func (p *plan) outputs(stage string) (outputs []shuffle.Output) {
	for _, r := range p.Results[stage] {
		outputs = append(outputs, r.Output)
	}
	return outputs
}

// total adds up the results of a stage.
func (p *plan) total(stage string) (sum result) {
	for _, r := range p.Results[stage] {
		sum.Count += r.Count
		sum.Bytes += r.Bytes
		sum.Skipped += r.Skipped
		sum.Edges += r.Edges
		sum.SelfLoops += r.SelfLoops
		sum.Weighted = sum.Weighted || r.Weighted
		sum.Chunks = append(sum.Chunks, r.Chunks...)
		sum.Batches = append(sum.Batches, r.Batches...)
		sum.Sample = append(sum.Sample, r.Sample...)
		sum.Doubted = append(sum.Doubted, r.Doubted...)
	}
	return sum
}

// storedSegments lists those of the generation that the plan starts from.
func (p *plan) storedSegments() []shardfmt.SegmentRef { return workspace.Segments(p.Saved.Base) }

func ceilDiv[T int | int64](a, b T) T { return (a + b - 1) / b }
