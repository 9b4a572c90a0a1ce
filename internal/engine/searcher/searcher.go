// Package searcher answers a search from one shard, exactly.
//
// Segments are scanned in parallel, each a window of 65,536 documents at a
// time: the terms and the filter narrow a set of matches, which is counted for
// the total and the facets, and only those matches that could still reach the
// page are scored.
package searcher

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/base/memo"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// Fetch stops adding records once it has this many bytes.
const fetchBytes = 2 << 20

// ThisProcess is the Home of a shard that is searched through this process's own cache.
const ThisProcess = ""

// Blobs is how a searcher reads an index. A *blobs.Cache is one.
type Blobs interface {
	// WithSegments opens segments and calls work, perhaps more than once. Nothing that
	// points into their blobs may outlive the call.
	WithSegments(ctx context.Context, index string, refs []shardfmt.SegmentRef, work func([]*shardfmt.Segment) error) error
	// Neighbours returns the ids at the other end of someone's edges, in either direction.
	Neighbours(ctx context.Context, index string, ref *shardfmt.GraphRef, id string) ([]string, error)
	// Warm fetches whole blobs ahead of searches.
	Warm(ctx context.Context, index string, refs ...shardfmt.BlobRef) error
	// InPlace reports whether blobs are read where they are stored, with nothing to fetch.
	InPlace() bool
	// Memory is the budget for whatever readers work out from the blobs and remember.
	Memory() *memo.Budget
}

// Searcher searches any shard of a store. It is safe for concurrent use.
type Searcher struct {
	blobs Blobs
	*caches
}

// New returns a searcher that reads through a cache of blobs.
func New(cache Blobs) *Searcher { return &Searcher{cache, newCaches(cache.Memory())} }

// job is a request made ready for the segments of a shard.
type job struct {
	*query.Query
	*caches
	sight
	current   *current // nil on the current generation
	schema    *schema.Schema
	qualities *rank.Qualities
	viewer    *Viewer
	explain   bool
}

// Search answers a request from what the viewer may see of a shard.
func (s *Searcher) Search(ctx context.Context, shard Shard, r *Request) (reply *Reply, err error) {
	j := &job{caches: s.caches, schema: shard.Schema, qualities: rank.NewQualities(shard.Schema), viewer: &r.Viewer, explain: r.Search.Explain}
	if j.Query, err = query.Compile(shard.Schema, r.Search); err != nil {
		return nil, err
	}
	if j.sight, err = s.sightOf(ctx, shard, r.Search); err != nil {
		return nil, err
	}
	refs, n := shard.Segments, len(shard.Segments)
	if now := r.Current; now != nil {
		refs, j.current = slices.Concat(refs, now.Segments), &current{job: &job{caches: s.caches, viewer: &Viewer{Pool: now.Pool}}}
		if j.current.job.sight, err = s.sightOf(ctx, now.Shard, r.Search); err != nil {
			return nil, err
		}
	}
	err = s.blobs.WithSegments(ctx, shard.Index, refs, func(segments []*shardfmt.Segment) (err error) {
		if j.current != nil {
			j.current.segments = segments[n:]
		}
		scatter := Scatter
		if s.blobs.InPlace() && lopsided(shard.Segments) {
			scatter = inTurn
		}
		reply, err = scatter(ctx, j.Query, r.Page, n, func(ctx context.Context, i int, page Page) (*Reply, error) {
			return j.search(ctx, segments[i], page)
		})
		return err
	})
	return reply, err
}

// lopsided reports whether segments are one and the little that has changed since,
// which gains less from running in parallel than from knowing what it has to beat.
func lopsided(segments []shardfmt.SegmentRef) bool {
	return len(segments) > 1 && segments[0].Count >= 4*segments[1].Count
}

// Fetch returns the records of the first of the ids: at least one, and more
// while they are small. An id that has no document gets an empty record.
func (s *Searcher) Fetch(ctx context.Context, shard Shard, ids []string) (records []shardfmt.Record, err error) {
	err = s.blobs.WithSegments(ctx, shard.Index, shard.Segments, func(segments []*shardfmt.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			records = nil
			for size := 0; size < fetchBytes && len(records) < len(ids); {
				rec := findRecord(r, segments, ids[len(records)])
				records, size = append(records, rec), size+len(rec)
			}
		})
	})
	return records, err
}

// Home names the cache that Warm fills, which is that of this process.
func (*Searcher) Home(Shard) string { return ThisProcess }

// Warm fetches some of a shard's blobs ahead of searches.
func (s *Searcher) Warm(ctx context.Context, shard Shard, refs []shardfmt.BlobRef) error {
	return s.blobs.Warm(ctx, shard.Index, refs...)
}

func findRecord(r *shardfmt.Reader, segments []*shardfmt.Segment, id string) shardfmt.Record {
	if i, doc, ok := shardfmt.FindID(r, segments, id); ok {
		return segments[i].Documents.Record(r, nil, doc)
	}
	return nil
}
