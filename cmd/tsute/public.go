package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/store"
)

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
