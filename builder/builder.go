// Package builder writes the indexes that package tsute searches. It stands apart
// so that a program that only searches links no database driver.
//
// Readers see nothing of a build or a batch until its last step, which swaps one
// manifest, so work that fails or is killed changes nothing.
//
// This package is the API. The packages below it do the work, and may change in any release:
//
//	pipeline    plans a build, and runs its stages directly or as a job
//	shuffle     carries data between stages
//	segment     the stages that write segments, and edits of a shard
//	graph       the stages that write a graph, and its layers
//	transform   the stages that pass documents through a program
//	writer      commits batches of changes
//	journal     applies and replays changes, and publishes long work
//	compact     merges and erases, by the policy in tiers
//	rollback    undoes a build
//	guard       refuses work that would lose or expose people
//	freshness   gives old input the changes since it was made
//	retention   expires documents
//
// They all write through a workspace, report progress, and keep many strings with intern.
package builder

import (
	"context"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/progress"
)

// Progress says how far a build has come. In its current Stage it has Done so many of a
// Total, which is 0 if it is not known. Their Unit is "bytes", or else a plural noun.
type Progress = progress.Report

// Report describes a published generation and how it came about.
type Report struct {
	// Index and Generation name what was published.
	Index, Generation string
	// Documents counts those of the index, and Shards those of each of its partitions.
	Documents, Shards int
	// Partitions is 0 unless the schema has them.
	Partitions int
	// Replaced counts the rows that gave way to a later one with the same id.
	Replaced int
	// Expired counts the documents that were past the schema's retention.
	Expired int
	// Rejected counts the rows that went to the file of rejects.
	Rejected int
	// Nodes counts the people who have a friendship, with or without a document.
	Nodes int
	// Edges counts the friendships.
	Edges int64
	// DroppedEdges counts the rows that repeated an edge, or led from an id to itself.
	DroppedEdges int64
	// Blocks counts the pairs of which one blocks the other.
	Blocks int64
	// Bytes is the size of the generation's blobs.
	Bytes int64
}

// Build builds and publishes the next generation of an index.
func Build(ctx context.Context, o Options) (*Report, error) {
	report, err := pipeline.Build(ctx, pipeline.Options(o), nil)
	return (*Report)(report), err
}
