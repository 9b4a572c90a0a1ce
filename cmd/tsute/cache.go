package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/storage/blobs"
)

// cacheFlags say where the blocks of an S3 store are kept. Every command takes
// them, so that a script can pass the same flags to each.
func cacheFlags(root *cobra.Command, cache *blobs.Options) {
	cache.Bytes = blobs.DefaultBytes
	flags := root.PersistentFlags()
	flags.StringVar(&cache.Dir, "cache", "", "the `FOLDER` for blocks fetched from S3 (default: in your cache folder)")
	flags.Var(byteSize(&cache.Bytes), "cache-size", "the `SIZE` that those blocks may take")
	must(root.MarkPersistentFlagDirname("cache"))
}

// open opens a store for searching.
func (a *app) open(ctx context.Context, location string, more ...tsute.Option) (*tsute.Store, error) {
	return tsute.Open(ctx, location, append(more, tsute.WithCache(a.cache.Dir, a.cache.Bytes))...)
}

// openWriters opens a store for changes and jobs.
func (a *app) openWriters(ctx context.Context, location string, notice func(string)) (*writer.Writers, error) {
	return writer.Open(ctx, writer.Options{Store: location, CacheDir: a.cache.Dir, CacheBytes: a.cache.Bytes, Notice: notice})
}
