// Package builder writes the indexes that package tsute searches. It stands apart
// so that a program that only searches links no database driver.
//
// Readers see nothing of a build or a batch until its last step, which swaps one
// manifest, so work that fails or is killed changes nothing.
package builder

import (
	"context"
	"io"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/engine/search"
)

type (
	// Options are the flags of tsute build. Store, Schema and one of Docs, Edges
	// and Blocks are needed.
	Options = indexer.Options
	// Progress says how much of its current Stage a build has Done.
	Progress = indexer.Progress
	// Report names the Generation that a build published, and counts what is in it.
	Report = indexer.Report
	// WritersOptions name a Store and, for one on S3, a CacheDir and its CacheBytes.
	WritersOptions = indexer.WritersOptions
	// Applied is the answer to a batch, and names the Generation that holds it.
	Applied = search.Applied
)

// Build builds and publishes the next generation of an index.
func Build(ctx context.Context, o Options) (*Report, error) {
	return indexer.Build(ctx, o)
}

// Writers changes and maintains the indexes of a store. It is safe for concurrent
// use, and beside writers in other processes.
type Writers struct{ writers *indexer.Writers }

// OpenWriters opens a store for writing. Indexes are read when they are first used.
func OpenWriters(ctx context.Context, o WritersOptions) (*Writers, error) {
	writers, err := indexer.OpenWriters(ctx, o)
	if err != nil {
		return nil, err
	}
	return &Writers{writers}, nil
}

// Apply reads changes as JSON Lines, and applies all of them or none to an index,
// or to each index of an alias. They are durable when it returns, and a batch
// that failed is safe to send again. Every error is a *tsute.Error.
func (w *Writers) Apply(ctx context.Context, index string, changes io.Reader) (*Applied, error) {
	return w.writers.Apply(ctx, index, changes)
}

// Maintain compacts and collects every index, later ones too, until ctx ends. It
// tells failed, from several goroutines, of what it will try again.
func (w *Writers) Maintain(ctx context.Context, failed func(error)) {
	w.writers.Maintain(ctx, failed)
}

// Close releases the writers' mapped files.
func (w *Writers) Close() error { return w.writers.Close() }
