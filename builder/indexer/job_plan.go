package indexer

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// The stages that a job can have, in their order.
const (
	readingDocuments = "reading documents"
	dealingDocuments = "dealing documents"
	readingEdges     = "reading edges"
	dealingEdges     = "dealing edges"
	numbering        = "numbering nodes"
	linking          = "linking"
	indexing         = "indexing"
	rewriting        = "rewriting"
	choosing         = "choosing documents"
	transforming     = "transforming"
)

// stage is how the tasks of one are counted and done.
type stage struct {
	// begin completes the plan from the stages before, and counts the tasks.
	begin func(*plan) int
	run   func(*task, context.Context) error
	// weight is about how long the stage takes, in relation to the others. Choosing
	// has none, since it says nothing of how long a program will take.
	weight float64
}

var stages = map[string]stage{
	readingDocuments: {func(p *plan) int { return len(p.Input.DocFiles) }, (*task).readDocuments, 12},
	dealingDocuments: {(*plan).beginDealingDocuments, (*task).dealDocuments, 3},
	readingEdges:     {(*plan).beginReadingEdges, (*task).readEdges, 10},
	dealingEdges:     {(*plan).beginDealingEdges, (*task).dealEdges, 10},
	numbering:        {(*plan).ranges, (*task).numberNodes, 12},
	linking:          {(*plan).ranges, (*task).link, 10},
	indexing:         {func(p *plan) int { return p.Parts }, (*task).indexPart, 50},
	rewriting:        {func(p *plan) int { return len(p.segments()) }, (*task).rewrite, 30},
	choosing:         {func(*plan) int { return 1 }, (*task).choose, 0},
	transforming:     {(*plan).beginTransforming, (*task).transform, 100},
}

// plan is all that the tasks of a job need to know. It grows by their results.
type plan struct {
	Draft *catalog.Saved `json:"draft"`
	// Next becomes the generation that the job publishes, unless it transforms.
	Next   *shardfmt.Manifest `json:"next,omitempty"`
	Stages []string           `json:"stages"`
	Grain  grain              `json:"grain"`

	Input     input  `json:"input,omitzero"`
	Freshness inputs `json:"freshness,omitempty"`
	allowances
	// PaddedBlocks says that some id in the blocks has space around it.
	PaddedBlocks bool `json:"padded_blocks,omitempty"`
	// Shards is as asked until the documents are counted. They are then dealt into Parts.
	Shards int `json:"shards,omitempty"`
	Parts  int `json:"parts,omitempty"`
	// Rewrite is for segments that keep their documents.
	Rewrite blobSet `json:"rewrite,omitzero"`
	// Splits are the ids at which the second and later pieces of the graph start.
	Splits    []string       `json:"splits,omitempty"`
	Transform transformation `json:"transform,omitzero"`

	// Results has, by stage, those of its tasks.
	Results map[string][]result `json:"results"`
}

// grain bounds what a task holds in memory, whatever the size of the index.
type grain struct {
	ChunkBytes      int `json:"chunk_bytes"`
	EntriesPerPiece int `json:"entries_per_piece"`
}

var defaultGrain = grain{ChunkBytes: 128 << 20, EntriesPerPiece: 8 << 20}

// input is the files of a build.
type input struct {
	Docs        []string      `json:"docs,omitempty"`
	Edges       []string      `json:"edges,omitempty"`
	DocFiles    []source.File `json:"doc_files,omitempty"`
	EdgeFiles   []source.File `json:"edge_files,omitempty"`
	Encoding    string        `json:"encoding,omitempty"`
	Columns     []string      `json:"columns,omitempty"`
	EdgeColumns []string      `json:"edge_columns,omitempty"`
}

// result is what a task leaves. Each stage uses a few of the fields.
type result struct {
	Chunks     []chunk               `json:"chunks,omitempty"`
	Count      int64                 `json:"count,omitempty"`
	Bytes      int64                 `json:"bytes,omitempty"`
	Skipped    int64                 `json:"skipped,omitempty"`
	Sample     []string              `json:"sample,omitempty"`
	IDs        *chunk                `json:"ids,omitempty"`
	Piece      *shardfmt.BlobRef     `json:"piece,omitempty"`
	Segments   []shardfmt.SegmentRef `json:"segments,omitempty"`
	Partitions []string              `json:"partitions,omitempty"`
	Doubted    []string              `json:"doubted,omitempty"`
	Notices    []string              `json:"notices,omitempty"`
}

func (p *plan) has(stage string) bool { return slices.Contains(p.Stages, stage) }

// total adds up the results of a stage.
func (p *plan) total(stage string) (sum result) {
	for _, r := range p.Results[stage] {
		sum.Chunks, sum.Sample = append(sum.Chunks, r.Chunks...), append(sum.Sample, r.Sample...)
		sum.Count, sum.Bytes, sum.Skipped = sum.Count+r.Count, sum.Bytes+r.Bytes, sum.Skipped+r.Skipped
		sum.Doubted = append(sum.Doubted, r.Doubted...)
	}
	return sum
}

// segments lists those of the generation that the job started from.
func (p *plan) segments() (all []shardfmt.SegmentRef) {
	if p.Draft.Base != nil {
		for _, shard := range p.Draft.Base.Shards {
			all = append(all, shard.Segments...)
		}
	}
	return all
}

// after begins the stage that follows one, or the first. It returns nil after the last.
func (p *plan) after(name string) *job.Stage {
	i := slices.Index(p.Stages, name) + 1
	if i == len(p.Stages) {
		return nil
	}
	weight := func(names []string) (sum float64) {
		for _, name := range names {
			sum += stages[name].weight
		}
		return sum
	}
	name, all := p.Stages[i], weight(p.Stages)
	s := &job.Stage{Name: name, Tasks: stages[name].begin(p), Ordered: name == transforming, Before: weight(p.Stages[:i]) / all, Share: stages[name].weight / all}
	p.Results[name] = make([]result, s.Tasks)
	return s
}

func planOf(j *job.Job) (p *plan, err error) {
	if err := json.Unmarshal(j.Plan, &p); err != nil || p == nil || p.Draft == nil {
		return nil, job.Permanent(errors.New("the job's plan is damaged"))
	}
	return p, nil
}
