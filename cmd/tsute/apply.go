package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/storage/store"
)

func (a *app) applyCommand() *cobra.Command {
	var name string
	files := writer.ChangeFiles{Notice: a.status.say, Progress: a.status.progress}
	const short = "Apply a batch of changes to an index, or to all those of an alias"
	cmd := storeCommand("apply --store STORE --changes FROM", short, onlyFlags, func(ctx context.Context, s store.Store, _ []string) error {
		name, err := existingName(ctx, s, name)
		if err != nil {
			return err
		}
		writers, err := a.openWriters(ctx, s.String(), a.status.say)
		if err != nil {
			return err
		}
		defer writers.Close()
		applied, err := writers.ApplyFiles(ctx, name, files)
		// Only a failure of the store leaves it unknown whether the batch was applied.
		if e, ok := errors.AsType[*tsute.Error](err); ok && e.Code != tsute.Unavailable {
			return fmt.Errorf("nothing was applied: %w", err)
		} else if err != nil {
			return err
		}
		if n := count(applied.Changes, "change", "changes"); applied.Unchanged {
			a.out.printf("Read %s with nothing new: %s stays at generation %s\n", n, applied.Index, applied.Generation)
		} else {
			a.out.printf("Published generation %s of %s: %s\n", applied.Generation, applied.Index, n)
		}
		return nil
	})
	cmd.Long = `Apply a batch of changes, in order, all or nothing. Each is a line of JSON:
  {"op":"put","doc":{"id":"7","name":"Ann"}}   replaces the whole document
  {"op":"patch","doc":{"id":"7","age":30}}     sets those fields, if there is such a document; null clears one
  {"op":"delete","id":"7"}                     removes it, and every edge of that id
  {"op":"link","from":"7","to":"9"}            likewise unlink, block and unblock
A link may have a "weight", a whole number, which replaces the one that its edge had. Without it the edge weighs 1.`
	cmd.Example = "  tsute apply --store data --changes changes.jsonl"
	indexFlag(cmd, &name)
	cmd.Flags().StringArrayVar(&files.Locations, "changes", nil, "read changes `FROM` a file, a pattern, a folder, s3://bucket/key, or - for standard input (repeatable)")
	encodingFlag(cmd.Flags(), &files.Encoding)
	require(cmd, "changes")
	return cmd
}
