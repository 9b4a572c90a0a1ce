package indexer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// loadSchema also checks the visibility rule, which the schema package cannot read.
func loadSchema(path string) (*schema.Schema, error) {
	s, err := schema.Load(path)
	if err != nil {
		return nil, err
	}
	if err := query.CheckRule(s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// rowsOf returns where the rows of one kind are, and how to read them.
func (o *Options) rowsOf(kind source.Kind, input *source.Snapshot) ([]string, source.Options) {
	locations, query, ends := o.Docs, o.DocsQuery, o.EdgeColumns
	switch kind {
	case source.Documents:
	case source.Edges:
		locations, query = o.Edges, o.EdgesQuery
	case source.Blocks:
		locations, query, ends = o.Blocks, o.BlocksQuery, o.BlockColumns
	}
	return locations, source.Options{
		Kind: kind, Snapshot: input, Encoding: o.Encoding, Columns: o.Columns, EdgeColumns: ends, Notice: o.Notice,
		Database: database.Options{Query: query, RowsPerSecond: o.RowsPerSecond, Notice: o.Notice},
	}
}

// findInput settles which files will be read and tries the queries, so that a
// fault in naming the edges does not wait until the documents are done.
func (o *Options) findInput(ctx context.Context, input *source.Snapshot) error {
	if err := errors.Join(CheckQuery(source.Documents, o.Docs, o.DocsQuery), CheckQuery(source.Edges, o.Edges, o.EdgesQuery), CheckQuery(source.Blocks, o.Blocks, o.BlocksQuery)); err != nil {
		return err
	}
	if !(o.RowsPerSecond >= 0) {
		return errors.New("the option RowsPerSecond must be a number of rows a second, or 0 for no limit")
	}
	for _, kind := range source.Kinds {
		locations, options := o.rowsOf(kind, input)
		if _, err := input.Size(ctx, kind, locations); err != nil {
			return err
		}
		if err := input.CheckQuery(ctx, locations, options.Database); err != nil {
			return err
		}
	}
	if rejects, err := os.Stat(o.Rejects); err == nil && rejects.Mode().IsRegular() {
		if schema, _ := os.Stat(o.Schema); os.SameFile(schema, rejects) || input.Includes(rejects) {
			return fmt.Errorf("the rejects would overwrite %s, which is an input; name another file", o.Rejects)
		}
	}
	return nil
}

// CheckQuery refuses a database without a query, and a query without a database.
func CheckQuery(kind source.Kind, locations []string, query string) error {
	switch i := slices.IndexFunc(locations, database.Is); {
	case i >= 0 && query == "":
		return fmt.Errorf("%s is a database, so the option %sQuery must say what to read", database.Redact(locations[i]), kind.Option())
	case i < 0 && query != "":
		return fmt.Errorf("the option %sQuery needs the URL of a database in the option %[1]s", kind.Option())
	}
	return nil
}

// startReading starts the stage in which the rows of one kind are read.
func (b *build) startReading(ctx context.Context, kind source.Kind) ([]string, source.Options, error) {
	locations, options := b.rowsOf(kind, b.input)
	options.Reject, options.Progress = b.rejects.Add, b.meter.add
	if kind == source.Documents && !b.AllowExposure {
		options.Absent = checkColumns(b.schema, &b.doubted)
	}
	size, err := b.input.Size(ctx, kind, locations)
	b.meter.start("reading "+kind.String(), size, "bytes")
	return locations, options, err
}
