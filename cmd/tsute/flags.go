package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Flags that several commands have are declared here, once each.

func storeFlag(cmd *cobra.Command, location *string) {
	cmd.Flags().StringVar(location, "store", "", "the `STORE` that holds the indexes: a folder, or s3://bucket/prefix")
	must(cmd.MarkFlagDirname("store"))
}

// indexFlag is for a command that has --store.
func indexFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "index", "", "the index's `NAME` (default: the store's only one)")
	must(cmd.RegisterFlagCompletionFunc("index", completeIndex))
}

func completeIndex(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	s, err := storage.Open(cmd.Context(), cmd.Flag("store").Value.String())
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	listing, err := catalog.List(cmd.Context(), s)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return listing.All(), cobra.ShellCompDirectiveNoFileComp
}

// existingName checks that --index names an index or an alias. If it is empty, the
// name is that of the store's only index.
func existingName(ctx context.Context, s store.Store, name string) (string, error) {
	indexes, err := catalog.Behind(ctx, s, name)
	if err != nil {
		return "", err
	}
	return cmp.Or(name, indexes[0]), nil
}

// targetFlags name the index that a command works on.
func targetFlags(cmd *cobra.Command, location, index *string) {
	storeFlag(cmd, location)
	indexFlag(cmd, index)
}

// storeCommand makes a command that needs --store, and opens that store for its work.
func storeCommand(use, short string, args cobra.PositionalArgs, work func(context.Context, store.Store, []string) error) *cobra.Command {
	var location string
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	cmd.RunE = action(func(ctx context.Context, args []string) error {
		s, err := storage.Open(ctx, location)
		if err != nil {
			return err
		}
		return work(ctx, s, args)
	})
	storeFlag(cmd, &location)
	require(cmd, "store")
	return cmd
}

// indexCommand makes a command that works on one published index.
func indexCommand(verb, short string, work func(context.Context, *catalog.Index) error) *cobra.Command {
	var name string
	cmd := storeCommand(verb+" --store STORE", short, onlyFlags, func(ctx context.Context, s store.Store, _ []string) error {
		index, err := catalog.Pick(ctx, s, name)
		if err != nil {
			return err
		}
		return work(ctx, index)
	})
	indexFlag(cmd, &name)
	return cmd
}

func schemaFlag(cmd *cobra.Command, path *string, more string) {
	cmd.Flags().StringVar(path, "schema", "", "the schema, a YAML `FILE`"+more)
	must(cmd.MarkFlagFilename("schema", "yaml", "yml"))
}

func shardsFlag(flags *pflag.FlagSet, shards *int) {
	flags.Var(between(shards, 1, pipeline.MaxShards), "shards", "split the documents `N` ways (default: as before, or one shard per million)")
}

func docsFlags(flags *pflag.FlagSet, from *[]string, query *string, columns *[]string) {
	flags.StringArrayVar(from, "docs", nil, "read documents `FROM` here: JSON Lines, a JSON array, CSV, TSV, .xlsx or Parquet (repeatable)")
	flags.StringVar(query, "docs-query", "", "the `QUERY` that gives a database's documents: SQL, or a MongoDB collection and filter or pipeline")
	flags.StringSliceVar(columns, "columns", nil, "the `NAMES` of the columns, for CSV or TSV documents with no header")
}

func edgesFlags(flags *pflag.FlagSet, from *[]string, query *string, columns *[]string) {
	flags.StringArrayVar(from, "edges", nil, "read friendships `FROM` here, two ids to a row (repeatable)")
	flags.StringVar(query, "edges-query", "", "the `QUERY` that gives a database's friendships")
	edgeColumnsFlag(flags, columns, " (default: the first two)")
}

func sourceFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "source", "", "a YAML `FILE` that says where in the database the documents, friendships and blocks are")
	must(cmd.MarkFlagFilename("source", "yaml", "yml"))
	refuseEmpty(cmd, "source")
	apart(cmd, "source", "docs-table", "edges-table", "blocks-table", "docs-query", "edges-query", "blocks-query",
		"edges", "blocks", "columns", "edge-columns", "edge-weight", "block-columns")
}

func edgeColumnsFlag(flags *pflag.FlagSet, columns *[]string, more string) {
	flags.Var(pair(columns, "user_id,friend_id"), "edge-columns", "the `NAMES` of the columns of a friendship's two ids"+more)
}

func edgeWeightFlag(flags *pflag.FlagSet, column *string) {
	flags.StringVar(column, "edge-weight", "", "the `COLUMN` of a friendship's weight, a whole number (default: all weigh 1)")
}

func blockColumnsFlag(flags *pflag.FlagSet, columns *[]string) {
	flags.Var(pair(columns, "user_id,blocked_id"), "block-columns", "the `NAMES` of the columns of who blocks and whom (default: from,to)")
}

func encodingFlag(flags *pflag.FlagSet, name *string) {
	flags.Var(encoding(name), "encoding", "the `NAME` of the text's encoding, such as shift_jis (default: UTF-8)")
}

func rateFlag(flags *pflag.FlagSet, rowsPerSecond *float64) {
	flags.Var(positive(rowsPerSecond), "rate", "read at most `N` rows a second from a database (default: no limit)")
}

func listenFlag(flags *pflag.FlagSet, address *string) {
	flags.StringVar(address, "listen", "127.0.0.1:8210", "the `ADDRESS` to serve on; port 0 picks a free one")
}

func exposureFlag(flags *pflag.FlagSet, allow *bool, usage string) {
	flags.BoolVar(allow, "allow-exposure", false, usage)
}

// cacheFlags say where the blocks of an S3 store are kept. Every command takes
// them, so that a script can pass the same flags to each.
func cacheFlags(root *cobra.Command, cache *blobs.Options) {
	cache.Bytes = blobs.DefaultBytes
	flags := root.PersistentFlags()
	flags.StringVar(&cache.Dir, "cache", "", "the `FOLDER` for blocks fetched from S3 (default: in your cache folder)")
	flags.Var(byteSize(&cache.Bytes), "cache-size", "the `SIZE` that those blocks may take")
	must(root.MarkPersistentFlagDirname("cache"))
}
