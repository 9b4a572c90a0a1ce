package searcher

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/textindex"
	"github.com/tsute-search/tsute/shardfmt"
)

// Records travel with a page of up to inlineHits, until they pass inlineBytes.
const (
	inlineHits  = 128
	inlineBytes = 256 << 10
)

// scan is one job's pass over one segment.
type scan struct {
	*job
	segment *shardfmt.Segment
	memory  *memory
	circle  *localCircle
	visible allOf

	// terms mirrors the query's clauses.
	terms      [][]*textindex.Iterator
	conditions allOf
	facets     []facet
	ranker     *ranker
	total      int
}

func (j *job) search(ctx context.Context, segment *shardfmt.Segment, page Page) (*Reply, error) {
	m := takeMemory(ctx)
	defer m.giveBack()
	var s *scan
	var scanErr error
	err := shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		s = &scan{job: j, segment: segment, memory: m}
		if scanErr = s.prepare(ctx, r, page); scanErr == nil && !r.Incomplete() {
			scanErr = s.run(ctx)
		}
	})
	if err := cmp.Or(err, scanErr); err != nil {
		return nil, err
	}
	for i := range s.facets {
		if err := s.facets[i].choose(page.FacetLimit); err != nil {
			return nil, err
		}
	}
	var reply *Reply
	err = shardfmt.Read(ctx, func(r *shardfmt.Reader) { reply = s.reply(r, page) })
	return reply, err
}

// prepare reads everything that run needs.
func (s *scan) prepare(ctx context.Context, r *shardfmt.Reader, page Page) error {
	if err := s.prepareViewer(ctx, r); err != nil {
		return err
	}
	s.prepareText(r)
	if s.Filter != nil {
		s.conditions = append(s.conditions, s.condition(r, s.Filter))
	}
	s.conditions = append(s.conditions, s.visible...)
	for _, field := range s.Facets {
		s.facets = append(s.facets, newFacet(r, s.column(field)))
	}
	if page.Offset+page.Limit > 0 {
		s.ranker = newRanker(r, s, page)
	}
	return nil
}

func (s *scan) prepareViewer(ctx context.Context, r *shardfmt.Reader) (err error) {
	if s.circle, err = s.localCircle(ctx, r); err == nil {
		s.visible, err = s.visibility(ctx, r)
	}
	return err
}

// prepareText makes a condition of each clause, the most selective first.
func (s *scan) prepareText(r *shardfmt.Reader) {
	type costed struct {
		anyOf
		cost int
	}
	clauses := make([]costed, len(s.Text.Clauses))
	s.terms = make([][]*textindex.Iterator, len(clauses))
	for i, clause := range s.Text.Clauses {
		for _, t := range clause {
			term := textindex.Lookup(r, s.segment.Index, s.qualities, t.Folded, &s.memory.terms)
			s.terms[i] = append(s.terms[i], term)
			c, cost := condition(hasTerm{term}), term.Cost()
			if t.Exclude {
				c, cost = not{c}, 4*s.segment.Ref.Count
			}
			clauses[i] = costed{append(clauses[i].anyOf, c), clauses[i].cost + cost}
		}
	}
	slices.SortStableFunc(clauses, func(a, b costed) int { return a.cost - b.cost })
	for _, c := range clauses {
		s.conditions = append(s.conditions, c.simplest())
	}
}

func (s *scan) column(field int) *shardfmt.Column {
	if field == query.IDField {
		return s.segment.Attributes.IDs
	}
	return s.segment.Attributes.Field(field)
}

func (s *scan) run(ctx context.Context) error {
	size := s.segment.Ref.Count
	total, known := s.knownTotal()
	matches := s.memory.push()
	defer s.memory.pop()
	for window := range docset.Windows(size) {
		if ctx.Err() != nil {
			break
		}
		deleted := s.segment.Deleted.Window(window)
		if known && deleted != nil && len(s.conditions) > 0 {
			total -= s.conditions[0].(hasTerm).CountWithin(window, deleted)
		}
		if known && (s.ranker == nil || s.ranker.settled(window)) {
			continue
		}
		if !s.matchWindow(window, matches) {
			continue
		}
		if !known {
			n := matches.Count()
			if total += n; n == 0 {
				continue
			}
		}
		if len(s.facets) > 0 {
			docs := matches.List(&s.memory.list)
			for i := range s.facets {
				s.facets[i].count(window, docs)
			}
		}
		if s.ranker != nil {
			s.ranker.rank(window, matches)
		}
	}
	s.total = total
	return ctx.Err()
}

// matchWindow fills a set with a window's matches, or else returns false.
func (s *scan) matchWindow(window int, matches *docset.Set) bool {
	matches.Fill(s.segment.Ref.Count - window<<docset.Shift)
	if deleted := s.segment.Deleted.Window(window); deleted != nil {
		matches.AndNot(deleted)
	}
	return s.conditions.narrow(window, matches, s.memory)
}

// knownTotal gives the total if nothing has to be counted, which lets the scan
// pass over every window once the page is settled. The total of a term still
// includes deleted documents.
func (s *scan) knownTotal() (int, bool) {
	switch {
	case len(s.facets) > 0 || len(s.conditions) > 1:
		return 0, false
	case len(s.conditions) == 0:
		return s.segment.Ref.Live(), true
	}
	if lone, ok := s.conditions[0].(hasTerm); ok {
		return lone.Count()
	}
	return 0, false
}

// reply copies the scan's findings out of the blobs.
func (s *scan) reply(r *shardfmt.Reader, page Page) *Reply {
	reply := &Reply{Total: s.total, Facets: make([][]Count, len(s.facets)), Friends: s.visibleFriends()}
	for i := range s.facets {
		reply.Facets[i] = s.facets[i].counts(r)
	}
	if s.ranker == nil {
		return reply
	}
	winners := s.ranker.top.sorted()
	winners = winners[min(page.Offset, len(winners)):]
	reply.Hits = make([]Hit, len(winners))
	size := 0
	for i, c := range winners {
		hit := Hit{Key: s.ranker.top.order.key(r, &c), Score: c.score, Parts: c.parts, PoolScore: c.poolScore}
		if page.Limit <= inlineHits && size < inlineBytes {
			hit.Record = s.segment.Documents.Record(r, nil, c.doc)
			size += len(hit.Record)
		}
		reply.Hits[i] = hit
	}
	return reply
}
