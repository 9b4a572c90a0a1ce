// Package transform passes an index's documents through a user's program, and commits the results.
//
// It reads the documents from the generation that its job began with, and commits each
// result only if the index still has what was read. So a newer live change wins, and a
// task that is repeated finds its own results there and adds nothing.
package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// MaxBatch is the most documents that one task can be given.
	MaxBatch = 100_000
	// Unless told otherwise, a task transforms usualBatch documents, or as many as keep
	// the tasks to maxBatches. A small job still has minBatches, which most numbers of
	// workers share evenly, and without which it would have no order to speak of.
	minBatch, usualBatch   = 20, 1000
	minBatches, maxBatches = 36, 20_000
	// bytesPerCall of records go to the program at a time, however large the documents.
	bytesPerCall = 16 << 20
)

// Spec says which documents go through which program.
type Spec struct {
	Where   string `json:"where,omitempty"`
	OrderBy string `json:"order_by,omitempty"`
	Program string `json:"program"`
	Batch   int    `json:"batch,omitempty"`
}

// BatchSize returns how many documents each task gets, out of so many.
func (s Spec) BatchSize(documents int) int {
	sizeFor := func(batches int) int { return (documents + batches - 1) / batches }
	return cmp.Or(s.Batch, max(minBatch, min(usualBatch, sizeFor(minBatches)), sizeFor(maxBatches)))
}

// Batches returns how many tasks so many documents make.
func (s Spec) Batches(documents int) int {
	size := s.BatchSize(documents)
	return (documents + size - 1) / size
}

// Compile parses the filter and the order. They may name hidden fields, since whoever
// can transform an index can read all of it.
func (s Spec) Compile(stored *schema.Schema) (f query.Filter, order query.SortKey, err error) {
	open := schema.Schema{ID: stored.ID, Fields: slices.Clone(stored.Fields)}
	for i := range open.Fields {
		open.Fields[i].Hidden = false
	}
	name, _, _ := strings.Cut(s.OrderBy, ":")
	if i := open.FieldIndex(name); i >= 0 && open.Fields[i].Type == schema.Place {
		return nil, order, fmt.Errorf("documents cannot be ordered by %q, since places have no order", name)
	}
	q, err := query.Compile(&open, &search.Request{Filter: s.Where, Sort: []string{cmp.Or(s.OrderBy, "_id")}})
	if err != nil {
		return nil, order, err
	}
	if query.NeedsViewer(q.Filter) {
		return nil, order, errors.New("documents cannot be chosen by _friend, _hops or _mutual without a viewer")
	}
	if field := q.Sort[0].Field; field < 0 && field != query.IDField {
		return nil, order, fmt.Errorf("documents cannot be ordered by %s without a search", s.OrderBy)
	}
	return q.Filter, q.Sort[0], nil
}

// Func runs a program on documents, given and returned as JSON Lines.
type Func func(ctx context.Context, program string, lines []byte) ([]byte, error)

// Task transforms one batch.
type Task struct {
	*workspace.Workspace
	Spec
	Func          Func
	Writer        *writer.Writer
	AllowExposure bool
	// Transformed counts the results that landed, and Overtaken those whose documents had changed.
	Transformed, Overtaken int64
}

// Run transforms one of the batches that Choose has listed.
func (t *Task) Run(ctx context.Context, sh shuffle.Shuffle, chosen shuffle.Output, batch int) error {
	chunk := shuffle.Output{Chunks: chosen.Chunks[batch/batchesPerChunk:][:1]}
	return sh.Read(ctx, []shuffle.Output{chunk}, batch%batchesPerChunk, func(data [][]byte) error {
		for pairs := data[0]; len(pairs) > 0; {
			records, err := t.fetch(ctx, pairs)
			if err != nil {
				return fmt.Errorf("reading the documents to transform: %w", err)
			}
			if err := t.transform(ctx, records); err != nil {
				return err
			}
			pairs = pairs[len(records)*shuffle.PairBytes:]
		}
		return nil
	})
}

// fetch returns the records of the first of some listed documents, up to bytesPerCall.
func (t *Task) fetch(ctx context.Context, pairs []byte) (records []shardfmt.Record, err error) {
	all := workspace.Segments(t.Draft.Base())
	var needed []shardfmt.SegmentRef
	positions := map[uint32]int{} // in needed
	for at := 0; at < len(pairs); at += shuffle.PairBytes {
		_, segment := shuffle.PairAt(pairs, at)
		if _, ok := positions[segment]; !ok {
			positions[segment] = len(needed)
			needed = append(needed, all[segment])
		}
	}
	// The writer's cache outlasts the task, and the commit will want the same blocks.
	err = t.Writer.Blobs().ReadSegments(ctx, needed, func(r *shardfmt.Reader, segments []*shardfmt.Segment) {
		records = records[:0]
		for at, size := 0, 0; at < len(pairs) && size < bytesPerCall; at += shuffle.PairBytes {
			doc, segment := shuffle.PairAt(pairs, at)
			rec := segments[positions[segment]].Documents.Record(r, nil, doc)
			records = append(records, rec)
			size += len(rec)
		}
	})
	return records, err
}

// transform calls the program once, and commits what it returns.
func (t *Task) transform(ctx context.Context, records []shardfmt.Record) (err error) {
	b := writer.Batch{Schema: t.Schema, Expected: map[string]shardfmt.Record{}}
	var lines []byte
	var d schema.Document
	for _, rec := range records {
		if err := rec.Decode(&d, t.Schema.Fields); err != nil {
			return err
		}
		if lines, err = convert.AppendDocument(lines, t.Schema, &d); err != nil {
			return err
		}
		lines = append(lines, '\n')
		b.Expected[d.ID] = rec
	}
	if lines, err = t.Func(ctx, t.Program, lines); err != nil {
		return err
	}
	if b.Changes, err = t.parseResults(lines, b.Expected); err != nil {
		return err
	}
	if err := t.checkStillHidden(b); err != nil {
		return err
	}
	// This fails if a build has been published since the job began, which may have given the fields another meaning.
	if err := t.Draft.Renew(ctx); err != nil {
		return err
	}
	applied, err := t.Writer.Commit(ctx, b)
	if err != nil {
		return err
	}
	t.Transformed += int64(applied.Changes)
	t.Overtaken += int64(len(records) - applied.Changes)
	return nil
}
