package textindex

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/shardfmt"
)

// Iterator finds one term in a segment, in windows that must not go backwards.
type Iterator struct {
	pieces    []piece // the rarest first
	graded    bool    // its one piece is lists from Grams
	whole     bool
	japanese  bool
	qualities *rank.Qualities
	scratch   *Scratch
}

// piece is a part of a term that occurs wherever one of its sources does.
type piece struct {
	sources []source
	size    int
	// offset is the number of the term's tokens before the piece.
	offset int
	// afterSpace must agree with the text's, unless the piece starts the term.
	afterSpace bool
	sieve      shardfmt.Sieve
	// end is the flag that speaks of the term's end, if this piece reaches it.
	end shardfmt.Occurrence
}

type source struct {
	shardfmt.List
	// lost are the flags of a word that do not hold for the part in question.
	lost  shardfmt.Occurrence
	grade rank.Grade
}

// Scratch is working memory that the terms of one scan share.
type Scratch struct {
	// Cancelled is asked between pieces. Once it says so, results mean nothing.
	Cancelled func() bool

	candidates   docset.Set
	docs         []uint16
	found, other []shardfmt.Occurrence
}

// Release lets go of what an unusual scan has left.
func (s *Scratch) Release() {
	const usual = 4 * docset.Size
	if s.Cancelled = nil; cap(s.found)+cap(s.other) > usual {
		s.found, s.other = nil, nil
	}
}

// Grades holds a grade per document of a window.
type Grades [docset.Size]rank.Grade

// Cost estimates how much work the term is, and how many documents it matches.
func (t *Iterator) Cost() int { return t.pieces[0].size }

// Count returns the number of matching documents if the lists' headers tell
// it. It must be called before any window is read.
func (t *Iterator) Count() (n int, known bool) {
	if !t.graded && (t.needsPositions() || len(t.pieces[0].sources) > 1) {
		return 0, false
	}
	for _, s := range t.pieces[0].sources {
		n += s.Count()
	}
	return n, true
}

// CountWithin returns how many of a window's matches are within a set, for a term
// whose Count is known.
func (t *Iterator) CountWithin(window int, within *docset.Set) (n int) {
	for i := range t.pieces[0].sources {
		if s := &t.pieces[0].sources[i]; s.Seek(window) {
			n += s.CountWithin(within, &t.scratch.candidates)
		}
	}
	return n
}

func (t *Iterator) needsPositions() bool { return len(t.pieces) > 1 || t.whole }

// Ceiling returns a quality that no occurrence of the term passes.
func (t *Iterator) Ceiling() float64 {
	if !t.graded && t.Cost() > 0 {
		return 1
	}
	best := 0.0
	for _, s := range t.pieces[0].sources {
		best = max(best, t.qualities[s.grade])
	}
	return best
}

// Match adds to out the window's documents that hold the term: all those within
// a set, and perhaps others. If it returns false, it has added none.
func (t *Iterator) Match(window int, within, out *docset.Set) (added bool) {
	if !t.needsPositions() {
		for i := range t.pieces[0].sources {
			if s := &t.pieces[0].sources[i]; s.Seek(window) {
				s.AddTo(out)
				added = true
			}
		}
		return added
	}
	for _, o := range t.occurrences(window, within) {
		if !t.whole || o.Position() == 0 {
			out.Add(o.Doc())
			added = true
		}
	}
	return added
}

// MatchAtLeast is Match for occurrences of at least some quality. It may add documents
// that fall short.
func (t *Iterator) MatchAtLeast(window int, least float64, within, out *docset.Set) {
	head := &t.pieces[slices.IndexFunc(t.pieces, func(p piece) bool { return p.offset == 0 })]
	if t.graded {
		for i := range head.sources {
			if s := &head.sources[i]; t.qualities[s.grade] >= least && s.Seek(window) {
				s.AddTo(out)
			}
		}
		return
	}
	anyFit := t.qualities.Fields(least, false, false, t.japanese)
	sieve := shardfmt.Sieve{Always: anyFit, Flagged: t.qualities.Fields(least, true, true, t.japanese), Flags: shardfmt.StartsAtBoundary}
	if t.qualities.Fields(least, true, false, t.japanese) == anyFit {
		sieve.Flags |= head.end
	}
	t.scratch.found = head.starts(t.scratch.found[:0], window, within, sieve)
	for _, o := range t.scratch.found {
		out.Add(o.Doc())
	}
}

// Grade raises the grades of the documents within a set to that of their best
// occurrence of the term.
func (t *Iterator) Grade(window int, within *docset.Set, best *Grades) {
	raise := func(doc uint16, g rank.Grade) {
		if t.qualities[g] > t.qualities[best[doc]] {
			best[doc] = g
		}
	}
	if !t.graded {
		for _, o := range t.occurrences(window, within) {
			raise(o.Doc(), rank.NewGrade(o.Field(), o&shardfmt.StartsAtBoundary != 0, o&shardfmt.EndsAtBoundary != 0, t.japanese))
		}
		return
	}
	for i := range t.pieces[0].sources {
		if s := &t.pieces[0].sources[i]; s.Seek(window) {
			t.scratch.docs = s.AppendDocs(t.scratch.docs[:0], within)
			for _, doc := range t.scratch.docs {
				raise(doc, s.grade)
			}
		}
	}
}

// occurrences returns where the term starts in the documents within a set, with
// the flags StartsAtBoundary and EndsAtBoundary speaking of the whole term.
func (t *Iterator) occurrences(window int, within *docset.Set) []shardfmt.Occurrence {
	s := t.scratch
	s.found = t.pieces[0].starts(s.found[:0], window, within, t.pieces[0].sieve)
	for i := 1; i < len(t.pieces) && len(s.found) > 0 && !s.Cancelled(); i++ {
		s.candidates.Clear()
		for _, o := range s.found {
			s.candidates.Add(o.Doc())
		}
		s.other = t.pieces[i].starts(s.other[:0], window, &s.candidates, t.pieces[i].sieve)
		if i == 1 && len(t.pieces[0].sources) > 1 {
			slices.Sort(s.found)
		}
		if len(t.pieces[i].sources) > 1 {
			slices.Sort(s.other)
		}
		s.found = intersect(s.found, s.other)
	}
	return s.found
}

// starts appends where the term would start for each occurrence of the piece,
// with both boundary flags set unless the piece knows better. They are in order
// for each source.
func (p *piece) starts(found []shardfmt.Occurrence, window int, within *docset.Set, sieve shardfmt.Sieve) []shardfmt.Occurrence {
	back := shardfmt.Occurrence(p.offset) * shardfmt.NextPosition
	for i := range p.sources {
		s := &p.sources[i]
		own := sieve
		if s.lost&own.Flags != 0 {
			own.Flagged = 0
		}
		if own.Always|own.Flagged == 0 || !s.Seek(window) {
			continue
		}
		n := len(found)
		found = s.AppendOccurrences(found, within, own)
		for _, o := range found[n:] {
			if p.offset > 0 && (o&shardfmt.AfterSpace != 0) != p.afterSpace || o.Position() < p.offset {
				continue
			}
			o &^= s.lost
			found[n] = (o&^shardfmt.Flags - back) |
				flagIf(p.offset > 0 || o&shardfmt.StartsAtBoundary != 0, shardfmt.StartsAtBoundary) |
				flagIf(o&p.end == p.end, shardfmt.EndsAtBoundary)
			n++
		}
		found = found[:n]
	}
	return found
}

// intersect keeps in a the places that are also in b, with the flags of both.
func intersect(a, b []shardfmt.Occurrence) []shardfmt.Occurrence {
	kept := a[:0]
	for _, o := range a {
		for len(b) > 0 && b[0] < o&^shardfmt.Flags {
			b = b[1:]
		}
		if len(b) > 0 && b[0] <= o|shardfmt.Flags {
			kept = append(kept, o&b[0])
		}
	}
	return kept
}
