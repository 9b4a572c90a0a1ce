package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/backup"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

func (a *app) copyCommand() *cobra.Command {
	var location string
	cmd := storeCommand("copy --store STORE --to FOLDER", "Copy a whole store, to back it up, restore it or move it", onlyFlags,
		func(ctx context.Context, from store.Store, _ []string) error {
			to, err := storage.Open(ctx, location)
			if err != nil {
				return err
			}
			if err := backup.Copy(ctx, from, to, access.RulesKey, &progress.Meter{Listener: a.status.progress}); err != nil {
				return err
			}
			return a.verifyCopy(ctx, to)
		})
	cmd.Long = "Copy a whole store, to back it up, restore it or move it, and check the copy against its checksums.\n" +
		"The copy has the indexes, aliases, API keys and followers' positions, but no jobs.\n" +
		"The store may be in use meanwhile, and is only read. A new folder is open only to its owner."
	cmd.Example = `  tsute copy --store data --to s3://backups/monday
  tsute copy --store s3://backups/monday --to restored`
	cmd.Flags().StringVar(&location, "to", "", "the `FOLDER` or s3://bucket/prefix for the copy, which must not hold a store yet")
	must(cmd.MarkFlagDirname("to"))
	require(cmd, "to")
	return cmd
}

// verifyCopy checks the access rules, the aliases and the current generation of each index.
// It goes on after damage, so that the user learns what is still whole.
func (a *app) verifyCopy(ctx context.Context, s store.Store) error {
	listing, err := catalog.List(ctx, s)
	if err != nil {
		return err
	}
	_, damage := access.Load(ctx, s)
	for _, name := range listing.All() {
		if err := a.verifyCopyOf(ctx, s, name); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			damage = errors.Join(damage, err)
		}
	}
	return damage
}

// verifyCopyOf checks an index or an alias, and says that it has been copied.
func (a *app) verifyCopyOf(ctx context.Context, s store.Store, name string) error {
	target, err := catalog.Lookup(ctx, s, name)
	if err != nil {
		return err
	}
	if target.Alias != nil {
		a.out.printf("Copied the alias %s\n", name)
		return nil
	}
	index, err := catalog.Open(s, name)
	if err != nil {
		return err
	}
	m := target.Manifest
	if err := a.verifyBlobs(ctx, index, m); err != nil {
		return fmt.Errorf("the copy of %s is damaged: %w; run `tsute verify` on the original", name, err)
	}
	a.out.printf("Copied generation %d of %s: %s, %s\n", m.Generation, name, count(m.Count(), "document", "documents"), size(shardfmt.TotalSize(m.Blobs())))
	return nil
}
