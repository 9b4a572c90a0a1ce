package main

import (
	"context"
	"net/http"

	"github.com/tsute-search/tsute/internal/ingest/follow/bootstrap"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/server/httpserver"
	"github.com/tsute-search/tsute/internal/server/metrics"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// followMonitored runs a follower, and meanwhile serves its /healthz and /metrics on an address.
func (a *app) followMonitored(ctx context.Context, follower *bootstrap.Follower, s store.Store, address string) error {
	listener, host, err := listen(ctx, address, func(string) error { return nil })
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // serving closes it too
	m := metrics.New(s)
	addFollowerMetrics(m, follower)
	// The metrics are guarded as those of a server that has no flags for that.
	options := api.Options{Gate: access.Default(s), Loopback: new(serveFlags).trust(host), Metrics: m}
	options.Observe = func(_ *http.Request, record api.Record) { m.Observe(record) }
	handler := api.MonitoringHandler(func() bool { return follower.Status().IsHealthy() }, options)
	a.announce(listener)
	return together(ctx,
		func(ctx context.Context) error { return httpserver.Serve(ctx, listener, handler, nil) },
		func(ctx context.Context) error { return a.followVisibly(ctx, follower) })
}

func addFollowerMetrics(m *metrics.Metrics, follower *bootstrap.Follower) {
	m.AddFollower(follower.Index, func() metrics.Follower {
		s := follower.Status()
		return metrics.Follower{
			Lag: s.LagNow(), Behind: s.Behind, CaughtUp: s.IsCaughtUpNow(), Healthy: s.IsHealthy(), Committed: s.Committed,
			Changes: s.Changes, DeadLetters: s.Misfits, Failures: s.Failures,
			Snapshots: s.Snapshots, SnapshotRejects: s.Rejected, TakingSnapshot: s.TakingSnapshot,
		}
	})
}
