package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/follow"
)

// following is what tsute follow was asked to do.
type following struct {
	target
	changes, schema, deadLetters            string
	tables                                  cdc.Tables
	snapshot, fromStart, fromNow, startOver bool
	untilCaughtUp                           bool
	allowEmpty, allowShrink, allowExposure  bool
	interval                                time.Duration
	shards                                  int
}

func (a *app) followCommand() *cobra.Command {
	f := following{interval: 500 * time.Millisecond}
	cmd := &cobra.Command{
		Use:   "follow --store STORE --changes FROM",
		Short: "Keep an index up to date with a file of changes or a database",
		Long: `Keep an index up to date with a growing file of the lines that apply takes, or with the log of
PostgreSQL, MySQL, MariaDB or MongoDB. The index remembers how far it has come, and a later run resumes there.
--snapshot, --from-start and --from-now say where the first run begins; a file is read from its start by default.`,
		Example: `  tsute follow --store data --changes changes.jsonl
  tsute follow --store data --schema schema.yaml --snapshot --changes postgres://me@db/app \
    --docs-table members --edges-table friendships --edge-columns user_id,friend_id`,
		Args: onlyFlags,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			return cmp.Or(apart(cmd, "snapshot", "from-start", "from-now"), apart(cmd, "from-start", "from-now"))
		},
		RunE: action(func(ctx context.Context, _ []string) error {
			if err := f.check(); err != nil {
				return err
			}
			return a.follow(ctx, &f)
		}),
	}
	flags := cmd.Flags()
	f.addFlags(cmd)
	flags.StringVar(&f.changes, "changes", "", "read changes `FROM` a growing file of JSON Lines, or a database's URL")
	flags.StringVar(&f.tables.Docs, "docs-table", "", "the `TABLE` or collection of the documents")
	flags.StringVar(&f.tables.Edges, "edges-table", "", "the `TABLE` or collection of the friendships")
	edgeColumnsFlag(flags, &f.tables.EdgeColumns, "")
	flags.StringVar(&f.tables.Blocks, "blocks-table", "", "the `TABLE` or collection of the blocks")
	blockColumnsFlag(flags, &f.tables.BlockColumns)
	schemaFlag(cmd, &f.schema, ", for --snapshot or an index that does not exist yet")
	shardsFlag(flags, &f.shards)
	flags.BoolVar(&f.snapshot, "snapshot", false, "begin by building the index from the database's tables")
	flags.BoolVar(&f.fromStart, "from-start", false, "begin at the oldest change that the log has")
	flags.BoolVar(&f.fromNow, "from-now", false, "begin at the end of the log")
	flags.BoolVar(&f.startOver, "start-over", false, "begin in that way even if the index has a position in the log")
	flags.StringVar(&f.deadLetters, "dead-letters", "", "add lines that do not fit to this `FILE` (default: INDEX.dead-letters.jsonl)")
	flags.Var(duration(&f.interval), "interval", "the least `DURATION` between commits")
	flags.BoolVar(&f.untilCaughtUp, "until-caught-up", false, "stop when the log has nothing more")
	flags.BoolVar(&f.allowEmpty, "allow-empty", false, "let a snapshot without rows replace documents or edges that had some")
	flags.BoolVar(&f.allowShrink, "allow-shrink", false, "let a snapshot lose over half of the documents, edges or blocks")
	exposureFlag(flags, &f.allowExposure, "let the schema of a snapshot drop or loosen the visibility rule, or unhide a field")
	require(cmd, "store", "changes")
	refuseEmpty(cmd, "docs-table", "edges-table", "blocks-table", "schema")
	return cmd
}

func (f *following) check() error {
	isDatabase, t := database.Is(f.changes), &f.tables
	switch {
	case isDatabase && t.Docs+t.Edges+t.Blocks == "":
		return misusef("a database needs --docs-table, --edges-table or --blocks-table")
	case isDatabase && f.snapshot && f.schema == "":
		return misusef("--snapshot builds the index, and so needs --schema")
	case isDatabase:
		return nil
	case f.changes == "-" || strings.Contains(f.changes, "://") || files.LooksLikeDSN(f.changes):
		return misusef("--changes must be a file on this machine, or a URL that starts with postgres://, mysql:// or mongodb://; tsute apply reads pipes and S3")
	case t.Docs+t.Edges+t.Blocks != "" || t.EdgeColumns != nil || t.BlockColumns != nil:
		return misusef("tables and columns are for a database, and --changes names a file")
	case f.snapshot:
		return misusef("--snapshot is for a database; with a file, run tsute build and then follow the file from its start")
	case f.deadLetters != "" && isSameFile(f.deadLetters, f.changes):
		return misusef("--dead-letters names the log itself")
	case f.untilCaughtUp:
		_, err := os.Stat(f.changes)
		return err
	}
	return nil
}

func isSameFile(a, b string) bool {
	x, _ := os.Stat(a)
	y, _ := os.Stat(b)
	return os.SameFile(x, y) || filepath.Clean(a) == filepath.Clean(b)
}

func (a *app) follow(ctx context.Context, f *following) error {
	writers, err := a.openWriters(ctx, f.store, a.status.say)
	if err != nil {
		return err
	}
	defer writers.Close()
	w, log, err := a.startFollowing(ctx, f, writers)
	if err != nil {
		return err
	}
	follower := &follow.Follower{
		Index: w, Source: log, Feeds: f.feeds(), DeadLetters: f.deadLetters, Interval: f.interval, UntilCaughtUp: f.untilCaughtUp, Notice: a.status.say,
	}
	if database.Is(f.changes) {
		follower.Repair = func(ctx context.Context) error { return a.snapshotAgain(ctx, f, log) }
	}
	a.status.say(fmt.Sprintf("following %s into %s", log.Name(), f.index))
	var watcher sync.WaitGroup
	watching, stop := context.WithCancel(ctx)
	watcher.Go(func() { a.watch(watching, follower) })
	err = follower.Run(ctx)
	stop()
	watcher.Wait()

	a.status.done()
	a.reportFollowing(f, follower.Status())
	switch {
	case ctx.Err() != nil && !f.untilCaughtUp:
		return nil
	case errors.Is(err, changelog.ErrPositionLost) && database.Is(f.changes):
		return fmt.Errorf("%w\nchanges have been missed, so run again with --start-over --snapshot", err)
	case errors.Is(err, changelog.ErrPositionLost):
		return fmt.Errorf("%w\nput that file back or, if changes may have been missed, build again; then --start-over reads the log from its start", err)
	}
	return err
}
