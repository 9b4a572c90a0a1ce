package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/server/metrics"
	"github.com/tsute-search/tsute/internal/storage"
)

// door holds serve's flags on who gets in, and on what is noted of them.
type door struct {
	access.Config
	load
	requireCredentials bool
	trustLoopback      bool
	logQueries, quiet  bool
}

func (d *door) addFlags(cmd *cobra.Command) {
	d.Config = access.FromEnv()
	d.load.addFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&d.requireCredentials, "require-credentials", false, "ask for credentials on loopback even before there is a key, a public index or a JWT setting")
	f.BoolVar(&d.trustLoopback, "trust-loopback", false, "let this machine do without credentials even once there are some, though never through a proxy")
	f.StringVar(&d.JWTIssuer, "jwt-issuer", d.JWTIssuer, "accept JWTs whose iss is this `NAME` ($"+access.EnvJWTIssuer+")")
	f.StringVar(&d.JWTAudience, "jwt-audience", d.JWTAudience, "accept JWTs whose aud, or else client_id or azp, has this `NAME` ($"+access.EnvJWTAudience+")")
	f.StringVar(&d.JWKSURL, "jwt-jwks-url", d.JWKSURL, "verify JWTs with the keys at this `URL` ($"+access.EnvJWKSURL+"); a shared secret goes in $"+access.EnvJWTSecret)
	f.StringSliceVar(&d.JWTIndexes, "jwt-indexes", d.JWTIndexes, "let JWTs read the indexes with these `NAMES`, or '*' for all; required for JWTs ($"+access.EnvJWTIndexes+")")
	f.StringVar(&d.JWTViewerClaim, "jwt-viewer-claim", d.JWTViewerClaim,
		"take the viewer's id from the claim of this `NAME`; required with a JWKS URL, otherwise sub ($"+access.EnvJWTViewerClaim+")")
	f.StringSliceVar(&d.Origins, "cors-origins", d.Origins, "let pages from these `ORIGINS` call the API ($"+access.EnvOrigins+")")
	f.BoolVar(&d.logQueries, "log-queries", false, "put each search's words and filter in the log")
	f.BoolVar(&d.quiet, "quiet", false, "log only failures, refusals for load, and partial or slow answers")
}

// trust says when a server on host does without credentials.
func (d *door) trust(host string) api.LoopbackTrust {
	switch {
	case !access.IsLoopback(host), d.requireCredentials:
		return api.TrustNever
	case d.trustLoopback:
		return api.TrustAlways
	}
	return api.TrustWhileUnguarded
}

func (d *door) check(host string) error {
	if err := d.Check(); err != nil {
		return misuse{withJWTFlags(err)}
	}
	switch {
	case d.trustLoopback && d.requireCredentials:
		return misusef("--trust-loopback and --require-credentials cannot go together")
	case d.trustLoopback && !access.IsLoopback(host):
		return misusef("--trust-loopback needs --listen to be a loopback address, such as 127.0.0.1:8210")
	case d.trustLoopback && d.allowsEveryOrigin():
		return misusef("the origin * would let every site that you visit search as anyone; name the origins, or leave out --trust-loopback")
	}
	return d.load.check()
}

func (d *door) allowsEveryOrigin() bool { return slices.Contains(d.Origins, "*") }

var jwtFlags = strings.NewReplacer(
	access.EnvJWTIssuer, "--jwt-issuer or "+access.EnvJWTIssuer,
	access.EnvJWTAudience, "--jwt-audience or "+access.EnvJWTAudience,
	access.EnvJWKSURL, "--jwt-jwks-url or "+access.EnvJWKSURL,
	access.EnvJWTIndexes, "--jwt-indexes or "+access.EnvJWTIndexes,
	access.EnvJWTViewerClaim, "--jwt-viewer-claim or "+access.EnvJWTViewerClaim,
)

// withJWTFlags names the flag beside each variable in an error of package access.
func withJWTFlags(err error) error { return errors.New(jwtFlags.Replace(err.Error())) }

func (d *door) handler(ctx context.Context, s *tsute.Store, log *slog.Logger, location, host string, more ...tsute.HandlerOption) (http.Handler, error) {
	gate, err := s.NewGate(ctx, tsute.Access(d.Config))
	if err != nil {
		return nil, err
	}
	watched, err := storage.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	m := metrics.New(watched)
	options := []tsute.HandlerOption{
		tsute.WithGate(gate), tsute.WithObserver(d.observer(log, m)),
		func(o *api.Options) {
			o.Metrics = m
			o.Slow = d.slow
			o.Loopback = d.trust(host)
		},
	}
	return s.Handler(append(options, more...)...), nil
}

// warnings says what is amiss with serving a store on host.
func (d *door) warnings(ctx context.Context, location, host string) (warnings []string) {
	if d.trust(host) == api.TrustAlways {
		return nil
	}
	if !access.IsLoopback(host) {
		warnings = append(warnings, "this is plain HTTP, so credentials and results can be read on their way; put a proxy with TLS in front")
	}
	s, err := storage.Open(ctx, location)
	if err != nil {
		return append(warnings, err.Error())
	}
	rules, err := access.Load(ctx, s)
	if err != nil {
		return append(warnings, err.Error())
	}
	if d.trust(host) == api.TrustWhileUnguarded && !rules.Guarded() && !d.allowsEveryOrigin() {
		return nil
	}
	hasKey := slices.ContainsFunc(rules.Keys, func(k access.Key) bool { return !k.Expired(time.Now()) })
	if !hasKey && len(rules.Public) == 0 && !d.AcceptsJWT() {
		warnings = append(warnings, "nobody can search yet: run `tsute keys create` or `tsute public enable` on this store, or restart with the --jwt flags")
	}
	return warnings
}
