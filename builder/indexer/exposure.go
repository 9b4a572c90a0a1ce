package indexer

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

// refuseExposure is the error of work that would show what the index hides.
func refuseExposure(format string, args ...any) error {
	return fmt.Errorf(format+"; if that is meant, allow it with the option AllowExposure", args...)
}

// checkHidesAsMuch refuses a schema that may show a person or a field that another
// hides. The names are for the message.
func checkHidesAsMuch(next *schema.Schema, nextName string, now *schema.Schema, nowName string) error {
	switch {
	case now.Visibility != "" && next.Visibility == "":
		return refuseExposure("%s has a visibility rule and %s has none, so everyone could find everyone", nowName, nextName)
	case !query.HidesAsMuch(next, now):
		return refuseExposure("the visibility rule of %s may show people whom that of %s hides, which is `%s`", nextName, nowName, now.Visibility)
	}
	for _, f := range next.Fields {
		if !f.Hidden && hides(now, f) {
			return refuseExposure("the field %q is hidden in %s and not in %s", f.Name, nowName, nextName)
		}
	}
	return nil
}

// hides reports whether a schema keeps back the values that a field of another
// has, under the same name or from the same column.
func hides(s *schema.Schema, f schema.Field) bool {
	if i := s.FieldIndex(f.Name); i >= 0 && s.Fields[i].Hidden {
		return true
	}
	hidden := false
	for _, other := range s.Fields {
		if other.Column() != f.Column() && other.Name != f.From {
			continue
		}
		if !other.Hidden {
			return false
		}
		hidden = true
	}
	return hidden
}

// checkExposure refuses, before any row is read, a build whose schema or input
// would show more than the index does.
func (b *build) checkExposure(ctx context.Context) error {
	if b.AllowExposure {
		return nil
	}
	base := b.draft.Base()
	getsBlocks := len(b.Blocks) > 0 || base != nil && base.Blocks != nil
	if !getsBlocks && b.input.HasExportedBlocks() && !b.input.ExportedFrom(base) {
		return refuseExposure("the export has blocks and the index would have none, unless the option Blocks names the export too")
	}
	if base != nil {
		return checkHidesAsMuch(b.schema, "this schema", base.Schema, "the index")
	}
	predecessors, err := b.draft.Predecessors(ctx)
	if err != nil {
		return err
	}
	for _, former := range predecessors {
		name := fmt.Sprintf("generation %d of %s, for which this name stood,", former.Generation, former.Schema.Name)
		if former.Blocks != nil && !getsBlocks {
			return refuseExposure("%s has blocks and the new index would have none", name)
		}
		if err := checkHidesAsMuch(b.schema, "this schema", former.Schema, name); err != nil {
			return err
		}
	}
	return nil
}

// checkColumns returns the source.Options.Absent of a build. It refuses a table
// that lacks a column by which the rule hides people. JSON may leave out what has
// no value, so there the field is only added to doubted, for checkValuesKept.
func checkColumns(s *schema.Schema, doubted *[]string) func(input, field string, certain bool) error {
	hiding := query.HidingFields(s)
	return func(input, field string, certain bool) error {
		switch {
		case !slices.Contains(hiding, field):
		case certain:
			return job.Permanent(refuseExposure("%s has no column for the field %q, without which the visibility rule hides nobody by it", input, field))
		case !slices.Contains(*doubted, field):
			*doubted = append(*doubted, field)
		}
		return nil
	}
}

// checkValuesKept refuses a generation in which nobody has a value in one of some
// fields, although people have one today. Today's generation may be nil.
func checkValuesKept(ctx context.Context, cache *blobs.Cache, today, next *shardfmt.Manifest, fields []string) error {
	for _, field := range fields {
		has, err := countValues(ctx, cache, next, field, 1)
		if err != nil {
			return err
		}
		if has > 0 || next.Count() == 0 {
			continue
		}
		had, err := countValues(ctx, cache, today, field, 1)
		if err != nil {
			return err
		}
		if had > 0 {
			return job.Permanent(refuseExposure("the visibility rule hides people by the field %q, and no document would have a value in it", field))
		}
	}
	return nil
}

// manyValues is how many people are unlikely all to clear a field between two builds.
const manyValues = 100

// wellFilled returns the fields by which a schema hides people, and in which many
// or most documents of a generation have a value. That may be nil.
func wellFilled(ctx context.Context, cache *blobs.Cache, s *schema.Schema, m *shardfmt.Manifest) (fields []string, err error) {
	for _, field := range query.HidingFields(s) {
		n, err := countValues(ctx, cache, m, field, manyValues)
		if err != nil {
			return nil, err
		}
		if n >= manyValues || n > 1 && 2*n > m.Count() {
			fields = append(fields, field)
		}
	}
	return fields, nil
}

// countValues counts the documents of a generation, which may be nil, that have a value
// in a field. It stops once it has found enough.
func countValues(ctx context.Context, cache *blobs.Cache, m *shardfmt.Manifest, field string, enough int) (n int, err error) {
	if m == nil {
		return 0, nil
	}
	position := m.Schema.FieldIndex(field)
	if position < 0 || m.Schema.Fields[position].Type == schema.Text {
		return 0, nil
	}
	exists := query.Match{Field: position, Ranges: []query.Range{{}}}
	for _, shard := range m.Shards {
		for _, segment := range shard.Segments {
			docs, err := selectDocuments(ctx, cache, m.Schema.Name, segment, exists)
			if n += len(docs); err != nil || n >= enough {
				return n, err
			}
		}
	}
	return n, nil
}
