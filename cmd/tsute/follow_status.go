package main

import (
	"context"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/ingest/follow"
	"github.com/tsute-search/tsute/internal/ingest/follow/bootstrap"
)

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
