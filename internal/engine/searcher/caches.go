package searcher

import (
	"context"
	"errors"

	"github.com/tsute-search/tsute/internal/base/memo"
	"github.com/tsute-search/tsute/shardfmt"
)

// caches keep what searches work out from blobs. Every key holds the checksums of
// those blobs, so nothing goes stale.
type caches struct {
	circles *memo.Cache[circleKey, *localCircle]
	blocks  *memo.Cache[blockedKey, blocked]
	sets    *memo.Cache[setKey, condition]
	moves   *memo.Cache[movesKey, []move]
}

func newCaches(memory *memo.Budget) *caches {
	return &caches{
		circles: memo.New[circleKey, *localCircle](memory),
		blocks:  memo.New[blockedKey, blocked](memory),
		sets:    memo.New[setKey, condition](memory),
		moves:   memo.New[movesKey, []move](memory),
	}
}

var errIncomplete = errors.New("some blocks are yet to be fetched")

// remember keeps out of a cache what came of a pass that will be repeated.
func remember[K comparable, V any](ctx context.Context, r *shardfmt.Reader, cache *memo.Cache[K, V], key K, compute func() (V, int64)) (V, error) {
	value, err := cache.Get(ctx, key, func() (V, int64, error) {
		value, size := compute()
		if r.Incomplete() {
			return value, 0, errIncomplete
		}
		return value, size, nil
	})
	if errors.Is(err, errIncomplete) {
		return value, nil
	}
	return value, err
}
