package indexer

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Writer changes one index. It is safe for concurrent use, and so are several
// writers of an index, wherever they run.
type Writer struct {
	index *catalog.Index
	cache *blobs.Cache
	// turn is held while batches are committed. Those that come meanwhile wait in
	// queue, and go together.
	turn  chan struct{}
	mu    sync.Mutex
	queue []*queued
	// committed wakes Maintain.
	committed chan struct{}
	collected time.Time
	notice    func(string)
}

func newWriter(x *catalog.Index, cache *blobs.Cache) *Writer {
	return &Writer{index: x, cache: cache, turn: make(chan struct{}, 1), committed: make(chan struct{}, 1), notice: func(text string) { slog.Warn(text) }}
}

// Index returns the index that w changes.
func (w *Writer) Index() *catalog.Index { return w.index }

// Head reads the current generation.
func (w *Writer) Head(ctx context.Context) (*shardfmt.Manifest, error) {
	head, err := w.index.Head(ctx)
	if err != nil {
		return nil, err
	}
	return head.Manifest, nil
}
