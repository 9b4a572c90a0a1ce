package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// The commands here say who may search: keys, public and token.

func (a *app) keysCommand() *cobra.Command {
	return parentCommand("keys", "Create, list, rotate and revoke API keys", a.createKeyCommand(), a.listKeysCommand(), a.rotateKeyCommand(), a.revokeKeyCommand())
}

func (a *app) createKeyCommand() *cobra.Command {
	var name string
	var grant access.Grant
	var scopes []string
	cmd := storeCommand("create --store STORE", "Create a key and print its secret", onlyFlags, func(ctx context.Context, s store.Store, _ []string) (err error) {
		for _, scope := range scopes {
			grant.Scopes = append(grant.Scopes, access.Scope(strings.TrimSpace(scope)))
		}
		if err := grant.Check(); err != nil {
			return misuse{err}
		}
		if grant.Indexes, err = a.keyIndexes(ctx, s, grant.Indexes); err != nil {
			return err
		}
		before, err := access.Load(ctx, s)
		if err != nil {
			return err
		}
		secret, err := access.CreateKey(ctx, s, name, grant)
		if err != nil {
			return err
		}
		a.status.say(fmt.Sprintf("created key %s, which may %s %s; its secret is shown only now",
			access.IDOf(secret), join(grant.Scopes, " and "), join(grant.Indexes, ", ")))
		a.out.printf("%s\n", secret)
		a.awaitServers(before)
		return nil
	})
	cmd.Flags().StringVar(&name, "name", "", "a `NAME` that says what the key is for")
	cmd.Flags().StringSliceVar(&grant.Indexes, "index", nil, "the `NAME` of an index that it opens, or '*' for all, now and later (repeatable) (default: the store's only one)")
	cmd.Flags().StringSliceVar(&scopes, "scope", []string{string(access.Read)}, "a `SCOPE` that it has: read, write or unrestricted (repeatable)")
	return cmd
}

// awaitServers waits until running servers have seen a new key or public index, so that
// the next command of a script can use it. before is the rules without it.
func (a *app) awaitServers(before *access.Rules) {
	if before.Guarded() {
		access.AwaitGates()
		return
	}
	a.status.say("from now on, serve asks for credentials on loopback too, unless it has --trust-loopback")
	access.AwaitGuard()
}

// keyIndexes returns the indexes that a new key opens: those wanted, or else the store's
// only one. A name that is not built yet is allowed, with a warning.
func (a *app) keyIndexes(ctx context.Context, s store.Store, wanted []string) ([]string, error) {
	if len(wanted) == 0 {
		only, err := catalog.Pick(ctx, s, "")
		if err != nil {
			return nil, fmt.Errorf("%w (--index takes names, or '*' for all)", err)
		}
		return []string{only.Name()}, nil
	}
	listing, err := catalog.List(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, name := range wanted {
		if name != access.AllIndexes && !slices.Contains(listing.All(), name) {
			a.status.warn("%s has no index %q yet", s, name)
		}
	}
	return wanted, nil
}

func (a *app) listKeysCommand() *cobra.Command {
	return storeCommand("list --store STORE", "List the keys and the public indexes", onlyFlags, func(ctx context.Context, s store.Store, _ []string) error {
		rules, err := access.Load(ctx, s)
		if err != nil {
			return err
		}
		if len(rules.Keys) == 0 {
			a.status.say(s.String() + " has no keys")
		}
		columns := []*column{{title: "id"}, {title: "scopes"}, {title: "created"}, {title: "expires"}, {title: "indexes"}, {title: "name", elastic: true}}
		for _, k := range rules.Keys {
			addRow(columns, k.ID, join(k.Scopes, ","), k.Created.Format(time.RFC3339), expiry(k), join(k.Indexes, ","), k.Name)
		}
		if omitted := a.out.printTable(columns); len(omitted) > 0 {
			a.out.printf("No room for %s\n", join(omitted, ", "))
		}
		if len(rules.Public) > 0 {
			a.out.printf("Public: %s\n", printable(join(rules.Public, ", ")))
		}
		return nil
	})
}

func expiry(k access.Key) string {
	switch {
	case k.Expires.IsZero():
		return "never"
	case k.Expired(time.Now()):
		return "expired"
	}
	return k.Expires.Format(time.RFC3339)
}

func (a *app) rotateKeyCommand() *cobra.Command {
	overlap := 24 * time.Hour
	cmd := storeCommand("rotate --store STORE ID", "Replace a key and print the new secret", oneID("key"), func(ctx context.Context, s store.Store, args []string) error {
		id := access.IDOf(args[0])
		secret, expires, err := access.RotateKey(ctx, s, id, overlap)
		if err != nil {
			return err
		}
		a.status.say(fmt.Sprintf("key %s replaces %s, which works until %s; the new secret is shown only now", access.IDOf(secret), id, expires.Format(time.RFC3339)))
		a.out.printf("%s\n", secret)
		access.AwaitGates()
		return nil
	})
	cmd.Flags().Var(duration(&overlap), "overlap", "the `DURATION` for which the old key still works, such as 30m or 7d")
	return cmd
}

func (a *app) revokeKeyCommand() *cobra.Command {
	return storeCommand("revoke --store STORE ID", "Remove a key for good", oneID("key"), func(ctx context.Context, s store.Store, args []string) error {
		id := access.IDOf(args[0])
		if err := access.RevokeKey(ctx, s, id); err != nil {
			return err
		}
		a.out.printf("Revoked key %s; servers refuse it within seconds\n", id)
		return nil
	})
}

func join[S ~string](items []S, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, separator)
}

func (a *app) publicCommand() *cobra.Command {
	return parentCommand("public", "Let anyone search an index without credentials, or end that",
		a.setPublicCommand("enable", "Let anyone search an index without credentials", true),
		a.setPublicCommand("disable", "Make an index private again", false))
}

func (a *app) setPublicCommand(verb, short string, public bool) *cobra.Command {
	var name string
	cmd := storeCommand(verb+" --store STORE", short, onlyFlags, func(ctx context.Context, s store.Store, _ []string) error {
		rules, err := access.Load(ctx, s)
		if err != nil {
			return err
		}
		// A name stays public when its index is deleted, and it must be possible to end that.
		if !slices.Contains(rules.Public, name) {
			if name, err = existingName(ctx, s, name); err != nil {
				return err
			}
		}
		if err := access.SetPublic(ctx, s, name, public); err != nil {
			return err
		}
		if public {
			a.out.printf("%s is public: anyone can read every field of it that is not hidden\n", name)
			a.awaitServers(rules)
		} else {
			a.out.printf("%s is private: searching it takes an API key or a JWT\n", name)
		}
		return nil
	})
	indexFlag(cmd, &name)
	return cmd
}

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
			as, err := api.SearchParams.Parse(url.Values{"viewer": {viewer}, "claims": {claims}})
			if err != nil {
				return misuse{err}
			}
			if err := config.ReadSecretFile(); err != nil {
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
