package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// Options say what to build. They are documented as builder.Options.
type Options struct {
	Store, Schema                      string
	Docs, Edges, Blocks                []string
	DocsQuery, EdgesQuery, BlocksQuery string
	Source                             string
	RowsPerSecond                      float64
	Encoding                           string
	Columns, EdgeColumns               []string
	EdgeWeight                         string
	BlockColumns                       []string
	Shards                             int
	MemoryBytes                        int64
	MaxRejects                         int
	Rejects                            string
	AllowEmpty, AllowShrink            bool
	AllowExposure, DiscardChanges      bool
	Notice                             func(string)
	Progress                           func(progress.Report)
}

func (o *Options) check() error {
	switch {
	case len(o.Docs)+len(o.Edges)+len(o.Blocks) == 0:
		return errors.New("there is nothing to build: give documents, edges or blocks")
	case o.EdgeWeight != "" && len(o.Edges) == 0:
		return errors.New("the option EdgeWeight needs the option Edges")
	case o.MemoryBytes < 0:
		return errors.New("the memory budget is negative")
	}
	return checkShards(o.Shards)
}

func checkShards(n int) error {
	if n < 0 || n > MaxShards {
		return fmt.Errorf("the number of shards must be from 1 to %d, not %d", MaxShards, n)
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

// input is the rows that some options name, as this process reads them.
type input struct {
	Options
	snapshot source.Snapshot
	rejects  *source.Rejects
	meter    progress.Meter
}

func newInput(o Options) *input {
	return &input{Options: o, rejects: source.NewRejects(o.Rejects, o.MaxRejects), meter: progress.Meter{Listener: o.Progress}}
}

// close ends the reading. It can be repeated.
func (in *input) close() error {
	_ = in.snapshot.Close() // What was read from a database stands, however its session ends.
	return in.rejects.Close()
}

// rowsOf returns where the rows of one kind are, and how to read them.
func (in *input) rowsOf(kind source.Kind) ([]string, source.Options) {
	locations, query, ends := in.Docs, in.DocsQuery, in.EdgeColumns
	var weight string
	switch kind {
	case source.Edges:
		locations, query = in.Edges, in.EdgesQuery
		weight = in.EdgeWeight
	case source.Blocks:
		locations, query, ends = in.Blocks, in.BlocksQuery, in.BlockColumns
	}
	return locations, source.Options{
		Kind: kind, Snapshot: &in.snapshot, Encoding: in.Encoding, Columns: in.Columns, EdgeColumns: ends, EdgeWeight: weight, Notice: in.Notice,
		Database: database.Options{Query: query, RowsPerSecond: in.RowsPerSecond, Notice: in.Notice},
	}
}

// find settles which files will be read and tries the queries, so that a
// fault in naming the edges does not wait until the documents are done.
func (in *input) find(ctx context.Context) error {
	err := errors.Join(CheckQuery(source.Documents, in.Docs, in.DocsQuery), CheckQuery(source.Edges, in.Edges, in.EdgesQuery), CheckQuery(source.Blocks, in.Blocks, in.BlocksQuery))
	if err != nil {
		return err
	}
	if in.RowsPerSecond < 0 || math.IsNaN(in.RowsPerSecond) {
		return errors.New("the option RowsPerSecond must be a number of rows a second, or 0 for no limit")
	}
	for _, kind := range source.Kinds {
		locations, options := in.rowsOf(kind)
		if _, err := in.snapshot.Size(ctx, kind, locations); err != nil {
			return err
		}
		if err := in.snapshot.CheckQuery(ctx, locations, options.Database); err != nil {
			return err
		}
	}
	if rejects, err := os.Stat(in.Rejects); err == nil && rejects.Mode().IsRegular() {
		if schema, _ := os.Stat(in.Schema); os.SameFile(schema, rejects) || in.snapshot.Includes(rejects) {
			return overwriteError(in.Rejects)
		}
	}
	return nil
}

// startReading is rowsOf for reading all the rows of a kind, with rejects and progress.
func (in *input) startReading(ctx context.Context, kind source.Kind) ([]string, source.Options, error) {
	locations, options := in.rowsOf(kind)
	options.Reject = in.rejects.Add
	options.Progress = in.meter.Add
	size, err := in.snapshot.Size(ctx, kind, locations)
	in.meter.Start("reading "+kind.String(), size, "bytes")
	return locations, options, err
}

// inputFiles is the input as a plan records it. Only a job lists the files.
type inputFiles struct {
	Docs        []string      `json:"docs,omitempty"`
	Edges       []string      `json:"edges,omitempty"`
	DocFiles    []source.File `json:"doc_files,omitempty"`
	EdgeFiles   []source.File `json:"edge_files,omitempty"`
	Encoding    string        `json:"encoding,omitempty"`
	Columns     []string      `json:"columns,omitempty"`
	EdgeColumns []string      `json:"edge_columns,omitempty"`
	EdgeWeight  string        `json:"edge_weight,omitempty"`
}

// oneFile returns how a job's task reads the file of its number.
func (in inputFiles) oneFile(kind source.Kind, number int, notice func(string)) ([]string, source.Options) {
	locations, files := in.Docs, in.DocFiles
	if kind == source.Edges {
		locations, files = in.Edges, in.EdgeFiles
	}
	return locations, source.Options{Only: &files[number], Encoding: in.Encoding, Columns: in.Columns, EdgeColumns: in.EdgeColumns, EdgeWeight: in.EdgeWeight, Notice: notice}
}
