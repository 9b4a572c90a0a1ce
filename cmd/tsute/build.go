package main

import (
	"context"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/pipeline"
)

func (a *app) buildCommand() *cobra.Command {
	o := pipeline.Options{MemoryBytes: 2 << 30, Notice: a.status.say, Progress: a.status.progress}
	var check bool
	var j jobs
	cmd := &cobra.Command{
		Use:   "build --store STORE --schema FILE [--docs FROM]... [--edges FROM]... [--blocks FROM]...",
		Short: "Build an index from files or a database and publish it",
		Long: `Build an index from files or a database and publish it as a new generation.
FROM is a file, a quoted pattern, a folder, s3://bucket/key, a database URL, or - for standard input.
Whichever of --docs, --edges and --blocks is left out stays as it is.
A build that fails or is interrupted publishes nothing.`,
		Example: `  tsute build --store data --schema schema.yaml --docs members.csv --edges friendships.csv
  tsute build --store data --schema schema.yaml --docs postgres://me@db/app --source source.yaml`,
		Args: onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			if err := o.ResolveSource(); err != nil {
				return err
			}
			asJob := j.workers > 0 || j.on != ""
			switch {
			case o.Store == "" && !check:
				return misusef("--store STORE is required")
			case o.MaxRejects > 0 && o.Rejects == "" && !check:
				return misusef("--max-rejects needs --rejects FILE, so that no row is lost")
			case len(o.Docs)+len(o.Edges)+len(o.Blocks) == 0:
				return misusef("give at least one of --docs, --edges and --blocks")
			case o.EdgeWeight != "" && len(o.Edges) == 0:
				return misusef("--edge-weight needs --edges")
			case check:
				return a.check(ctx, o)
			case asJob && o.MaxRejects > 0:
				return misusef("a job keeps no rejects; find the rows that do not fit with --check, or build without --workers and --on")
			case asJob:
				j.store = o.Store
				return a.withJobs(ctx, &j, func() error { return j.build(ctx, o) })
			}
			// Without a limit, garbage would take as much memory again as --memory allows.
			// Under a very low one, the collector would run all the time.
			before := debug.SetMemoryLimit(max(o.MemoryBytes, 512<<20))
			defer debug.SetMemoryLimit(before)
			return a.build(ctx, o)
		}),
	}
	flags := cmd.Flags()
	storeFlag(cmd, &o.Store)
	schemaFlag(cmd, &o.Schema, "")
	docsFlags(flags, &o.Docs, &o.DocsQuery, &o.Columns)
	edgesFlags(flags, &o.Edges, &o.EdgesQuery, &o.EdgeColumns)
	edgeWeightFlag(flags, &o.EdgeWeight)
	flags.StringArrayVar(&o.Blocks, "blocks", nil, "read who blocks whom `FROM` here, under the header from,to (repeatable)")
	flags.StringVar(&o.BlocksQuery, "blocks-query", "", "the `QUERY` that gives a database's blocks")
	blockColumnsFlag(flags, &o.BlockColumns)
	sourceFlag(cmd, &o.Source)
	encodingFlag(flags, &o.Encoding)
	rateFlag(flags, &o.RowsPerSecond)
	shardsFlag(flags, &o.Shards)
	flags.Var(byteSize(&o.MemoryBytes), "memory", "the `SIZE` of memory to work in")
	flags.Var(atLeast(&o.MaxRejects, 0), "max-rejects", "go on past `N` rows that do not fit")
	flags.StringVar(&o.Rejects, "rejects", "", "write those rows to this `FILE`")
	flags.BoolVar(&o.AllowEmpty, "allow-empty", false, "let input without rows replace documents or edges that had some")
	flags.BoolVar(&o.AllowShrink, "allow-shrink", false, "let the documents, edges or blocks lose over half of their number")
	exposureFlag(flags, &o.AllowExposure, "let the build drop or loosen the visibility rule, unhide a field, or leave blocks behind")
	flags.BoolVar(&o.DiscardChanges, "discard-changes", false, "take an export, or files for a followed index, as they are, without the changes applied since, so that deleted people come back")
	flags.BoolVar(&check, "check", false, "read everything and report how it fits, but write nothing (needs no --store)")
	j.addRunnerFlags(cmd)
	cmd.Flag("workers").Usage = "build as a job that can be resumed, `N` tasks at once (default: no job, unless with --on)"
	require(cmd, "schema")
	refuseEmpty(cmd, "edge-weight")
	return cmd
}

func (j *jobs) build(ctx context.Context, o pipeline.Options) error {
	if j.on == onAWS {
		if err := j.aws.CheckLocations(slices.Concat(o.Docs, o.Edges)...); err != nil {
			return err
		}
	}
	o.Progress = nil // a job shows its own
	proposal, err := pipeline.ProposeBuild(ctx, j.writers.Store(), o)
	if err != nil {
		return err
	}
	return j.start(ctx, proposal)
}

func (a *app) build(ctx context.Context, o pipeline.Options) error {
	o.Notice = a.status.say
	o.Progress = a.status.progress
	start := time.Now()
	r, err := pipeline.Build(ctx, o, nil)
	if err != nil {
		return err
	}
	a.reportBuild(o, r, time.Since(start))
	return nil
}

func (a *app) reportBuild(o pipeline.Options, r *pipeline.Report, took time.Duration) {
	a.out.printf("Published generation %s of %s: %s, built in %s\n", r.Generation, r.Index, size(r.Bytes), took.Round(time.Millisecond))
	layout := count(r.Shards, "shard", "shards")
	if r.Partitions > 0 {
		layout = count(r.Partitions, "partition", "partitions") + " of " + layout
	}
	a.out.printf("  %s in %s\n", count(r.Documents, "document", "documents"), layout)
	if r.Nodes > 0 {
		a.out.printf("  %s among %s\n", count(r.Edges, "edge", "edges"), count(r.Nodes, "node", "nodes"))
	}
	if r.Blocks > 0 || len(o.Blocks) > 0 {
		a.out.printf("  %s\n", count(r.Blocks, "block", "blocks"))
	}
	a.printIfAny(int64(r.Replaced), "row", "rows", "replaced by a later one with the same id")
	a.printIfAny(int64(r.Expired), "document", "documents", "past retention left out")
	a.printIfAny(r.DroppedEdges, "repeated edge or self-loop", "repeated edges or self-loops", "dropped")
	a.printIfAny(int64(r.Rejected), "row", "rows", "rejected and written to "+printable(o.Rejects))
}

// printIfAny adds a line to a summary, unless what it counts did not happen.
func (a *app) printIfAny(n int64, one, many, happened string) {
	if n > 0 {
		a.out.printf("  %s %s\n", count(n, one, many), happened)
	}
}
