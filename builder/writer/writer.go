// Package writer commits batches of changes to published indexes, and keeps those
// indexes compacted and collected.
package writer

import (
	"context"
	"sync"
	"time"

	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Writer changes one index. It is safe for concurrent use, and so are several
// writers of an index, wherever they run.
type Writer struct {
	index  *catalog.Index
	cache  *blobs.Cache
	notice func(string)
	// leader is a lock, held by the call of Commit that is committing a group.
	leader chan struct{}
	// committed wakes Maintain.
	committed chan struct{}

	mu sync.Mutex
	// queue has the batch of every call of Commit that has not returned.
	queue     []*queued
	collected time.Time
}

// Index returns the index that w changes.
func (w *Writer) Index() *catalog.Index { return w.index }

// Blobs reads the index's blobs through the cache that its batches use.
func (w *Writer) Blobs() workspace.Blobs {
	return workspace.Blobs{Cache: w.cache, IndexName: w.index.Name()}
}

// Head reads the current generation.
func (w *Writer) Head(ctx context.Context) (*shardfmt.Manifest, error) {
	head, err := w.index.Head(ctx)
	if err != nil {
		return nil, err
	}
	return head.Manifest, nil
}

// wake signals on a channel that has room for one signal, unless one is already waiting.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
