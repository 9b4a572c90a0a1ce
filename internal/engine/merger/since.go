package merger

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

var (
	errFieldHidden  = search.Errorf(search.CursorExpired, "the index's fields have changed since the cursor was made; start again from the first page")
	errDeletedSince = search.Errorf(search.CursorExpired, "the index has changed too much since the cursor was made; start again from the first page")
)

// since holds a cursor's older generation to what may be seen in the current one.
type since struct {
	head *generation
	// shards are those of head that its rule leaves.
	shards []int
	circle *searcher.Pool
	// untouched are the older generation's segments.
	untouched map[contents]bool
	resharded bool
}

// contents is the same for two segments that hold the same ids.
type contents struct{ attributes, deletions uint64 }

func contentsOf(s shardfmt.SegmentRef) contents { return contents{s.Attributes.Sum, s.Deletions.Sum} }

// lookAhead returns nil for a call that is on the current generation.
func (c *call) lookAhead(ctx context.Context) (*since, error) {
	if c.Generation == c.head.Generation {
		return nil, nil
	}
	if hidesMore(c.Schema, c.head.Schema) {
		return nil, errFieldHidden
	}
	if c.Generation < c.head.Deletes.OldestCursor {
		return nil, errDeletedSince
	}
	rule, err := query.Rule(c.head.Schema, c.request)
	if err != nil {
		return nil, err
	}
	s := &since{head: c.head, shards: c.head.matching(rule), untouched: map[contents]bool{}, resharded: len(c.Shards) != len(c.head.Shards)}
	for _, shard := range c.Shards {
		for _, segment := range shard.Segments {
			s.untouched[contentsOf(segment)] = true
		}
	}
	if helps, hurts := query.FriendUse(rule); !helps && !hurts || c.viewerID == "" {
		return s, nil
	}
	now, err := c.circle(ctx, c.head)
	if now != nil {
		s.circle = &searcher.Pool{Key: "friends " + now.Key, Friends: now.Friends, Newcomers: now.Newcomers}
	}
	return s, c.tolerateCircle(ctx, rule, err)
}

// hidesMore reports whether a field that could be read is now hidden or gone.
func hidesMore(before, after *schema.Schema) bool {
	return slices.ContainsFunc(before.Fields, func(f schema.Field) bool {
		i := after.FieldIndex(f.Name)
		return !f.Hidden && (i < 0 || after.Fields[i].Hidden)
	})
}

// current returns the segments in which the ids of an older shard can be by now.
func (s *since) current(old searcher.Shard) *searcher.Current {
	if s == nil {
		return nil
	}
	now := &searcher.Current{Shard: searcher.Shard{Index: old.Index, Schema: s.head.Schema, Blocks: s.head.Blocks}, Pool: s.circle}
	own := func(c contents) bool {
		return slices.ContainsFunc(old.Segments, func(segment shardfmt.SegmentRef) bool { return contentsOf(segment) == c })
	}
	for _, i := range s.shards {
		if shard := s.head.shards[i]; s.resharded || shard.Hash == old.Hash {
			for _, segment := range shard.Segments {
				if c := contentsOf(segment); !s.untouched[c] || own(c) {
					now.Segments = append(now.Segments, segment)
				}
			}
		}
	}
	return now
}
