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

// scan is one search's pass over one segment.
type scan struct {
	*shardSearch
	segment      *shardfmt.Segment
	workspace    *workspace
	pool         *segmentPool
	secondDegree *secondDegreeColumns

	// visible matches what the viewer may see, and tree matches the whole search,
	// visible included. Neither knows of deletions.
	visible, tree andTree
	scope         textindex.Scope
	// terms has a tree for each term of each of the query's clauses.
	terms  [][]termTree
	facets []facet
	stats  []stat
	ranker *ranker // nil if no hits are wanted
	total  int
}

// searchSegment answers a page from the i-th segment. It makes two reads: one to find
// the winners, and one for their values and records. A facet query adds a third between
// them. Each starts again if it has missed blocks that must be fetched.
func (ss *shardSearch) searchSegment(ctx context.Context, i int, page Page) (*Reply, error) {
	w := acquireWorkspace(ctx)
	defer w.release()
	var s *scan
	var scanErr error
	err := shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		s = &scan{shardSearch: ss, segment: ss.segments[i], workspace: w}
		scanErr = s.prepare(ctx, r, page)
		if scanErr == nil && !r.Incomplete() {
			scanErr = s.run(ctx)
			// A scan that had to estimate scores has very likely found the true winners, so
			// their records are fetched in the same round as those scores.
			if scanErr == nil && r.Incomplete() {
				s.hits(r, page)
			}
		}
	})
	if err := cmp.Or(err, scanErr); err != nil {
		return nil, err
	}
	if err := s.chooseFacetValues(ctx, page.FacetLimit); err != nil {
		return nil, err
	}
	var reply *Reply
	err = shardfmt.Read(ctx, func(r *shardfmt.Reader) { reply = s.reply(r, page) })
	return reply, err
}

// prepare reads everything that run needs.
func (s *scan) prepare(ctx context.Context, r *shardfmt.Reader, page Page) (err error) {
	if err := s.prepareViewer(ctx, r); err != nil {
		return err
	}
	if s.secondDegree, err = s.locateSecondDegree(ctx, r); err != nil {
		return err
	}
	s.prepareText(r)
	if s.Filter != nil {
		s.tree = append(s.tree, s.filterTree(r, s.Filter))
	}
	s.tree = append(s.tree, s.visible...)
	for _, field := range s.Facets {
		s.facets = append(s.facets, newFacet(r, s, field))
	}
	for _, field := range s.Stats {
		s.stats = append(s.stats, newStat(r, s, field))
	}
	if page.Offset+page.Limit > 0 {
		s.ranker = newRanker(r, s, page)
	}
	return nil
}

// prepareText adds each clause of the query to the tree, the most selective first.
func (s *scan) prepareText(r *shardfmt.Reader) {
	type costedClause struct {
		tree orTree
		cost int
	}
	clauses := make([]costedClause, len(s.Text.Clauses))
	s.terms = make([][]termTree, len(clauses))
	s.scope = textindex.Scope{Index: s.segment.Index, Qualities: s.qualities, Fields: s.Fields, Scratch: &s.workspace.terms}
	for i, clause := range s.Text.Clauses {
		for j, t := range clause {
			term := termTree{text: s.scope.Lookup(r, t.Folded)}
			if s.spellings != nil {
				term.name = s.scope.LookupName(r, s.spellings[i][j], s.Names)
			}
			s.terms[i] = append(s.terms[i], term)
			if t.Exclude {
				clauses[i].tree = append(clauses[i].tree, notTree{term})
				clauses[i].cost += 4 * s.segment.Ref.Count // as if it matched every document
			} else {
				clauses[i].tree = append(clauses[i].tree, term)
				clauses[i].cost += term.cost()
			}
		}
	}
	slices.SortStableFunc(clauses, func(a, b costedClause) int { return a.cost - b.cost })
	for _, c := range clauses {
		s.tree = append(s.tree, c.tree.simplify())
	}
}

func (s *scan) column(field int) *shardfmt.Column {
	if field == query.IDField {
		return s.segment.Attributes.IDs
	}
	return s.segment.Attributes.Field(field)
}

// run goes through the windows, counting the matches and offering them to the ranker.
func (s *scan) run(ctx context.Context) error {
	total, known := s.knownTotal()
	term := s.loneTerm()
	match := s.matchWindow
	if known && term != nil && term.Graded() {
		match = s.matchGoodGrades
	}
	matches := s.workspace.push()
	defer s.workspace.pop()
	for window := range docset.Windows(s.segment.Ref.Count) {
		if err := ctx.Err(); err != nil {
			return err
		}
		deleted := s.segment.Deleted.Window(window)
		if known && term != nil && deleted != nil {
			total -= term.CountWithin(window, deleted)
		}
		if known && (s.ranker == nil || s.ranker.settled(window)) {
			continue
		}
		if !match(window, matches) {
			continue
		}
		if !known {
			n := matches.Count()
			if n == 0 {
				continue
			}
			total += n
		}
		s.aggregate(window, matches)
		if s.ranker != nil {
			s.ranker.rank(window, matches)
		}
	}
	s.total = total
	if s.ranker != nil {
		s.ranker.static.confirm(&s.ranker.top)
	}
	return ctx.Err()
}

// matchWindow fills a set with a window's matches, or else returns false.
func (s *scan) matchWindow(window int, matches *docset.Set) bool {
	rest := s.tree
	if term, ok := rest.firstTerm(); ok {
		// Starting from a term's matches spares filling a set only to empty most of it.
		matches.Clear()
		if !term.match(window, docset.Full, matches) {
			return false
		}
		rest = rest[1:]
	} else {
		matches.Fill(s.segment.Ref.Count - window<<docset.Shift)
	}
	if deleted := s.segment.Deleted.Window(window); deleted != nil {
		matches.AndNot(deleted)
	}
	return rest.narrow(window, matches, s.workspace)
}

// matchGoodGrades is matchWindow for a lone graded term whose total is known. It leaves out
// the grades that cannot reach the page, which have most of the matches.
func (s *scan) matchGoodGrades(window int, matches *docset.Set) bool {
	matches.Clear()
	if !s.loneTerm().MatchAtLeast(window, s.ranker.leastQuality(window), docset.Full, matches) {
		return false
	}
	if deleted := s.segment.Deleted.Window(window); deleted != nil {
		matches.AndNot(deleted)
	}
	return true
}

// knownTotal gives the total if it can be had without counting, which lets the scan
// skip every window once the page is settled. That is so for a search of everything, and
// for some searches of one term. A term's total still includes deleted documents.
func (s *scan) knownTotal() (int, bool) {
	switch {
	case len(s.facets) > 0 || len(s.stats) > 0:
		return 0, false
	case len(s.tree) == 0:
		return s.segment.Ref.Live(), true
	}
	if term := s.loneTerm(); term != nil {
		return term.Count()
	}
	return 0, false
}

// loneTerm returns the term that is the search's only condition, if there is one and it has no
// matches in names. Otherwise it returns nil.
func (s *scan) loneTerm() *textindex.Iterator {
	if term, ok := s.tree.firstTerm(); ok && len(s.tree) == 1 && term.name == nil {
		return term.text
	}
	return nil
}
