package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/follow"
	"github.com/tsute-search/tsute/internal/ingest/follow/bootstrap"
)

func (a *app) followCommand() *cobra.Command {
	o := bootstrap.Options{Notice: a.status.say, Progress: a.status.progress, Built: a.reportBuild}
	var location, address string
	cmd := &cobra.Command{
		Use:   "follow --store STORE --changes FROM",
		Short: "Keep an index up to date with a file of changes or a database",
		Long: `Keep an index up to date with a growing file of the lines that apply takes, or with the log of
PostgreSQL, MySQL, MariaDB or MongoDB. The index remembers how far it has come, and a later run resumes there.
--snapshot, --from-start and --from-now say where the first run begins; a file is read from its start by default.
With --snapshot, a run with an edited schema or source builds the index again, which keeps answering meanwhile.`,
		Example: `  tsute follow --store data --changes changes.jsonl
  tsute follow --store data --schema schema.yaml --snapshot --changes postgres://me@db/app --source source.yaml
  tsute follow --store data --schema schema.yaml --snapshot --changes postgres://me@db/app \
    --docs-table members --edges-table friendships --edge-columns user_id,friend_id`,
		Args: onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			if err := checkFollowFlags(&o); err != nil {
				return err
			}
			return a.follow(ctx, location, address, o)
		}),
	}
	storeFlag(cmd, &location)
	followerFlags(cmd, &o)
	cmd.Flags().BoolVar(&o.UntilCaughtUp, "until-caught-up", false, "stop when the log has nothing more")
	cmd.Flags().StringVar(&address, "listen", "", "serve /healthz and /metrics on this `ADDRESS`, such as 127.0.0.1:8211")
	require(cmd, "store", "changes")
	refuseEmpty(cmd, "listen")
	return cmd
}

// follow runs a follower into the store at a location. The address to listen on may be empty.
func (a *app) follow(ctx context.Context, location, address string, o bootstrap.Options) error {
	writers, err := a.openWriters(ctx, location, a.status.say)
	if err != nil {
		return err
	}
	defer writers.Close()
	follower, err := newFollower(ctx, writers, o)
	if err != nil {
		return err
	}
	if address != "" {
		return a.followMonitored(ctx, follower, writers.Store(), address)
	}
	return a.followVisibly(ctx, follower)
}

func newFollower(ctx context.Context, writers *writer.Writers, o bootstrap.Options) (*bootstrap.Follower, error) {
	follower, err := bootstrap.New(ctx, writers, o)
	if errors.As(err, new(bootstrap.OptionError)) {
		return nil, misuse{err}
	}
	return follower, err
}

// runFollower runs a follower, and says what to do if it fails. One that was to run until it is
// stopped has not failed by being stopped.
func runFollower(ctx context.Context, follower *bootstrap.Follower) error {
	err := follower.Run(ctx)
	switch {
	case ctx.Err() != nil && !follower.UntilCaughtUp:
		return nil
	case errors.Is(err, changelog.ErrPositionLost) && database.Is(follower.Changes):
		return fmt.Errorf("%w\nchanges have been missed, so run again with --start-over --snapshot", err)
	case errors.Is(err, changelog.ErrPositionLost):
		return fmt.Errorf("%w\nput that file back or, if changes may have been missed, build again; then --start-over reads the log from its start", err)
	}
	return err
}

// followVisibly is runFollower with progress and a report.
func (a *app) followVisibly(ctx context.Context, follower *bootstrap.Follower) error {
	stop := inBackground(ctx, func(ctx context.Context) { a.watchFollower(ctx, follower) })
	err := runFollower(ctx, follower)
	stop()
	if s := follower.Status(); err == nil || s.Changes+s.Misfits > 0 {
		a.reportFollowing(&follower.Options, s)
	}
	return err
}

// watchFollower shows the follower's status whenever it has changed.
func (a *app) watchFollower(ctx context.Context, follower *bootstrap.Follower) {
	shown := followingText(follow.Status{})
	for pause.For(ctx, liveInterval) == nil {
		s := follower.Status()
		text := followingText(s)
		// A snapshot shows its own progress.
		if text != shown && !s.TakingSnapshot && a.status.show("following", func() string { return text }) {
			shown = text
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
