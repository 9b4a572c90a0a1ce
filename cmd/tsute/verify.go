package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

func (a *app) verifyCommand() *cobra.Command {
	var generation uint64
	cmd := indexCommand("verify", "Check every byte of an index against its checksums", func(ctx context.Context, index *catalog.Index) error {
		head, err := index.Head(ctx)
		if err != nil {
			return err
		}
		m := head.Manifest
		if generation != 0 {
			if m, err = index.Generation(ctx, generation); err != nil {
				return err
			}
		}
		if err := a.verifyBlobs(ctx, index, m); err != nil {
			return fmt.Errorf("generation %d of %s: %w; build it again or roll back", m.Generation, index.Name(), err)
		}
		a.out.printf("Generation %d of %s is intact: %s, %s\n", m.Generation, index.Name(), count(len(m.Blobs()), "blob", "blobs"), size(shardfmt.TotalSize(m.Blobs())))
		return nil
	})
	cmd.Flags().Var(atLeast(&generation, 1), "generation", "check this `GENERATION` (default: the current one)")
	return cmd
}

// verifyBlobs names each bad file as it finds it. A pack is named once, however many of its blobs are bad.
func (a *app) verifyBlobs(ctx context.Context, index *catalog.Index, m *shardfmt.Manifest) (err error) {
	cache := blobs.NewCache(index.Store(), blobs.Options{})
	defer func() { err = errors.Join(err, cache.Close()) }()

	refs := m.Blobs()
	bad := 0
	named := map[string]bool{}
	progress := progress.Report{Stage: "verifying", Total: shardfmt.TotalSize(refs), Unit: "bytes"}
	for _, ref := range refs {
		a.status.progress(progress)
		if err := cache.Verify(ctx, index.Name(), ref); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			if !named[ref.Name] {
				a.status.say(err.Error())
			}
			named[ref.Name] = true
			bad++
		}
		progress.Done += ref.Size
	}
	if bad > 0 {
		return fmt.Errorf("it has %s out of %s", count(bad, "bad blob", "bad blobs"), number(len(refs)))
	}
	return nil
}
