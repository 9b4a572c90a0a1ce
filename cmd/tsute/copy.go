package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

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
			if err := backup.Copy(ctx, from, to, access.RulesKey); err != nil {
				return err
			}
			return a.verifyCopy(ctx, to)
		})
	cmd.Long = "Copy a whole store, to back it up, restore it or move it, and check the copy against its checksums.\n" +
		"The copy has the indexes, aliases, API keys and followers' positions, but no jobs.\n" +
		"The store may be in use meanwhile, and is only read."
	cmd.Example = `  tsute copy --store data --to s3://backups/monday
  tsute copy --store s3://backups/monday --to restored`
	cmd.Flags().StringVar(&location, "to", "", "the `FOLDER` or s3://bucket/prefix for the copy, which must not hold a store yet")
	must(cmd.MarkFlagDirname("to"))
	require(cmd, "to")
	return cmd
}

// verifyCopy checks the access rules, the aliases and the current generation of each index.
func (a *app) verifyCopy(ctx context.Context, s store.Store) error {
	if _, err := access.Load(ctx, s); err != nil {
		return err
	}
	listing, err := catalog.List(ctx, s)
	if err != nil {
		return err
	}
	for _, name := range listing.All() {
		target, err := catalog.Lookup(ctx, s, name)
		if err != nil {
			return err
		}
		if target.Alias != nil {
			a.out.printf("Copied the alias %s\n", name)
			continue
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
	}
	return nil
}
