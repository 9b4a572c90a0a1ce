package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/export"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

const maxExportWorkers = 64

type exportFlags struct {
	export.Options
	store, index, to, since string
}

func (a *app) exportCommand() *cobra.Command {
	f := exportFlags{Options: export.Options{Workers: export.DefaultWorkers, ChunkRows: export.DefaultChunkRows, Notice: a.status.say}}
	cmd := &cobra.Command{
		Use:   "export --to FOLDER ([--docs FROM]... [--edges FROM]... | --store STORE)",
		Short: "Copy files, a database or an index to compressed chunks",
		Long: `Copy files, a database or an index to numbered chunks of compressed JSON Lines, which build reads.
FROM is whatever build takes. To resume an export that was stopped, run the same command again.`,
		Example: `  tsute export --to s3://acme/members --docs postgres://app@db/app --docs-query 'select * from members' --docs-key id
  tsute export --to backup --store data`,
		Args: onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			if err := f.parse(); err != nil {
				return err
			}
			return a.export(ctx, &f)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "write to this empty `FOLDER`, or s3://bucket/prefix")
	docsFlags(flags, &f.Docs.Locations, &f.Docs.Query, &f.Files.Columns)
	flags.StringVar(&f.Docs.Key, "docs-key", "", "an indexed `COLUMN` of --docs-query, to read in parallel and to resume by")
	edgesFlags(flags, &f.Edges.Locations, &f.Edges.Query, &f.Files.EdgeColumns)
	edgeWeightFlag(flags, &f.Files.EdgeWeight)
	flags.StringVar(&f.Edges.Key, "edges-key", "", "an indexed `COLUMN` of --edges-query, likewise")
	encodingFlag(flags, &f.Files.Encoding)
	rateFlag(flags, &f.RowsPerSecond)
	targetFlags(cmd, &f.store, &f.index)
	cmd.Flag("store").Usage = "copy an index of this `STORE` instead, hidden fields, friendships and blocks included"
	cmd.Flag("rate").Usage = "read at most `N` rows a second (default: no limit)"
	flags.StringVar(&f.since, "since", "", "copy only the documents from this `TIME` on, such as 2026-03-01")
	flags.StringVar(&f.SinceField, "since-field", "", "the `FIELD` that holds a document's time")
	flags.Var(between(&f.Workers, 1, maxExportWorkers), "workers", "read `N` ranges of a key at once")
	flags.Var(atLeast(&f.ChunkRows, 1), "chunk-rows", "put at most `N` rows in a chunk")
	require(cmd, "to")
	refuseEmpty(cmd, "edge-weight")
	apart(cmd, "store", "docs", "docs-query", "docs-key", "columns", "edges", "edges-query", "edges-key", "edge-columns", "edge-weight", "encoding")
	must(cmd.MarkFlagDirname("to"))
	return cmd
}

func (f *exportFlags) parse() error {
	hasIndex := f.store != ""
	hasDocs := len(f.Docs.Locations) > 0
	hasEdges := len(f.Edges.Locations) > 0
	switch {
	case !hasIndex && !hasDocs && !hasEdges:
		return misusef("give --docs, --edges or both, or --store for an index")
	case f.index != "" && !hasIndex:
		return misusef("--index needs --store")
	case !hasDocs && f.Docs.Key != "":
		return misusef("--docs-key needs --docs")
	case !hasEdges && f.Edges.Key != "":
		return misusef("--edges-key needs --edges")
	case !hasEdges && f.Files.EdgeWeight != "":
		return misusef("--edge-weight needs --edges")
	case (f.since == "") != (f.SinceField == ""):
		return misusef("--since and --since-field go together")
	case f.since == "":
		return nil
	case !hasIndex && !hasDocs:
		return misusef("--since selects documents, and there are none; select friendships with --edges-query")
	}
	since, err := schema.Time.Parse(f.since)
	if err != nil {
		return misusef("--since %q is %w", f.since, err)
	}
	f.Since = since.Time()
	return nil
}

func (a *app) export(ctx context.Context, f *exportFlags) error {
	start := time.Now()
	to, err := storage.Open(ctx, f.to)
	if err != nil {
		return err
	}
	if f.store != "" {
		from, err := storage.Open(ctx, f.store)
		if err != nil {
			return err
		}
		if f.Index, err = catalog.Pick(ctx, from, f.index); err != nil {
			return err
		}
	}
	f.Cache = a.cache
	f.Progress = func(kind string, done, total int64) {
		a.status.progress(progress.Report{Stage: "exporting " + kind, Done: done, Total: total, Unit: "rows"})
	}
	m, err := export.Run(ctx, to, f.Options)
	if err != nil {
		return err
	}
	a.out.printf("Exported to %s in %s\n", printable(to.String()), time.Since(start).Round(time.Millisecond))
	a.printExported(m.Docs, "document", "documents")
	a.printExported(m.Edges, "edge", "edges")
	a.printExported(m.Blocks, "block", "blocks")
	return nil
}

func (a *app) printExported(t *manifest.Table, one, many string) {
	if t == nil {
		return
	}
	var bytes int64
	for _, chunk := range t.Chunks {
		bytes += chunk.Bytes
	}
	a.out.printf("  %s in %s, %s\n", count(t.Rows, one, many), count(len(t.Chunks), "chunk", "chunks"), size(bytes))
}
