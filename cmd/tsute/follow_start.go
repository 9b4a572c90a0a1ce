package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/connect"
	"github.com/tsute-search/tsute/internal/ingest/follow/logfile"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// startFollowing leaves an index that has the position to follow from, and fills
// in the defaults that depend on it.
func (a *app) startFollowing(ctx context.Context, f *following, writers *indexer.Writers) (*indexer.Writer, changelog.Source, error) {
	head, exists, err := f.findIndex(ctx)
	if err != nil {
		return nil, nil, err
	}
	f.index = head.Schema.Name
	f.deadLetters = cmp.Or(f.deadLetters, f.index+".dead-letters.jsonl")
	log, err := f.source(a.status.say)
	if err != nil {
		return nil, nil, err
	}
	stored := head.Positions[log.Name()]
	position := stored
	if stored == "" || f.startOver {
		if position, err = f.beginning(ctx, log, head.Schema); err != nil {
			return nil, nil, err
		}
		if f.snapshot {
			err, stored = a.buildSnapshot(ctx, f, map[string]string{log.Name(): position}), position
		} else if !exists {
			_, err = indexer.Build(ctx, indexer.Options{Store: f.store, Schema: f.schema, Shards: f.shards, Docs: []string{os.DevNull}, AllowExposure: f.allowExposure})
		}
		if err != nil {
			return nil, nil, err
		}
	}
	w, err := writers.Writer(ctx, f.index)
	if err == nil && (position != stored || f.startOver) {
		_, err = w.Commit(ctx, indexer.Batch{Schema: head.Schema, Source: log.Name(), From: stored, To: position, Repairs: head.Built})
	}
	return w, log, err
}

// findIndex returns the index's manifest or, if it is yet to be made, one with
// only a schema.
func (f *following) findIndex(ctx context.Context) (head *shardfmt.Manifest, exists bool, err error) {
	planned, name := &shardfmt.Manifest{}, f.index
	if f.schema != "" {
		if planned.Schema, err = schema.Load(f.schema); err != nil {
			return nil, false, err
		}
		if name = planned.Schema.Name; f.index != "" && f.index != name {
			return nil, false, misusef("--index is %s, but the schema is that of %s", f.index, name)
		}
	}
	s, err := storage.Open(ctx, f.store)
	if err != nil {
		return nil, false, err
	}
	index, err := catalog.Pick(ctx, s, name)
	switch {
	case errors.Is(err, catalog.ErrNoIndex) && f.schema != "":
		return planned, false, nil
	case errors.Is(err, catalog.ErrNoIndex):
		return nil, false, fmt.Errorf("%w\nwith --schema, follow makes the index itself", err)
	case err != nil:
		return nil, false, err
	}
	current, err := index.Head(ctx)
	if err != nil {
		return nil, false, err
	}
	return current.Manifest, true, nil
}

func (f *following) source(notice func(string)) (changelog.Source, error) {
	if !database.Is(f.changes) {
		return logfile.New(f.changes, notice)
	}
	tables := f.tables
	tables.Notice = notice
	return connect.Log(f.changes, tables)
}

// beginning returns the position that the flags ask to begin at.
func (f *following) beginning(ctx context.Context, log changelog.Source, s *schema.Schema) (string, error) {
	switch {
	case f.snapshot:
		planned, err := schema.Load(f.schema)
		if err != nil {
			return "", err
		}
		if err := query.CheckRule(planned); err != nil {
			return "", fmt.Errorf("%s: %w", f.schema, err)
		}
		return endFor(ctx, log, planned)
	case f.fromNow:
		return endFor(ctx, log, s)
	case database.Is(f.changes) && !f.fromStart:
		return "", misusef("say where to begin in the log of %s: --snapshot copies the tables first, and --from-now and --from-start do not", log.Name())
	}
	return "", nil
}

func endFor(ctx context.Context, log changelog.Source, s *schema.Schema) (string, error) {
	log, err := log.For(s)
	if err != nil {
		return "", err
	}
	return log.End(ctx)
}

// buildSnapshot builds the index from the database. Rows that do not fit are no
// change lines, so they get a file of their own.
func (a *app) buildSnapshot(ctx context.Context, f *following, positions map[string]string) error {
	o := indexer.Options{
		Store: f.store, Schema: f.schema, Shards: f.shards,
		AllowEmpty: f.allowEmpty, AllowShrink: f.allowShrink, AllowExposure: f.allowExposure,
		EdgeColumns: f.tables.EdgeColumns, BlockColumns: f.tables.BlockColumns,
		Rejects: f.deadLetters + ".snapshot", MaxRejects: math.MaxInt,
	}
	if o.DocsQuery, o.EdgesQuery, o.BlocksQuery = connect.Queries(f.changes, f.tables); o.DocsQuery != "" {
		o.Docs = []string{f.changes}
	}
	if o.EdgesQuery != "" {
		o.Edges = []string{f.changes}
	}
	if o.BlocksQuery != "" {
		o.Blocks = []string{f.changes}
	}
	err := a.build(ctx, o, positions)
	if rejects, statErr := os.Stat(o.Rejects); statErr == nil && rejects.Size() == 0 {
		_ = os.Remove(o.Rejects) // an empty file does no harm
	}
	return err
}

// feeds returns the parts of the index that the log keeps up.
func (f *following) feeds() (parts []string) {
	tables := map[source.Kind]string{source.Documents: f.tables.Docs, source.Edges: f.tables.Edges, source.Blocks: f.tables.Blocks}
	for _, kind := range source.Kinds {
		if tables[kind] != "" || !database.Is(f.changes) {
			parts = append(parts, kind.String())
		}
	}
	if f.tables.Docs != "" {
		parts = append(parts, shardfmt.NewFields)
	}
	return parts
}

// snapshotAgain repairs an index that follows a database, whose log does not reach far back.
func (a *app) snapshotAgain(ctx context.Context, f *following, log changelog.Source) error {
	if !f.snapshot {
		return changelog.Fatal(errors.New("the index may have missed changes; run with --snapshot and --schema or, if that build was up to date, once with --start-over --from-now"))
	}
	head, _, err := f.findIndex(ctx)
	if err != nil {
		return err
	}
	given, err := schema.Load(f.schema)
	if err != nil {
		return changelog.Fatal(err)
	}
	if !schema.Equal(given, head.Schema) {
		return changelog.Fatal(fmt.Errorf("a new snapshot would replace the index's schema with %s; give --schema the file of that build", f.schema))
	}
	a.status.say("taking a new snapshot")
	position, err := endFor(ctx, log, given)
	if err != nil {
		return err
	}
	// It is not tried again, since each try reads the whole database.
	return changelog.Fatal(a.buildSnapshot(ctx, f, map[string]string{log.Name(): position}))
}
