package main

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/time/rate"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/ingest/follow/bootstrap"
)

// optionalFollowerFlags adds the flags of a follower that runs only if there is --changes.
func optionalFollowerFlags(cmd *cobra.Command, o *bootstrap.Options) {
	own := flagsOf(cmd)
	followerFlags(cmd, o)
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !own[f.Name] {
			needs(cmd, f.Name, "changes")
		}
	})
	cmd.Flag("changes").Usage = "also follow changes `FROM` a growing file or a database's URL, as tsute follow does with the flags below"
	cmd.Flag("index").Usage = "the `NAME` of the index that follows them (default: the schema's, or the store's only one)"
}

// followerOptions returns the options of a server's follower, which reports to the server's log.
func (f *serveFlags) followerOptions(log *slog.Logger) bootstrap.Options {
	o := f.follower
	o.MaintainedElsewhere = !f.readOnly
	inform := func(message string, attrs ...any) {
		if !f.quiet {
			log.Info(message, attrs...)
		}
	}
	o.Notice = func(text string) {
		if warning, ok := strings.CutPrefix(text, "warning: "); ok {
			log.Warn(warning)
		} else {
			inform(text)
		}
	}
	sometimes := &rate.Sometimes{Interval: plainInterval}
	o.Progress = func(p progress.Report) { sometimes.Do(func() { inform("snapshot: " + progressText(p)) }) }
	o.Built = func(o pipeline.Options, r *pipeline.Report, took time.Duration) {
		inform("published a snapshot", "index", r.Index, "generation", r.Generation,
			"documents", r.Documents, "edges", r.Edges, "blocks", r.Blocks, "duration_ms", took.Milliseconds())
		if r.Rejected > 0 {
			log.Warn(count(r.Rejected, "row", "rows") + " of the snapshot did not fit, and went to " + o.Rejects)
		}
	}
	return o
}

// serveBeside serves for as long as a follower runs. A server that outlived its follower would
// go on showing people who have left or hidden themselves.
func serveBeside(ctx context.Context, follower *bootstrap.Follower, serve func(context.Context) error) error {
	return together(ctx, serve, func(ctx context.Context) error { return runFollower(ctx, follower) })
}
