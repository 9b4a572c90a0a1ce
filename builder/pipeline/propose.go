package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/transform"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// What a proposal does, as its job's title and its generation's cause.
const (
	building   = "build"
	rebuilding = "rebuild"
	// Transforming is the title of a job that passes documents through a program.
	Transforming = "transform"
)

// Proposal is a build, a rebuild or a transform that has not started.
type Proposal struct {
	// Limits may be lowered before the start, to make many tasks of little data.
	Limits Limits

	title     string
	direct    bool
	work      *workspace.Workspace
	input     *input
	files     inputFiles
	transform transform.Spec
}

// propose begins a draft of an index. The schema is that of o, which is nil if o names none.
func propose(ctx context.Context, index *catalog.Index, title string, s *schema.Schema, o Options) (*Proposal, error) {
	draft, err := index.Begin(ctx)
	if err != nil {
		return nil, err
	}
	p := &Proposal{Limits: jobLimits, title: title, work: workspace.New(index, draft, s, nil), input: newInput(o)}
	p.files = inputFiles{Docs: o.Docs, Edges: o.Edges, Encoding: o.Encoding, Columns: o.Columns, EdgeColumns: o.EdgeColumns, EdgeWeight: o.EdgeWeight}
	p.work.Memory = cmp.Or(o.MemoryBytes, workspace.DefaultMemory)
	p.work.Meter = &p.input.meter
	p.work.OnNotice = o.Notice
	return p, nil
}

func proposeBuild(ctx context.Context, st store.Store, o Options, snapshot *Snapshot) (*Proposal, error) {
	if err := o.ResolveSource(); err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	name, s, err := schemaFor(o, snapshot)
	if err != nil {
		return nil, err
	}
	index, err := catalog.Open(st, name)
	if err != nil {
		return nil, err
	}
	return propose(ctx, index, building, s, o)
}

// schemaFor returns the name of the index to build, and the schema that the build brings, if any.
func schemaFor(o Options, snapshot *Snapshot) (index string, s *schema.Schema, err error) {
	if snapshot != nil {
		return snapshot.Index, snapshot.Schema, nil
	}
	if s, err = LoadSchema(o.Schema); err != nil {
		return "", nil, err
	}
	return s.Name, s, nil
}

// ProposeBuild checks a build as a job, in which each file is a task. It ignores
// o.Store, and writes nothing.
func ProposeBuild(ctx context.Context, st store.Store, o Options) (*Proposal, error) {
	if o.MaxRejects > 0 {
		return nil, errors.New("a job keeps no rejects; check the input to find the rows that do not fit, or build directly")
	}
	if err := CheckQuery(source.Blocks, o.Blocks, o.BlocksQuery); err != nil {
		return nil, err
	}
	o.Docs = absolute(o.Docs)
	o.Edges = absolute(o.Edges)
	o.Rejects = ""
	o.Progress = nil // A job's progress is in its record.
	p, err := proposeBuild(ctx, st, o, nil)
	if err != nil {
		return nil, err
	}
	if p.files.DocFiles, err = p.input.snapshot.Files(ctx, source.Documents, o.Docs); err != nil {
		return nil, err
	}
	if p.files.EdgeFiles, err = p.input.snapshot.Files(ctx, source.Edges, o.Edges); err != nil {
		return nil, err
	}
	return p, p.check(ctx)
}

// absolute lets a job be resumed from any folder.
func absolute(locations []string) []string {
	locations = slices.Clone(locations)
	for i, location := range locations {
		isPath := !files.IsStdin(location) && !strings.Contains(location, "://") && !files.LooksLikeDSN(location)
		if path, err := filepath.Abs(location); isPath && err == nil {
			locations[i] = path
		}
	}
	return locations
}

// RebuildOptions say what to make anew from an index's stored documents: its
// layout and schema, or else some documents.
type RebuildOptions struct {
	// Index may be empty if the store has only one, or Schema names it.
	Index string
	// Schema is the path of a new schema, and Shards a new number of them.
	Schema string
	Shards int
	// Transform is the program that gets the documents that pass the filter Where,
	// Batch at a time, in the order of the sort key OrderBy.
	Transform, Where, OrderBy string
	Batch                     int
	// AllowExposure lets the new schema drop or loosen the visibility rule, or unhide a field,
	// and lets a transform clear a field by which the rule hides people.
	AllowExposure bool
	// Notice is told of what is not wrong but may be unintended.
	Notice func(string)
}

// ProposeRebuild checks a rebuild or a transform. It writes nothing.
func ProposeRebuild(ctx context.Context, st store.Store, o RebuildOptions) (_ *Proposal, err error) {
	title := rebuilding
	if o.Transform != "" {
		title = Transforming
	}
	switch {
	case title == rebuilding && (o.Where != "" || o.OrderBy != "" || o.Batch != 0):
		return nil, errors.New("the option Where, the option OrderBy and the option Batch choose documents for the option Transform, which is missing")
	case title == Transforming && (o.Schema != "" || o.Shards != 0):
		return nil, errors.New("a transform keeps the schema and the shards; change those in a rebuild of their own")
	case o.Batch < 0 || o.Batch > transform.MaxBatch:
		return nil, fmt.Errorf("a batch is from 1 to %d documents, not %d", transform.MaxBatch, o.Batch)
	}
	if err := checkShards(o.Shards); err != nil {
		return nil, err
	}
	var s *schema.Schema
	if o.Schema != "" {
		if s, err = LoadSchema(o.Schema); err != nil {
			return nil, err
		}
		o.Index = cmp.Or(o.Index, s.Name)
		if o.Index != s.Name {
			return nil, fmt.Errorf("the schema is named %q, not %q; to copy an index under another name, export it and build from that", s.Name, o.Index)
		}
	}
	index, err := catalog.Pick(ctx, st, o.Index)
	if err != nil {
		return nil, err
	}
	p, err := propose(ctx, index, title, s, Options{Schema: o.Schema, Shards: o.Shards, AllowExposure: o.AllowExposure, Notice: o.Notice})
	if err != nil {
		return nil, err
	}
	p.transform = transform.Spec{Where: o.Where, OrderBy: o.OrderBy, Program: o.Transform, Batch: o.Batch}
	if err := p.check(ctx); err != nil {
		return nil, err
	}
	if s != nil {
		p.noticeUnfilledFields()
	}
	return p, nil
}

// noticeUnfilledFields names the fields of a rebuild's schema that no stored field gives values to.
func (p *Proposal) noticeUnfilledFields() {
	_, unfilled := journal.Converter(p.work.Draft.Base().Schema, p.work.Schema)
	if len(unfilled) > 0 && p.work.OnNotice != nil {
		p.work.OnNotice("the index has no stored values for these fields, which will be missing: " + rowfmt.QuoteAll(unfilled))
	}
}

// newSchema returns the schema that the proposal brings, or nil if the index keeps its own.
func (p *Proposal) newSchema() *schema.Schema {
	if p.input.Schema == "" {
		return nil
	}
	return p.work.Schema
}

// check finds whatever would keep a job from starting.
func (p *Proposal) check(ctx context.Context) error {
	if _, err := p.plan(ctx); err != nil || p.newSchema() == nil {
		return err
	}
	_, err := p.input.loadScorer(ctx, p.work.Schema)
	return err
}
