package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

func (a *app) publicCommand() *cobra.Command {
	return parentCommand("public", "Let anyone search an index without credentials, or end that",
		a.setPublicCommand("enable", "Let anyone search an index without credentials", true),
		a.setPublicCommand("disable", "Make an index private again", false))
}

func (a *app) setPublicCommand(verb, short string, public bool) *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use:   verb + " --store STORE",
		Short: short,
		Args:  onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			s, err := storage.Open(ctx, t.store)
			if err != nil {
				return err
			}
			rules, err := access.Load(ctx, s)
			if err != nil {
				return err
			}
			name := t.index
			if !slices.Contains(rules.Public, name) { // a name stays public when its index is deleted
				indexes, err := catalog.Behind(ctx, s, name)
				if err != nil {
					return err
				}
				name = cmp.Or(name, indexes[0])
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
		}),
	}
	t.addFlags(cmd)
	require(cmd, "store")
	return cmd
}
