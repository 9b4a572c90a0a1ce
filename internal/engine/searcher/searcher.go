// Package searcher answers a search from one shard, exactly.
//
// Search compiles the request and scans the shard's segments, usually in parallel
// (scatter.go). A scan (scan.go) turns the terms, the filter and what the viewer may
// see into one match tree (matchtree.go), and goes through its segment a window of
// 65,536 documents at a time. The tree narrows the window to a set of matches, which
// gives the total, the facets and the stats. The ranker (ranker.go) then scores only
// those matches that could still reach the page.
package searcher

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/base/memo"
	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/names"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// fetchBytes is the size at which Fetch stops adding records.
const fetchBytes = 2 << 20

// Blobs is how a searcher reads an index. A *blobs.Cache is one.
type Blobs interface {
	// WithSegments opens segments and calls work, perhaps more than once. Nothing that
	// points into their blobs may outlive the call.
	WithSegments(ctx context.Context, index string, refs []shardfmt.SegmentRef, work func([]*shardfmt.Segment) error) error
	// WithAttributes is WithSegments for work that needs only their attributes and deletions.
	WithAttributes(ctx context.Context, index string, refs []shardfmt.SegmentRef, work func([]*shardfmt.Segment) error) error
	// ReadGraph opens a graph and makes one shardfmt.Read of it, perhaps more than once.
	ReadGraph(ctx context.Context, index string, ref *shardfmt.GraphRef, pass func(*shardfmt.Reader, *shardfmt.Graph)) error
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

// shardSearch is a request made ready for the segments of a shard. Their scans share
// it, and do not change it.
type shardSearch struct {
	*query.Query
	*caches
	visibility
	schema    *schema.Schema
	qualities *rank.Qualities
	// spellings has those of each term of each clause. It is nil if no field forgives.
	spellings [][][]names.Spelling
	viewer    *Viewer
	// mutuals is nil unless viewer.SecondDegree is set.
	mutuals   *Mutuals
	explain   bool
	highlight bool
	segments  []*shardfmt.Segment
	// current is nil unless the shard is of an older generation. It has only what is
	// needed to tell whom the viewer may see in the current one.
	current *shardSearch
}

// newShardSearch compiles a request. It leaves out what takes a read: the visibility and the mutual friends.
func (s *Searcher) newShardSearch(shard Shard, r *Request) (ss *shardSearch, err error) {
	ss = &shardSearch{caches: s.caches, schema: shard.Schema, qualities: s.qualitiesOf(shard.Schema), viewer: &r.Viewer, explain: r.Search.Explain, highlight: r.Search.Highlight}
	if ss.Query = r.Query; ss.Query == nil {
		if ss.Query, err = query.Compile(shard.Schema, r.Search); err != nil {
			return nil, err
		}
	}
	if ss.Names != 0 {
		ss.spellings = ss.Text.Spellings(shard.Schema.Synonyms)
	}
	return ss, nil
}

// Search answers a request from what the viewer may see of a shard.
func (s *Searcher) Search(ctx context.Context, shard Shard, r *Request) (reply *Reply, err error) {
	ss, err := s.newShardSearch(shard, r)
	if err != nil {
		return nil, err
	}
	if ss.visibility, err = s.visibilityOf(ctx, shard, r.Search); err != nil {
		return nil, err
	}
	if ss.mutuals, err = s.mutualsOf(ctx, shard.Index, r.Viewer.SecondDegree); err != nil {
		return nil, err
	}
	refs, n := shard.Segments, len(shard.Segments)
	if r.Current != nil {
		refs = slices.Concat(refs, r.Current.Segments)
		ss.current = &shardSearch{caches: s.caches, viewer: &Viewer{Pool: r.Current.Pool}}
		if ss.current.visibility, err = s.visibilityOf(ctx, r.Current.Shard, r.Search); err != nil {
			return nil, err
		}
	}
	scatter := scatterAtOnce
	// A shard is often one large segment and the little that has changed since. With
	// nothing to fetch, the small ones gain less from running in parallel than from
	// knowing which hits they have to beat.
	if s.blobs.InPlace() && n > 1 && refs[0].Count >= 4*refs[1].Count {
		scatter = scatterInOrder
	}
	err = s.blobs.WithSegments(ctx, shard.Index, refs, func(segments []*shardfmt.Segment) (err error) {
		ss.segments = segments[:n]
		if ss.current != nil {
			ss.current.segments = segments[n:]
		}
		reply, err = scatter(ctx, ss.Query, r.Page, n, ss.searchSegment)
		return err
	})
	return reply, err
}

// Fetch returns the records of the first of the ids: at least one, and more
// while they are small. An id that has no document gets an empty record.
func (s *Searcher) Fetch(ctx context.Context, shard Shard, ids []string) (records []shardfmt.Record, err error) {
	err = s.blobs.WithSegments(ctx, shard.Index, shard.Segments, func(segments []*shardfmt.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			records = nil
			for size := 0; size < fetchBytes && len(records) < len(ids); {
				var rec shardfmt.Record
				if i, doc, ok := shardfmt.FindID(r, segments, ids[len(records)]); ok {
					rec = segments[i].Documents.Record(r, nil, doc)
				}
				records = append(records, rec)
				size += len(rec)
			}
		})
	})
	return records, err
}

// Select lists the documents of a segment that pass a filter, which may be nil. It is
// for builds, so it has no viewer and applies no visibility rule.
func Select(ctx context.Context, segment *shardfmt.Segment, f query.Filter) (docs []uint32, err error) {
	w := acquireWorkspace(ctx)
	defer w.release()
	matches := w.push()
	defer w.pop()
	err = shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		docs = docs[:0]
		s := &scan{segment: segment, workspace: w, pool: emptyPool, secondDegree: noSecondDegree}
		if f != nil {
			s.tree = andTree{s.filterTree(r, f)}
		}
		for window := 0; window < docset.Windows(segment.Ref.Count) && !r.Incomplete(); window++ {
			if s.matchWindow(window, matches) {
				for _, doc := range matches.List(&w.list) {
					docs = append(docs, uint32(window)<<docset.Shift|uint32(doc))
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return docs, ctx.Err()
}

// Warm fetches some of a shard's blobs ahead of searches.
func (s *Searcher) Warm(ctx context.Context, shard Shard, refs []shardfmt.BlobRef) error {
	return s.blobs.Warm(ctx, shard.Index, refs...)
}
