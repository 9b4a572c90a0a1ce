package builder

import (
	"context"
	"io"

	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// WritersOptions say where Writers work.
type WritersOptions struct {
	// Store is a folder, or s3://bucket/prefix.
	Store string
	// CacheDir and CacheBytes are for blocks fetched from S3, as in tsute.WithCache.
	CacheDir   string
	CacheBytes int64
	// Notice is told what retention has dropped, and of a clock that it does not believe.
	// It is called from several goroutines. The default is slog.Warn.
	Notice func(string)
}

// Applied is the answer to a batch. The Index has taken so many Changes, which are in its
// Generation. Unchanged says that they made no difference.
type Applied = search.Applied

// Writers changes and maintains the indexes of a store. It is safe for concurrent
// use, and beside writers in other processes.
type Writers struct{ writers *writer.Writers }

// OpenWriters opens a store for writing. Indexes are read when they are first used.
func OpenWriters(ctx context.Context, o WritersOptions) (*Writers, error) {
	writers, err := writer.Open(ctx, writer.Options(o))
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
