package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/transform"
)

func (a *app) rebuildCommand() *cobra.Command {
	o := pipeline.RebuildOptions{Notice: a.status.say}
	var j jobs
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "rebuild --store STORE [--schema FILE] [--shards N] | --transform PROGRAM [--where FILTER] [--order-by FIELD]",
		Short: "Rebuild an index from its stored documents, or pass some through a program",
		Long: `Rebuild an index from its stored documents, writing only the blobs that the change touches.
With --transform, pass chosen documents through a program instead, as JSON Lines.
Either is a job: searches and changes go on meanwhile, and tsute jobs resume goes on with one that was interrupted.`,
		Example: `  tsute rebuild --store data --schema new.yaml --dry-run
  tsute rebuild --store data --where 'region = tokyo' --order-by tenant --transform ./clean.py`,
		Args: onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			if o.Transform == "" && (o.Where != "" || o.OrderBy != "" || o.Batch != 0) {
				return misusef("--where, --order-by and --batch need --transform")
			}
			j.program = o.Transform
			return a.withJobs(ctx, &j, func() error {
				proposal, err := pipeline.ProposeRebuild(ctx, j.writers.Store(), o)
				if err != nil {
					return err
				}
				if dryRun {
					return a.printEstimate(ctx, proposal)
				}
				return j.start(ctx, proposal)
			})
		}),
	}
	flags := cmd.Flags()
	targetFlags(cmd, &j.store, &o.Index)
	schemaFlag(cmd, &o.Schema, " (default: as before)")
	shardsFlag(flags, &o.Shards)
	cmd.Flag("shards").Usage = "split the documents `N` ways (default: as before)"
	flags.StringVar(&o.Transform, "transform", "", "the `PROGRAM` that reads documents and writes them back: a shell command, or with --on aws a Lambda function")
	flags.StringVar(&o.Where, "where", "", "transform only the documents that pass this `FILTER`")
	flags.StringVar(&o.OrderBy, "order-by", "", "transform in the order of this `FIELD`, or FIELD:desc")
	flags.Var(between(&o.Batch, 1, transform.MaxBatch), "batch", "give the program `N` documents at a time (default: 1000, fewer in a small job and more in a very large one)")
	exposureFlag(flags, &o.AllowExposure, "let the new schema drop or loosen the visibility rule, or unhide a field; or a transform clear a field that hides people")
	flags.BoolVar(&dryRun, "dry-run", false, "only say what would be done, with its size and cost")
	j.addRunnerFlags(cmd)
	require(cmd, "store")
	apart(cmd, "transform", "schema", "shards")
	refuseEmpty(cmd, "schema", "transform", "where", "order-by")
	return cmd
}

func (a *app) printEstimate(ctx context.Context, proposal *pipeline.Proposal) error {
	e, err := proposal.Estimate(ctx)
	if err != nil {
		return err
	}
	if len(e.Stages) == 0 {
		a.out.printf("Would publish a new manifest for %s, and keep every blob: %s\n", e.Index, size(e.Kept))
		return nil
	}
	a.out.printf("Would work on %s of %s\n", count(e.Documents, "document", "documents"), e.Index)
	for _, stage := range e.Stages {
		a.out.printf("  %s: %s\n", stage.Name, count(stage.Tasks, "task", "tasks"))
	}
	a.out.printf("Would write about %s (%s) and keep %s\n", size(e.Written), strings.Join(e.Rewritten, ", "), size(e.Kept))
	a.out.printf("Estimated cost: %s of one worker, or $%.4f on AWS, besides any transform\n", max(time.Second, e.Time.Round(time.Second)), e.Dollars)
	return nil
}
