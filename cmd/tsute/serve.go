package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/server/httpserver"
	"github.com/tsute-search/tsute/internal/server/metrics"
	"github.com/tsute-search/tsute/internal/storage"
)

func (a *app) serveCommand() *cobra.Command {
	f := serveFlags{Config: access.FromEnv(), slow: api.DefaultSlow}
	cmd := &cobra.Command{
		Use:   "serve --store STORE [--listen ADDRESS] [--changes FROM]",
		Short: "Serve a store's indexes over HTTP",
		Long: "Serve a store's indexes over HTTP. New generations are picked up as they are published.\n" +
			"Unless it is --read-only, the server takes changes, and compacts the indexes by itself.\n" +
			"With --changes it also follows a log, and exits if that fails for good.\n" +
			"A request needs an API key (see tsute keys) or a JWT, unless its index is public. Until one of those\n" +
			"is set up, a server on loopback lets in requests from this machine that come through no proxy.",
		Example: `  tsute serve --store data
  tsute serve --store data --schema schema.yaml --snapshot --changes postgres://me@db/app --source source.yaml`,
		Args: onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error { return a.serveStore(ctx, &f) }),
	}
	flags := cmd.Flags()
	storeFlag(cmd, &f.store)
	require(cmd, "store")
	listenFlag(flags, &f.address)
	flags.BoolVar(&f.readOnly, "read-only", false, "take no changes over HTTP, and compact no index but a followed one")
	flags.Var(atLeast(&f.maxSearches, 1), "max-searches", "let `N` searches work at once (default: 4 for each core, and at least 64 on S3)")
	flags.Var(duration(&f.slow), "slow-search", "log the phases and shards of a search that takes this `DURATION`")
	flags.BoolVar(&f.requireCredentials, "require-credentials", false, "ask for credentials on loopback even before there is a key, a public index or a JWT setting")
	flags.BoolVar(&f.trustLoopback, "trust-loopback", false, "let this machine do without credentials even once there are some, though never through a proxy")
	flags.StringVar(&f.JWTIssuer, "jwt-issuer", f.JWTIssuer, "accept JWTs whose iss is this `NAME` ($"+access.EnvJWTIssuer+")")
	flags.StringVar(&f.JWTAudience, "jwt-audience", f.JWTAudience, "accept JWTs whose aud, or else client_id or azp, has this `NAME` ($"+access.EnvJWTAudience+")")
	flags.StringVar(&f.JWKSURL, "jwt-jwks-url", f.JWKSURL, "verify JWTs with the keys at this `URL` ($"+access.EnvJWKSURL+"); a shared secret goes in $"+access.EnvJWTSecret+
		", or in the file that $"+access.EnvJWTSecretFile+" names")
	flags.StringSliceVar(&f.JWTIndexes, "jwt-indexes", f.JWTIndexes, "let JWTs read the indexes with these `NAMES`, or '*' for all; required for JWTs ($"+access.EnvJWTIndexes+")")
	flags.StringVar(&f.JWTViewerClaim, "jwt-viewer-claim", f.JWTViewerClaim,
		"take the viewer's id from the claim of this `NAME`; required with a JWKS URL, otherwise sub ($"+access.EnvJWTViewerClaim+")")
	flags.StringSliceVar(&f.Origins, "cors-origins", f.Origins, "let pages from these `ORIGINS` call the API ($"+access.EnvOrigins+")")
	flags.BoolVar(&f.logQueries, "log-queries", false, "put each search's words and filter in the log")
	flags.BoolVar(&f.quiet, "quiet", false, "log only failures, refusals for load, and partial or slow answers")
	optionalFollowerFlags(cmd, &f.follower)
	return cmd
}

func (a *app) serveStore(ctx context.Context, f *serveFlags) (err error) {
	if err := f.ReadSecretFile(); err != nil {
		return misuse{err}
	}
	listener, host, err := listen(ctx, f.address, f.check)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // serving closes it too
	searched, err := a.open(ctx, f.store, tsute.WithMaxSearches(f.searchesAtOnce()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, searched.Close()) }()
	objects, err := storage.Open(ctx, f.store)
	if err != nil {
		return err
	}

	// These are only warnings, because each can be put right while the server runs.
	logger := a.newLogger()
	if indexes, err := searched.Indexes(ctx); err != nil {
		logger.Warn(err.Error())
	} else if len(indexes) == 0 && f.follower.Changes == "" {
		logger.Warn(f.store + " has no index yet")
	}
	for _, warning := range f.warnings(ctx, objects, host) {
		logger.Warn(warning)
	}

	gate, err := searched.NewGate(ctx, tsute.Access(f.Config))
	if err != nil {
		return err
	}
	m := metrics.New(objects)
	options := []tsute.HandlerOption{tsute.WithGate(gate), tsute.WithObserver(f.observer(logger, m)), func(o *api.Options) {
		o.Metrics = m
		o.Slow = f.slow
		o.Loopback = f.trust(host)
	}}
	serve := func(ctx context.Context) error {
		return a.serve(ctx, searched.Handler(options...), listener, slog.NewLogLogger(logger.Handler(), slog.LevelError))
	}
	if f.readOnly && f.follower.Changes == "" {
		return serve(ctx)
	}

	warn := func(text string) { logger.Warn(text) }
	writers, err := a.openWriters(ctx, f.store, warn)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, writers.Close()) }()
	if !f.readOnly {
		options = append(options, tsute.WithChanges(writers))
		stop := maintainInBackground(ctx, writers, warn)
		defer stop()
	}
	if f.follower.Changes == "" {
		return serve(ctx)
	}
	follower, err := newFollower(ctx, writers, f.followerOptions(logger))
	if err != nil {
		return err
	}
	addFollowerMetrics(m, follower)
	return serveBeside(ctx, follower, serve)
}

// maintainInBackground maintains a store's indexes until stop is called.
func maintainInBackground(ctx context.Context, writers *writer.Writers, notice func(string)) (stop func()) {
	return inBackground(ctx, func(ctx context.Context) {
		writers.Maintain(ctx, func(err error) { notice("tidying failed: " + err.Error()) })
	})
}

// listen opens an address once check has accepted its host.
func listen(ctx context.Context, address string, check func(host string) error) (_ net.Listener, host string, err error) {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return nil, "", misusef("--listen must be a host and a port, such as 127.0.0.1:8210, not %q", address)
	}
	if err := check(host); err != nil {
		return nil, "", err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, host, nil
}

// serve answers requests until ctx ends, and then lets those under way finish.
func (a *app) serve(ctx context.Context, handler http.Handler, listener net.Listener, errorLog *log.Logger) error {
	a.announce(listener)
	return httpserver.Serve(ctx, listener, handler, errorLog)
}

func (a *app) announce(listener net.Listener) {
	a.out.printf("Listening on http://%s (Ctrl-C stops)\n", listener.Addr())
}

// newLogger returns the log of a server, in which messages name flags as they do elsewhere.
func (a *app) newLogger() *slog.Logger {
	spell := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.MessageKey || attr.Key == "failure" {
			attr.Value = slog.StringValue(a.status.flags.spell(attr.Value.String()))
		}
		return attr
	}
	return slog.New(slog.NewJSONHandler(a.status.screen.w, &slog.HandlerOptions{ReplaceAttr: spell}))
}

// observer counts every request, and logs those that the flags ask for.
func (f *serveFlags) observer(log *slog.Logger, m *metrics.Metrics) func(*http.Request, tsute.Record) {
	// A line for each refusal would cost more than the refusal.
	refusals := rate.NewLimiter(rate.Every(time.Second), 1)
	return func(r *http.Request, record tsute.Record) {
		m.Observe(record)
		switch {
		case f.quiet && record.Level() == slog.LevelInfo && !record.Slow:
		case record.Code == tsute.Overloaded && !refusals.Allow():
		default:
			log.LogAttrs(r.Context(), record.Level(), "request", record.Attrs(f.logQueries)...)
		}
	}
}
