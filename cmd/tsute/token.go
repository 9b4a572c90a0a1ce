package main

import (
	"context"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
)

func (a *app) tokenCommand() *cobra.Command {
	var viewer, claims string
	lifetime := time.Hour
	config := access.FromEnv()
	cmd := &cobra.Command{
		Use:   "token --viewer ID [--claims JSON]",
		Short: "Print a JWT for trying out what a viewer may see",
		Long: "Print a JWT for trying out what a viewer may see. It is signed with $" + access.EnvJWTSecret + ",\n" +
			"and is accepted by a server that has the same secret, issuer, audience and viewer claim.",
		Example: `  TOKEN=$(tsute token --viewer 42 --claims '{"org": "acme"}')`,
		Args:    onlyFlags,
		RunE: action(func(context.Context, []string) error {
			as, err := api.ParseValues(url.Values{"viewer": {viewer}, "claims": {claims}})
			if err != nil {
				return misuse{err}
			}
			token, err := config.Mint(as.Viewer, as.Claims, lifetime)
			if err != nil {
				return misuse{err}
			}
			a.out.printf("%s\n", token)
			return nil
		}),
	}
	f := cmd.Flags()
	f.StringVar(&viewer, "viewer", "", "the `ID` of whoever holds the token")
	f.StringVar(&claims, "claims", "", "facts about the viewer for the visibility rule, as a `JSON` object")
	f.Var(duration(&lifetime), "lifetime", "the `DURATION` until it expires")
	f.StringVar(&config.JWTIssuer, "jwt-issuer", config.JWTIssuer, "the `NAME` in its iss ($"+access.EnvJWTIssuer+")")
	f.StringVar(&config.JWTAudience, "jwt-audience", config.JWTAudience, "the `NAME` in its aud ($"+access.EnvJWTAudience+")")
	f.StringVar(&config.JWTViewerClaim, "jwt-viewer-claim", config.JWTViewerClaim,
		"the `NAME` of the claim that holds the viewer, if not sub ($"+access.EnvJWTViewerClaim+")")
	require(cmd, "viewer")
	return cmd
}
