// Package tally counts what a request costs, from wherever the cost arises to
// whoever reports it.
package tally

import (
	"context"
	"sync/atomic"
)

// Tally is the costs of one request.
type Tally struct {
	// Reads and BytesFetched count ranges of blobs read from the store.
	Reads, BytesFetched atomic.Int64
	// A hit is a blob that was used without fetching any of it.
	CacheHits, CacheMisses atomic.Int64
	// Retries and Hedges count extra calls to searchers.
	Retries, Hedges atomic.Int64
	// Search is set when a search ends, by the goroutine that asked for it.
	Search *Timing
}

type key struct{}

// With starts a tally, unless ctx has one.
func With(ctx context.Context) (context.Context, *Tally) {
	if t, ok := ctx.Value(key{}).(*Tally); ok {
		return ctx, t
	}
	t := new(Tally)
	return context.WithValue(ctx, key{}, t), t
}

// From returns the tally of ctx, or else one that nobody reads.
func From(ctx context.Context) *Tally {
	if t, ok := ctx.Value(key{}).(*Tally); ok {
		return t
	}
	return new(Tally)
}
