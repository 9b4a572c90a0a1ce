package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/follow"
	"github.com/tsute-search/tsute/internal/ingest/follow/bootstrap"
)

func (a *app) followCommand() *cobra.Command {
	o := bootstrap.Options{Interval: 500 * time.Millisecond, Notice: a.status.say, Build: a.build}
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
		RunE: action(func(ctx context.Context, _ []string) error {
			if err := checkFollowFlags(&o); err != nil {
				return err
			}
			return a.follow(ctx, &o)
		}),
	}
	flags := cmd.Flags()
	targetFlags(cmd, &o.Store, &o.Index)
	flags.StringVar(&o.Changes, "changes", "", "read changes `FROM` a growing file of JSON Lines, or a database's URL")
	sourceFlag(cmd, &o.Source)
	flags.StringVar(&o.Tables.Docs, "docs-table", "", "the `TABLE` or collection of the documents")
	flags.StringVar(&o.Tables.Edges, "edges-table", "", "the `TABLE` or collection of the friendships")
	edgeColumnsFlag(flags, &o.Tables.EdgeColumns, "")
	edgeWeightFlag(flags, &o.Tables.EdgeWeight)
	flags.StringVar(&o.Tables.Blocks, "blocks-table", "", "the `TABLE` or collection of the blocks")
	blockColumnsFlag(flags, &o.Tables.BlockColumns)
	schemaFlag(cmd, &o.Schema, ", for --snapshot or an index that does not exist yet")
	shardsFlag(flags, &o.Shards)
	flags.BoolVar(&o.Snapshot, "snapshot", false, "begin by building the index from the database's tables")
	flags.BoolVar(&o.FromStart, "from-start", false, "begin at the oldest change that the log has")
	flags.BoolVar(&o.FromNow, "from-now", false, "begin at the end of the log")
	flags.BoolVar(&o.StartOver, "start-over", false, "begin in that way even if the index has a position in the log")
	flags.StringVar(&o.DeadLetters, "dead-letters", "", "add lines that do not fit to this `FILE` (default: INDEX.dead-letters.jsonl)")
	flags.Var(duration(&o.Interval), "interval", "the least `DURATION` between commits")
	flags.BoolVar(&o.UntilCaughtUp, "until-caught-up", false, "stop when the log has nothing more")
	flags.BoolVar(&o.AllowEmpty, "allow-empty", false, "let a snapshot without rows replace documents or edges that had some")
	flags.BoolVar(&o.AllowShrink, "allow-shrink", false, "let a snapshot lose over half of the documents, edges or blocks")
	exposureFlag(flags, &o.AllowExposure, "let the schema of a snapshot drop or loosen the visibility rule, or unhide a field")
	require(cmd, "store", "changes")
	apart(cmd, "snapshot", "from-start", "from-now")
	apart(cmd, "from-start", "from-now")
	refuseEmpty(cmd, "docs-table", "edges-table", "blocks-table", "edge-weight", "schema")
	return cmd
}

func checkFollowFlags(o *bootstrap.Options) error {
	isDatabase := database.Is(o.Changes)
	hasTables := o.Tables.Docs+o.Tables.Edges+o.Tables.Blocks+o.Source != ""
	switch {
	case isDatabase && !hasTables:
		return misusef("a database needs --source, or --docs-table, --edges-table or --blocks-table")
	case isDatabase && o.Tables.EdgeWeight != "" && o.Tables.Edges == "":
		return misusef("--edge-weight needs --edges-table")
	case isDatabase && o.Snapshot && o.Schema == "":
		return misusef("--snapshot builds the index, and so needs --schema")
	case isDatabase:
		return nil
	case o.Changes == "-" || strings.Contains(o.Changes, "://") || files.LooksLikeDSN(o.Changes):
		return misusef("--changes must be a file on this machine, or a URL that starts with postgres://, mysql:// or mongodb://; tsute apply reads pipes and S3")
	case hasTables || o.Tables.EdgeColumns != nil || o.Tables.EdgeWeight != "" || o.Tables.BlockColumns != nil:
		return misusef("a source, tables and columns are for a database, and --changes names a file")
	case o.Snapshot:
		return misusef("--snapshot is for a database; with a file, run tsute build and then follow the file from its start")
	case o.DeadLetters != "" && isSameFile(o.DeadLetters, o.Changes):
		return misusef("--dead-letters names the log itself")
	case o.UntilCaughtUp:
		_, err := os.Stat(o.Changes)
		return err
	}
	return nil
}

func isSameFile(a, b string) bool {
	x, _ := os.Stat(a)
	y, _ := os.Stat(b)
	return os.SameFile(x, y) || filepath.Clean(a) == filepath.Clean(b)
}

func (a *app) follow(ctx context.Context, o *bootstrap.Options) error {
	writers, err := a.openWriters(ctx, o.Store, a.status.say)
	if err != nil {
		return err
	}
	defer writers.Close()
	follower, err := bootstrap.NewFollower(ctx, writers, o)
	if errors.As(err, new(bootstrap.OptionError)) {
		return misuse{err}
	} else if err != nil {
		return err
	}
	a.status.say(fmt.Sprintf("following %s into %s", follower.Source.Name(), o.Index))
	stop := inBackground(ctx, func(ctx context.Context) { a.watchFollower(ctx, follower) })
	err = follower.Run(ctx)
	stop()

	a.reportFollowing(o, follower.Status())
	switch {
	case ctx.Err() != nil && !o.UntilCaughtUp:
		return nil
	case errors.Is(err, changelog.ErrPositionLost) && database.Is(o.Changes):
		return fmt.Errorf("%w\nchanges have been missed, so run again with --start-over --snapshot", err)
	case errors.Is(err, changelog.ErrPositionLost):
		return fmt.Errorf("%w\nput that file back or, if changes may have been missed, build again; then --start-over reads the log from its start", err)
	}
	return err
}

// watchFollower shows the follower's status whenever it has changed.
func (a *app) watchFollower(ctx context.Context, follower *follow.Follower) {
	var shown follow.Status
	for pause.For(ctx, liveInterval) == nil {
		s := follower.Status()
		if s == shown {
			continue
		}
		if printed := a.status.show("following", func() string { return followingText(s) }); printed {
			shown = s
		}
	}
}

func followingText(s follow.Status) string {
	state := "catching up"
	if s.CaughtUp {
		state = "caught up"
	} else if s.Behind > 0 {
		state = size(s.Behind) + " behind"
	}
	parts := []string{count(s.Changes, "change", "changes")}
	if s.Misfits > 0 {
		parts = append(parts, count(s.Misfits, "dead letter", "dead letters"))
	}
	if s.Generation != "" {
		parts = append(parts, "generation "+s.Generation)
	}
	if s.Lag > 0 {
		parts = append(parts, "lag "+s.Lag.Round(time.Millisecond).String())
	}
	return state + ": " + strings.Join(parts, ", ")
}

func (a *app) reportFollowing(o *bootstrap.Options, s follow.Status) {
	a.out.printf("Applied %s to %s", count(s.Changes, "change", "changes"), o.Index)
	if s.Generation != "" {
		a.out.printf(", up to generation %s", s.Generation)
	}
	a.out.printf("\n")
	a.printIfAny(s.Misfits, "dead letter", "dead letters", "written to "+printable(o.DeadLetters))
	if s.CaughtUp && s.Behind > 0 {
		a.out.printf("  %s at the end of the log left, as the line is unfinished\n", size(s.Behind))
	}
}
