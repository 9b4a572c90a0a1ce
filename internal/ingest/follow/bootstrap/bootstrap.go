// Package bootstrap prepares an index to follow a log. It opens the log, creates the
// index or builds it from a snapshot if need be, and stores the position to begin at.
package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/connect"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/internal/ingest/follow"
	"github.com/tsute-search/tsute/internal/ingest/follow/logfile"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Options say which log an index is to follow, and where it begins.
type Options struct {
	// Store has the index. Index may be empty if it is the only one, or if Schema names it.
	Store, Index string
	// Changes is the log: a file of changes, or the URL of a database. What to follow there is in
	// the file Source, or else is whole Tables.
	Changes, Source string
	Tables          sourcefile.Tables
	source          sourcefile.Source
	// Schema is a file. It is needed for a snapshot, and for an index that does not exist yet.
	Schema string

	// At most one of these says where to begin, if the index has no position in the log or
	// StartOver discards it. With none, a file is read from its start.
	Snapshot, FromStart, FromNow bool
	StartOver                    bool

	// These are passed on to any build.
	Shards                                 int
	AllowEmpty, AllowShrink, AllowExposure bool
	// Build builds a snapshot, and stores the logs' positions with it.
	Build func(ctx context.Context, o pipeline.Options, positions map[string]string) error

	// These are passed on to the follow.Follower.
	DeadLetters   string
	Interval      time.Duration
	UntilCaughtUp bool
	Notice        func(string)
}

// OptionError means that the options do not suit the index or the log.
type OptionError struct{ error }

// NewFollower returns a follower that is ready to run. It fills in o.Index and
// o.DeadLetters if they are empty.
func NewFollower(ctx context.Context, writers *writer.Writers, o *Options) (*follow.Follower, error) {
	head, exists, err := o.findIndex(ctx)
	if err != nil {
		return nil, err
	}
	o.Index = head.Schema.Name
	o.DeadLetters = cmp.Or(o.DeadLetters, o.Index+".dead-letters.jsonl")
	log, err := o.openLog()
	if err != nil {
		return nil, err
	}
	stored := head.Positions[log.Name()]
	position := stored
	if stored == "" || o.StartOver {
		if position, err = o.beginning(ctx, log, head.Schema); err != nil {
			return nil, err
		}
		if o.Snapshot {
			err = o.buildSnapshot(ctx, log, position)
			stored = position
		} else if !exists {
			_, err = pipeline.Build(ctx, pipeline.Options{Store: o.Store, Schema: o.Schema, Shards: o.Shards, Docs: []string{os.DevNull}, AllowExposure: o.AllowExposure}, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	w, err := writers.Writer(ctx, o.Index)
	if err == nil && (position != stored || o.StartOver) {
		// A batch without changes only moves the position.
		_, err = w.Commit(ctx, writer.Batch{Schema: head.Schema, Source: log.Name(), From: stored, To: position, Repairs: head.Built})
	}
	if err == nil {
		err = o.noticeUnfollowedWeights(ctx, w)
	}
	f := &follow.Follower{Index: w, Source: log, Feeds: o.feeds(), DeadLetters: o.DeadLetters, Interval: o.Interval, UntilCaughtUp: o.UntilCaughtUp, Notice: o.Notice}
	if database.Is(o.Changes) {
		f.Repair = func(ctx context.Context) error { return o.snapshotAgain(ctx, log) }
	}
	return f, err
}

// noticeUnfollowedWeights warns if the rows of a table would wear away the index's weights.
func (o *Options) noticeUnfollowedWeights(ctx context.Context, w *writer.Writer) error {
	if o.Tables.Edges == "" || o.Tables.EdgeWeight != "" {
		return nil
	}
	head, err := w.Head(ctx)
	if err != nil {
		return err
	}
	weighted, err := w.Blobs().Cache.IsWeighted(ctx, o.Index, head.Graph)
	if weighted {
		o.Notice("warning: the index's edges have weights, and without the option EdgeWeight each row that is written will weigh 1")
	}
	return err
}

// findIndex returns the index's manifest or, if it is yet to be made, one with
// only a schema.
func (o *Options) findIndex(ctx context.Context) (head *shardfmt.Manifest, exists bool, err error) {
	planned := &shardfmt.Manifest{}
	name := o.Index
	if o.Schema != "" {
		if planned.Schema, err = schema.Load(o.Schema); err != nil {
			return nil, false, err
		}
		name = planned.Schema.Name
		if o.Index != "" && o.Index != name {
			return nil, false, OptionError{fmt.Errorf("the option Index is %s, but the schema is that of %s", o.Index, name)}
		}
	}
	s, err := storage.Open(ctx, o.Store)
	if err != nil {
		return nil, false, err
	}
	index, err := catalog.Pick(ctx, s, name)
	switch {
	case errors.Is(err, catalog.ErrNoIndex) && o.Schema != "":
		return planned, false, nil
	case errors.Is(err, catalog.ErrNoIndex):
		return nil, false, fmt.Errorf("%w\nwith the option Schema, follow makes the index itself", err)
	case err != nil:
		return nil, false, err
	}
	current, err := index.Head(ctx)
	if err != nil {
		return nil, false, err
	}
	return current.Manifest, true, nil
}

func (o *Options) openLog() (changelog.Source, error) {
	if !database.Is(o.Changes) {
		return logfile.New(o.Changes, o.Notice)
	}
	var err error
	if o.Source != "" {
		o.source, err = sourcefile.Load(o.Source)
	} else {
		o.source, err = o.Tables.Source()
	}
	if err != nil {
		return nil, err
	}
	return connect.Log(o.Changes, o.source, connect.LogOptions{Interval: o.Interval, Notice: o.Notice})
}

// beginning returns the position that the options ask to begin at. The start of a log is "".
func (o *Options) beginning(ctx context.Context, log changelog.Source, s *schema.Schema) (string, error) {
	switch {
	case o.Snapshot:
		planned, err := schema.Load(o.Schema)
		if err != nil {
			return "", err
		}
		if err := query.CheckRule(planned); err != nil {
			return "", fmt.Errorf("%s: %w", o.Schema, err)
		}
		return endFor(ctx, log, planned)
	case o.FromNow:
		return endFor(ctx, log, s)
	case database.Is(o.Changes) && !o.FromStart:
		return "", OptionError{fmt.Errorf("say where to begin in the log of %s: the option Snapshot copies the tables first, and the option FromNow and the option FromStart do not", log.Name())}
	}
	return "", nil
}

// endFor returns the position of the end of the log, as it is read for a schema.
func endFor(ctx context.Context, log changelog.Source, s *schema.Schema) (string, error) {
	log, err := log.For(s)
	if err != nil {
		return "", err
	}
	return log.End(ctx)
}

// buildSnapshot builds the index from the database, at a position that was taken before
// any row is read, so that no change falls between the two. Rows that do not fit are not
// in the format of changes, so they go to a file of their own beside the dead letters.
func (o *Options) buildSnapshot(ctx context.Context, log changelog.Source, position string) error {
	build := pipeline.Options{
		Store: o.Store, Schema: o.Schema, Shards: o.Shards,
		AllowEmpty: o.AllowEmpty, AllowShrink: o.AllowShrink, AllowExposure: o.AllowExposure,
		Rejects: o.DeadLetters + ".snapshot", MaxRejects: math.MaxInt,
	}
	build.ReadFrom(o.Changes, o.source)
	err := o.Build(ctx, build, map[string]string{log.Name(): position})
	if rejects, statErr := os.Stat(build.Rejects); statErr == nil && rejects.Size() == 0 {
		_ = os.Remove(build.Rejects) // an empty file does no harm
	}
	return err
}

// feeds returns the parts of the index that the log keeps up.
func (o *Options) feeds() (parts []string) {
	tables := map[source.Kind]bool{source.Documents: o.source.Docs.Given(), source.Edges: o.source.Edges.Given(), source.Blocks: o.source.Blocks.Given()}
	for _, kind := range source.Kinds {
		if tables[kind] || !database.Is(o.Changes) {
			parts = append(parts, kind.String())
		}
	}
	if o.source.Docs.Given() {
		parts = append(parts, shardfmt.NewFields)
	}
	return parts
}

// snapshotAgain repairs an index that a build has made stale. The whole of a file could be
// read again for that, but the log of a database does not reach far enough back.
func (o *Options) snapshotAgain(ctx context.Context, log changelog.Source) error {
	if !o.Snapshot {
		return changelog.Fatal(errors.New("the index may have missed changes; run with the option Snapshot and the option Schema or, if that build was up to date, once with the option StartOver and the option FromNow"))
	}
	head, _, err := o.findIndex(ctx)
	if err != nil {
		return err
	}
	given, err := schema.Load(o.Schema)
	if err != nil {
		return changelog.Fatal(err)
	}
	if !schema.Equal(given, head.Schema) {
		return changelog.Fatal(fmt.Errorf("a new snapshot would replace the index's schema with %s; give the option Schema the file of that build", o.Schema))
	}
	o.Notice("taking a new snapshot")
	position, err := endFor(ctx, log, given)
	if err != nil {
		return err
	}
	// It is not tried again, since each try reads the whole database.
	return changelog.Fatal(o.buildSnapshot(ctx, log, position))
}
