package main

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/follow/bootstrap"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/storage/store"
)

const (
	searchesPerCore = 4
	// A cold search on S3 uses no core while it waits, so many more can be under way.
	leastSearchesOnS3 = 64
)

// serveFlags say what a server serves, to whom, how much at once, and what it logs.
type serveFlags struct {
	access.Config
	store, address                    string
	requireCredentials, trustLoopback bool
	readOnly, logQueries, quiet       bool
	maxSearches                       int
	slow                              time.Duration
	// follower has no Changes unless the server is to follow a log.
	follower bootstrap.Options
}

// trust says when a server on host does without credentials.
func (f *serveFlags) trust(host string) api.LoopbackTrust {
	switch {
	case !access.IsLoopback(host), f.requireCredentials:
		return api.TrustNever
	case f.trustLoopback:
		return api.TrustAlways
	}
	return api.TrustWhileUnguarded
}

func (f *serveFlags) check(host string) error {
	if err := f.Check(); err != nil {
		return misusef("%s", jwtFlags.Replace(err.Error()))
	}
	switch {
	case f.trustLoopback && f.requireCredentials:
		return misusef("--trust-loopback and --require-credentials cannot go together")
	case f.trustLoopback && !access.IsLoopback(host):
		return misusef("--trust-loopback needs --listen to be a loopback address, such as 127.0.0.1:8210")
	case f.trustLoopback && f.allowsEveryOrigin():
		return misusef("the origin * would let every site that you visit search as anyone; name the origins, or leave out --trust-loopback")
	case f.slow == 0:
		return misusef("--slow-search must be above zero; 1us logs every search")
	case f.follower.Changes != "":
		return checkFollowFlags(&f.follower)
	}
	return nil
}

func (f *serveFlags) allowsEveryOrigin() bool { return slices.Contains(f.Origins, "*") }

// jwtFlags names the flag beside each environment variable in an error of package access.
var jwtFlags = strings.NewReplacer(
	access.EnvJWTIssuer, "--jwt-issuer or "+access.EnvJWTIssuer,
	access.EnvJWTAudience, "--jwt-audience or "+access.EnvJWTAudience,
	access.EnvJWKSURL, "--jwt-jwks-url or "+access.EnvJWKSURL,
	access.EnvJWTIndexes, "--jwt-indexes or "+access.EnvJWTIndexes,
	access.EnvJWTViewerClaim, "--jwt-viewer-claim or "+access.EnvJWTViewerClaim,
)

func (f *serveFlags) searchesAtOnce() int {
	usual := searchesPerCore * runtime.GOMAXPROCS(0)
	if strings.HasPrefix(f.store, "s3://") {
		usual = max(usual, leastSearchesOnS3)
	}
	return cmp.Or(f.maxSearches, usual)
}

// warnings says what is amiss with serving a store on host.
func (f *serveFlags) warnings(ctx context.Context, s store.Store, host string) (warnings []string) {
	if f.trust(host) == api.TrustAlways {
		return nil
	}
	if !access.IsLoopback(host) {
		warnings = append(warnings, "this is plain HTTP, so credentials and results can be read on their way; put a proxy with TLS in front")
	}
	rules, err := access.Load(ctx, s)
	if err != nil {
		return append(warnings, err.Error())
	}
	if f.trust(host) == api.TrustWhileUnguarded && !rules.Guarded() && !f.allowsEveryOrigin() {
		return nil
	}
	hasKey := slices.ContainsFunc(rules.Keys, func(k access.Key) bool { return !k.Expired(time.Now()) })
	if !hasKey && len(rules.Public) == 0 && !f.AcceptsJWT() {
		warnings = append(warnings, "nobody can search yet: run `tsute keys create` or `tsute public enable` on this store, or restart with the --jwt flags")
	}
	return warnings
}
