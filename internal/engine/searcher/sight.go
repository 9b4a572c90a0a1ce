package searcher

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/shardfmt"
)

// sight is what a viewer may see of a generation. It becomes conditions of every
// scan, so whatever is counted, ranked or named has passed it.
type sight struct {
	rule    query.Filter // nil if there is none
	blocked blocked
}

func (s *Searcher) sightOf(ctx context.Context, shard Shard, r *search.Request) (v sight, err error) {
	if v.rule, err = query.Rule(shard.Schema, r); err == nil && !r.Unrestricted {
		v.blocked, err = s.blockedBy(ctx, shard, r.Viewer)
	}
	return v, err
}

// visibility returns the conditions on which the viewer sees a document that is
// not deleted.
func (s *scan) visibility(ctx context.Context, r *shardfmt.Reader) (all allOf, err error) {
	if s.rule != nil {
		all = append(all, s.combine(s.rule, func(m query.Match) (c condition) {
			if err == nil {
				c, err = s.sharedMatch(ctx, r, m)
			}
			return c
		}))
	}
	if len(s.blocked.ids) > 0 && err == nil {
		var c condition
		c, err = s.blockedDocuments(ctx, r)
		all = append(all, not{c})
	}
	if s.current != nil && err == nil {
		var c condition
		c, err = s.stillVisible(ctx, r)
		all = append(all, c)
	}
	return all, err
}

// visibleFriends returns the places in the circle of the friends who can be seen here.
func (s *scan) visibleFriends() []uint32 {
	places := make([]uint32, 0, len(s.circle.friends))
	for i, doc := range s.circle.friends {
		if !s.segment.Deleted.Has(doc) && holds(s.visible, doc) {
			places = append(places, s.circle.places[i])
		}
	}
	return places
}

// holds tests one document against a condition that has no term in it.
func holds(c condition, doc uint32) bool {
	switch c := c.(type) {
	case allOf:
		return !slices.ContainsFunc(c, func(c condition) bool { return !holds(c, doc) })
	case anyOf:
		return slices.ContainsFunc(c, func(c condition) bool { return holds(c, doc) })
	case not:
		return !holds(c.condition, doc)
	case interface{ holds(uint32) bool }:
		return c.holds(doc)
	}
	panic(fmt.Sprintf("%T cannot test one document", c))
}

// setKey names the documents of a segment that have some codes in a field, or some ids.
type setKey struct {
	attributes uint64 // their checksum
	field      int
	codes      string
	ids        digest
}

// sharedMatch is match for the rule. Every search repeats its comparisons, and
// viewers have most of them in common, so a column is scanned for each only once.
func (s *scan) sharedMatch(ctx context.Context, r *shardfmt.Reader, m query.Match) (condition, error) {
	c := s.match(r, m)
	column, scans := c.(*hasCode)
	if !scans || len(column.ranges) == 0 || r.Incomplete() {
		return c, nil
	}
	var codes []byte
	for _, c := range column.ranges {
		codes = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(codes, c.low), c.high)
	}
	key := setKey{attributes: s.segment.Ref.Attributes.Sum, field: m.Field, codes: string(codes)}
	return s.sets.Get(ctx, key, func() (condition, int64, error) {
		docs, size := s.collect(column)
		return docs, size + int64(len(codes)), nil
	})
}

// collect returns the documents that pass a condition, and the bytes that they take.
func (s *scan) collect(c condition) (condition, int64) {
	const fewOneIn = 128
	size, count := s.segment.Ref.Count, 0
	sets := make(among, docset.Windows(size))
	for window := range sets {
		set := new(docset.Set)
		if set.Fill(size - window<<docset.Shift); c.narrow(window, set, s.memory) {
			sets[window], count = set, count+set.Count()
		}
	}
	if count > len(sets)*docset.Size/fewOneIn {
		return sets, int64(len(sets)) * docset.Size / 8
	}
	few := make(oneOf, 0, count)
	for window, set := range sets {
		if set == nil {
			continue
		}
		for _, doc := range set.List(&s.memory.list) {
			few = append(few, uint32(window)<<docset.Shift|uint32(doc))
		}
	}
	return few, 4 * int64(count)
}

// among holds for the documents of a set per window. Nil is an empty one.
type among docset.Dense

func (a among) narrow(window int, set *docset.Set, _ *memory) bool {
	docs := docset.Dense(a).Window(window)
	if docs != nil {
		set.And(docs)
	}
	return docs != nil
}

func (a among) holds(doc uint32) bool { return docset.Dense(a).Has(doc) }
