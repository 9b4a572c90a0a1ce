package indexer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// MaxBatch is the most documents that one task of a transform can be given.
const MaxBatch = 100_000

// Transforming is the title of a job that passes documents through a program.
const Transforming = "transform"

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

// ProposeRebuild checks a rebuild. It writes nothing.
func (s *Writers) ProposeRebuild(ctx context.Context, o RebuildOptions) (*Proposal, error) {
	switch {
	case o.Transform == "" && (o.Where != "" || o.OrderBy != "" || o.Batch != 0):
		return nil, errors.New("the option Where, the option OrderBy and the option Batch choose documents for the option Transform, which is missing")
	case o.Transform != "" && (o.Schema != "" || o.Shards != 0):
		return nil, errors.New("a transform keeps the schema and the shards; change those in a rebuild of their own")
	case o.Batch < 0 || o.Batch > MaxBatch:
		return nil, fmt.Errorf("a batch is from 1 to %d documents, not %d", MaxBatch, o.Batch)
	}
	b := &build{Options: Options{Schema: o.Schema, Shards: o.Shards, AllowExposure: o.AllowExposure, Notice: o.Notice}, input: new(source.Snapshot), work: &work{meter: new(meter)}}
	err := checkShards(o.Shards)
	if err == nil && o.Schema != "" {
		b.schema, err = loadSchema(o.Schema)
	}
	if err != nil {
		return nil, err
	}
	if b.schema != nil {
		if o.Index = cmp.Or(o.Index, b.schema.Name); o.Index != b.schema.Name {
			return nil, fmt.Errorf("the schema is named %q, not %q; to copy an index under another name, export it and build from that", b.schema.Name, o.Index)
		}
	}
	if b.index, err = catalog.Pick(ctx, s.store, o.Index); err != nil {
		return nil, err
	}
	p := &Proposal{title: "rebuild", build: b, stagesFor: b.planRebuild}
	if o.Transform != "" {
		p.title, p.stagesFor = Transforming, func(p *plan) error {
			p.Next, p.Stages, p.Transform = nil, []string{choosing, transforming}, transformation{o.Where, o.OrderBy, o.Transform, o.Batch}
			_, _, err := p.Transform.compile(b.schema)
			return err
		}
	}
	return p, p.check(ctx)
}

func (b *build) planRebuild(p *plan) error {
	base := p.Draft.Base
	if base.Graph != nil && base.Schema.Graph.Directed != b.schema.Graph.Directed {
		return errors.New("the schema changes graph.directed, which takes a build with the edges")
	}
	if base.Schema.ID != b.schema.ID {
		return fmt.Errorf("the schema changes the id from %q to %q, which takes a build with the documents", base.Schema.ID, b.schema.ID)
	}
	p.planStages(p.Shards != 0 && p.Shards != len(base.Shards) || !samePartitions(base.Schema, b.schema), touched(base, p.Next))
	return nil
}

func samePartitions(a, b *schema.Schema) bool {
	return reflect.DeepEqual(a.Partition, b.Partition) && (a.Partition == nil || sameField(a, b, a.Partition.By))
}

// sameField reports whether a field has the same values under two schemas.
func sameField(a, b *schema.Schema, name string) bool {
	i, j := a.FieldIndex(name), b.FieldIndex(name)
	return i < 0 && j < 0 || i >= 0 && j >= 0 && a.Fields[i].Type == b.Fields[j].Type && a.Fields[i].Many == b.Fields[j].Many
}

// touched returns the blobs that differ between two generations of the same
// documents and graph.
func touched(before, after *shardfmt.Manifest) blobSet {
	a, b := before.Schema, after.Schema
	signals := b.Ranking.Signals
	return blobSet{
		Index:      !slices.Equal(indexed(a), indexed(b)),
		Attributes: !slices.Equal(columns(a), columns(b)),
		Documents:  !schema.SameValues(a, b),
		Scores: aged(before, after) || !slices.EqualFunc(a.Ranking.Signals, signals, func(x, y schema.Signal) bool { return reflect.DeepEqual(x, y) }) ||
			slices.ContainsFunc(signals, func(s schema.Signal) bool { return !sameField(a, b, s.Field) }),
	}
}

// indexed describes what an index blob depends on.
func indexed(s *schema.Schema) (fields []string) {
	for _, f := range s.Fields {
		if f.Type == schema.Text {
			fields = append(fields, fmt.Sprintf("%q %v", f.Name, f.Weight))
		}
	}
	return fields
}

// columns describes what an attributes blob depends on.
func columns(s *schema.Schema) (fields []string) {
	for i, f := range s.Fields {
		if f.Type != schema.Text {
			fields = append(fields, fmt.Sprintf("%d %q %s %t", i, f.Name, f.Type, f.Many))
		}
	}
	return fields
}
