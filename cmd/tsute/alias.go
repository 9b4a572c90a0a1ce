package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

func (a *app) aliasCommand() *cobra.Command {
	var remove, allowExposure bool
	checkArgs := func(_ *cobra.Command, args []string) error {
		if remove && len(args) != 1 {
			return misusef("--remove takes the name of one alias, and nothing else")
		}
		return nil
	}
	const use = "alias --store STORE [--remove] [NAME [INDEX[=PERCENT]...]]"
	cmd := storeCommand(use, "Point a name at an index, or split its viewers between two", checkArgs, func(ctx context.Context, s store.Store, args []string) error {
		switch {
		case remove:
			return a.removeAlias(ctx, s, args[0])
		case len(args) < 2:
			return a.showAliases(ctx, s, args)
		}
		return a.setAlias(ctx, s, args[0], args[1:], allowExposure)
	})
	cmd.Long = `Point a name at an index, or split its viewers between two, all at once.
Changes to the name go to all of its indexes, even one with a share of 0.
Without indexes, show the alias; without a name, show them all.`
	cmd.Example = `  tsute alias --store data people people-v2
  tsute alias --store data people people-v1=90 people-v2=10
  tsute alias --store data --remove people`
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the alias, and leave its indexes as they are")
	exposureFlag(cmd.Flags(), &allowExposure, "move viewers to an index that lacks the visibility rule, a hidden field or a block of the one that they leave")
	return cmd
}

func parseShares(args []string) (shares shardfmt.Shares, err error) {
	for _, arg := range args {
		index, percent, given := strings.Cut(arg, "=")
		share := shardfmt.Share{Index: index, Percent: shardfmt.AllViewers}
		if given || len(args) > 1 {
			if share.Percent, err = strconv.Atoi(strings.TrimSuffix(percent, "%")); err != nil {
				return nil, fmt.Errorf("%q needs a share of the viewers in whole percent, as in %s=50", arg, index)
			}
		}
		shares = append(shares, share)
	}
	return shares, shares.Check()
}

func (a *app) setAlias(ctx context.Context, s store.Store, name string, args []string, allowExposure bool) error {
	shares, err := parseShares(args)
	if err != nil {
		return misuse{err}
	}
	rules, err := access.Load(ctx, s)
	if err != nil {
		return err
	}
	before, err := guard.SetAlias(ctx, s, name, shares, allowExposure)
	switch {
	case err != nil:
		return err
	case before == nil:
		a.out.printf("%s now points at %s\n", name, shares)
	case slices.Equal(before, shares):
		a.out.printf("%s already points at %s\n", name, shares)
	default:
		a.out.printf("%s now points at %s, in place of %s\n", name, shares, before)
	}
	for _, share := range shares {
		if share.Percent > 0 && slices.Contains(rules.Public, name) && !slices.Contains(rules.Public, share.Index) {
			a.status.warn("%s is public, so anyone may read %s through it", name, share.Index)
		}
	}
	return nil
}

func (a *app) removeAlias(ctx context.Context, s store.Store, name string) error {
	before, err := catalog.RemoveAlias(ctx, s, name)
	if err == nil {
		a.out.printf("Removed %s, which pointed at %s\n", name, before)
	}
	return err
}

// showAliases prints each as the arguments that would set it.
func (a *app) showAliases(ctx context.Context, s store.Store, names []string) error {
	listing, err := catalog.List(ctx, s)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		names = listing.Aliases
	}
	if len(names) == 0 {
		a.status.say(s.String() + " has no aliases")
	}
	var failures error
	for _, name := range names {
		shares, err := catalog.ReadAlias(ctx, s, name)
		failures = errors.Join(failures, err)
		if err == nil {
			a.out.printf("%s %s\n", name, shares)
		}
		for _, index := range shares.Indexes() {
			if !slices.Contains(listing.Indexes, index) {
				a.status.warn("%s points at %s, which is no longer an index", name, index)
			}
		}
	}
	return failures
}
