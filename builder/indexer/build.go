// Package indexer turns rows, or changes, into the next generation of an index.
//
// Rows stream into temporary files, from which segments are built in parallel
// within a memory budget. Readers see nothing until the last step, which swaps
// one manifest, so a build that fails or is killed changes nothing.
package indexer

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// Report describes a published generation and how it came about.
type Report struct {
	Index, Generation string
	Documents, Shards int
	// Partitions is 0 unless the schema has them. Each has up to Shards shards.
	Partitions int
	// Replaced counts the rows that gave way to a later one with the same id.
	Replaced int
	// Expired counts the documents that were past the schema's retention.
	Expired int
	// Rejected counts the rows that went to the file of rejects.
	Rejected int
	Nodes    int
	Edges    int64
	// DroppedEdges counts repeats and self-loops.
	DroppedEdges int64
	Blocks       int64
	// Bytes is the size of the generation's blobs.
	Bytes int64
}

// Build builds and publishes the next generation of an index.
func Build(ctx context.Context, o Options) (*Report, error) {
	return BuildAt(ctx, o, nil)
}

// BuildAt is Build for input that includes some change logs, by name, up to the
// given positions.
func BuildAt(ctx context.Context, o Options, positions map[string]string) (*Report, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	st, err := storage.Open(ctx, o.Store)
	if err != nil {
		return nil, err
	}
	return buildIn(ctx, st, o, positions)
}

func buildIn(ctx context.Context, st store.Store, o Options, positions map[string]string) (*Report, error) {
	s, err := loadSchema(o.Schema)
	if err != nil {
		return nil, err
	}
	index, err := catalog.Open(st, s.Name)
	if err != nil {
		return nil, err
	}
	draft, err := index.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer draft.Close()
	if err := draft.Lease(ctx, "build", s); err != nil {
		return nil, err
	}
	// A database's snapshot comes after the hold, so that no change falls between them.
	var input source.Snapshot
	defer input.Close()
	if err := o.findInput(ctx, &input); err != nil {
		return nil, err
	}
	cache, closeCache := temporaryCache(st)
	defer closeCache()
	b := &build{Options: o, work: newWork(index, draft, s, cache), input: &input, rejects: source.NewRejects(o.Rejects, o.MaxRejects)}
	b.memory = cmp.Or(o.MemoryBytes, defaultMemory)
	b.meter.report = o.Progress
	b.onNotice = o.Notice
	defer b.rejects.Close()
	return b.run(ctx, positions)
}

// build is the state of one Build.
type build struct {
	Options
	*work
	input   *source.Snapshot
	rejects *source.Rejects
	report  Report
	// doubted is for checkValuesKept.
	doubted []string
}

// documents are what a generation will hold: rows just read, or the segments of
// the generation before.
type documents interface {
	has(ctx context.Context, id string) (bool, error)
	// shards writes whichever of their blobs are new.
	shards(ctx context.Context, s *scoring) ([]shardfmt.Shard, error)
	close()
}

func (b *build) run(ctx context.Context, positions map[string]string) (*Report, error) {
	if err := b.checkKept(); err != nil {
		return nil, err
	}
	in, err := b.vet(ctx)
	if err != nil {
		return nil, err
	}
	if err := in.keepJournal(ctx, b.draft); err != nil {
		return nil, err
	}
	scorer, err := b.putScorer(ctx)
	if err != nil {
		return nil, err
	}
	m := b.successor("build", scorer, len(b.Docs) > 0)

	var docs documents = keptDocuments{b}
	if len(b.Docs) > 0 {
		rows, err := b.readDocuments(ctx)
		if err != nil {
			return nil, err
		}
		docs = rows
		b.rowsAsOf = m.AsOf
	}
	defer docs.close()

	if len(b.Edges) > 0 {
		m.Graph, err = b.buildFriendships(ctx, docs.has)
	} else {
		m.Graph, err = b.fold(ctx, friendships(b.schema), m.Graph)
	}
	if err == nil {
		err = b.replaceBlocks(ctx, m, docs.has)
	}
	if err != nil {
		return nil, err
	}
	// An open snapshot burdens a database, and what was read from it stands.
	_ = b.input.Close()
	if err := b.rejects.Close(); err != nil {
		return nil, err
	}

	var anyLinked bool
	err = b.withScoring(ctx, m, func(s *scoring) (err error) {
		m.Shards, err = docs.shards(ctx, s)
		anyLinked = s.anyLinked.Load()
		return err
	})
	if err != nil {
		return nil, err
	}
	b.rowsAsOf = time.Time{} // changes are applied as they came
	if m.Graph != nil && m.Graph.Nodes > 0 && m.Count() > 0 && !anyLinked {
		b.notice(fmt.Sprintf("warning: no id in the edges is in the documents' column %q, so no search will be personalised", b.schema.ID))
	}
	if err := b.finishBuild(ctx, m, outcome{inputs: in, allowed: b.allowances(), doubted: b.doubted, positions: positions}); err != nil {
		return nil, err
	}
	return b.finishReport(m), nil
}

// vet checks the schema and the input against the draft's base, before any row is read.
func (b *build) vet(ctx context.Context) (inputs, error) {
	if err := b.checkExposure(ctx); err != nil {
		return nil, err
	}
	return b.dateInputs(ctx)
}

func (b *build) finishReport(m *shardfmt.Manifest) *Report {
	r := b.report
	r.Index, r.Generation = m.Schema.Name, strconv.FormatUint(m.Generation, 10)
	r.Documents, r.Shards, r.Rejected = m.Count(), len(m.Shards), b.rejects.Count()
	r.Expired = int(b.expiredRows.Load())
	if m.Graph != nil {
		r.Nodes, r.Edges = m.Graph.Nodes, m.Graph.Edges
	}
	if m.Blocks != nil {
		r.Blocks = m.Blocks.Edges
	}
	if m.Schema.Partition != nil {
		r.Partitions = m.Partitions()
	}
	r.Bytes = shardfmt.TotalSize(m.Blobs())
	return &r
}
