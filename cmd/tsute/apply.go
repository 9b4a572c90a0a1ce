package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

func (a *app) applyCommand() *cobra.Command {
	var t target
	files := indexer.ChangeFiles{Notice: a.status.say, Progress: a.status.progress}
	cmd := &cobra.Command{
		Use:   "apply --store STORE --changes FROM",
		Short: "Apply a batch of changes to an index, or to all those of an alias",
		Long: `Apply a batch of changes, in order, all or nothing. Each is a line of JSON:
  {"op":"put","doc":{"id":"7","name":"Ann"}}   replaces the whole document
  {"op":"delete","id":"7"}                     removes it, and every edge of that id
  {"op":"link","from":"7","to":"9"}            likewise unlink, block and unblock`,
		Example: "  tsute apply --store data --changes changes.jsonl",
		Args:    onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			return a.apply(ctx, t, files)
		}),
	}
	t.addFlags(cmd)
	cmd.Flags().StringArrayVar(&files.Locations, "changes", nil, "read changes `FROM` a file, a pattern, a folder, s3://bucket/key, or - for standard input (repeatable)")
	encodingFlag(cmd.Flags(), &files.Encoding)
	require(cmd, "store", "changes")
	return cmd
}

func (a *app) apply(ctx context.Context, t target, files indexer.ChangeFiles) error {
	s, err := storage.Open(ctx, t.store)
	if err != nil {
		return err
	}
	indexes, err := catalog.Behind(ctx, s, t.index)
	if err != nil {
		return err
	}
	writers, err := a.openWriters(ctx, t.store, a.status.say)
	if err != nil {
		return err
	}
	defer writers.Close()
	applied, err := writers.ApplyFiles(ctx, cmp.Or(t.index, indexes[0]), files)
	if e, ok := errors.AsType[*tsute.Error](err); ok && e.Code != tsute.Unavailable {
		return fmt.Errorf("nothing was applied: %w", err)
	} else if err != nil {
		return err
	}
	a.status.done()
	if n := count(applied.Changes, "change", "changes"); applied.Unchanged {
		a.out.printf("Read %s with nothing new: %s stays at generation %s\n", n, applied.Index, applied.Generation)
	} else {
		a.out.printf("Published generation %s of %s: %s\n", applied.Generation, applied.Index, n)
	}
	return nil
}
