// Package tally counts what a request costs, from wherever the cost arises to
// whoever reports it.
package tally

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"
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
	_, t := With(ctx)
	return t
}

// Phase is a step of a search.
type Phase int

// The phases, in their order.
const (
	Prepare   Phase = iota // the manifest and the query
	Queue                  // waiting for a turn
	Viewer                 // the pool and the viewer's own document
	Shards                 // asking them all, and merging
	Mutual                 // how the hits are connected to the viewer
	Documents              // fetching and presenting them
	phases
)

func (p Phase) String() string {
	return [phases]string{"prepare", "queue", "viewer", "shards", "mutual", "documents"}[p]
}

// slowestShards keeps a line of the log short.
const slowestShards = 16

// Timing says where the time of a search went.
type Timing struct {
	Phases [phases]time.Duration
	Shards []Shard
	// Shared says that the times are those of an identical search, whose answer this one got.
	Shared bool
}

// Shard is the work on one shard, retries included.
type Shard struct {
	Number, Segments int
	Took             time.Duration
	Failed           bool
}

// Attrs describes the phases and the slowest shards for a log.
func (t *Timing) Attrs() []slog.Attr {
	times := make([]slog.Attr, phases)
	for p, took := range t.Phases {
		times[p] = slog.Float64(Phase(p).String(), Milliseconds(took))
	}
	type line struct {
		Shard    int     `json:"shard"`
		Segments int     `json:"segments"`
		MS       float64 `json:"ms"`
		Failed   bool    `json:"failed,omitempty"`
	}
	slowest := make([]line, len(t.Shards))
	for i, s := range t.Shards {
		slowest[i] = line{s.Number, s.Segments, Milliseconds(s.Took), s.Failed}
	}
	slices.SortStableFunc(slowest, func(a, b line) int { return cmp.Compare(b.MS, a.MS) })
	return []slog.Attr{slog.GroupAttrs("phases_ms", times...), slog.Any("shards", slowest[:min(len(slowest), slowestShards)])}
}

// Milliseconds rounds down to a microsecond.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
