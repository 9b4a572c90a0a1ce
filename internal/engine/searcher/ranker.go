package searcher

import (
	"math"
	"math/bits"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/textindex"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	spanWords      = shardfmt.CeilingSpan / 64
	spansPerWindow = docset.Size / shardfmt.CeilingSpan
)

// ranker finds the best of a scan's matches.
//
// Only members of the viewer's pool have a graph part and only a few matches
// are exact, so those are scored one by one. Every other score is bounded by
// the ceiling of its span of documents, and since documents lie roughly in order
// of static score, most spans are passed over unread.
type ranker struct {
	weights *schema.Weights
	memory  *memory
	top     top
	// byScore says that the order starts with the highest score.
	byScore bool
	// bar is the score that entering the top takes, and barID the code in the id
	// column that a tie has to be under.
	bar   float64
	barID uint32

	ceilings []shardfmt.Ceiling
	static   []float64
	text     textPart
	boosts   boostPart
	exact    *textindex.Iterator // nil if no match can be exact
	members  []member            // those that the scan has not passed
}

func newRanker(r *shardfmt.Reader, s *scan, page Page) *ranker {
	k := &ranker{
		weights:  &s.Weights,
		memory:   s.memory,
		top:      top{order: newOrder(r, s), size: page.Offset + page.Limit},
		byScore:  s.Sort[0] == query.SortKey{Field: query.ScoreField, Descending: true},
		barID:    math.MaxUint32,
		ceilings: s.segment.Scores.Ceilings,
		static:   s.segment.Scores.Static(r),
		text:     newTextPart(s),
		boosts:   newBoostPart(r, s),
		members:  s.circle.members,
	}
	k.top.heap = make([]candidate, 0, min(k.top.size, s.segment.Ref.Count))
	if page.After != nil {
		k.top.after = k.top.order.places(r, page.After)
	}
	if page.before != nil {
		if k.top.before = k.top.order.places(r, page.before); k.byScore {
			k.bar = page.before.Values[0].Float()
			if k.tiesGoToID() {
				k.barID = uint32(k.top.before[1]/2) + 1
			}
		}
	}
	if s.Text.Whole != "" && (s.Weights.Exact > 0 || s.explain) {
		if whole := textindex.LookupWhole(r, s.segment.Index, s.qualities, s.Text.Whole, &s.memory.terms); whole.Cost() > 0 {
			k.exact = whole
		}
	}
	return k
}

// canWin reports whether a document could enter the top with no more than the
// given parts and no smaller a code in the id column.
func (k *ranker) canWin(parts rank.Parts, id uint32) bool {
	score := rank.Score(k.weights, parts)
	return score > k.bar || score == k.bar && id < k.barID
}

func (k *ranker) offer(c *candidate) {
	k.top.offer(c)
	if worst := k.top.worst(); worst != nil && k.byScore {
		k.bar = worst.score
		if k.tiesGoToID() {
			k.barID = k.top.order.id().codes.At(worst.doc)
		}
	}
}

func (k *ranker) tiesGoToID() bool { return len(k.top.order) == 2 }

// leastText is the text part that an ordinary match needs under a ceiling.
func (k *ranker) leastText(static float64) float64 {
	return rank.LeastText(k.weights, k.ordinary(static), k.bar)
}

// ordinary bounds the parts of a match that is neither a member nor exact.
func (k *ranker) ordinary(static float64) rank.Parts {
	return rank.Parts{Static: static, Text: k.text.ceiling, Boost: k.boosts.ceiling}
}

// settled reports whether nothing from a window on can change the top.
func (k *ranker) settled(window int) bool {
	c := &k.ceilings[window*spansPerWindow]
	return len(k.members) == 0 && k.exact == nil && !k.canWin(k.ordinary(c.RestStatic), c.RestID)
}

// rank offers a window's matches to the top, and spoils the set.
func (k *ranker) rank(window int, matches *docset.Set) {
	base := uint32(window) << docset.Shift
	exact := k.memory.push()
	defer k.memory.pop()
	exact.Clear()
	k.pruneBySortKey(base, matches)
	anyExact := k.exact != nil && k.exact.Match(window, matches, exact)
	members := k.matchingMembers(base, matches)
	ceilings := k.ceilings[window*spansPerWindow : min(len(k.ceilings), (window+1)*spansPerWindow)]
	if k.pruneByCeiling(ceilings, matches) {
		k.text.prune(window, k.leastText(ceilings[0].RestStatic), matches, k.memory)
	} else if !anyExact && len(members) == 0 {
		return
	}
	if anyExact {
		matches.Or(exact)
	}
	for _, m := range members {
		matches.Add(uint16(m.doc))
	}
	k.text.grade(window, matches, k.memory)

	for _, m := range members {
		k.consider(m, exact.Has(uint16(m.doc)))
		matches.Remove(uint16(m.doc))
	}
	for span := range ceilings {
		if words := (*[spanWords]uint64)(matches[span*spanWords:]); *words != [spanWords]uint64{} {
			k.rankSpan(base+uint32(span)*shardfmt.CeilingSpan, words, exact)
		}
	}
}

// rankSpan considers the matches under one ceiling, which are not members.
func (k *ranker) rankSpan(first uint32, words *[spanWords]uint64, exact *docset.Set) {
	c := &k.ceilings[first/shardfmt.CeilingSpan]
	least := k.leastText(c.Static)
	for i, word := range words {
		base := first + uint32(i)*64
		if word != 0 && !k.canWin(k.ordinary(c.Static), c.ID) {
			word &= exact[uint16(base)/64]
		}
		for ; word != 0; word &= word - 1 {
			doc := base + uint32(bits.TrailingZeros64(word))
			if isExact := exact.Has(uint16(doc)); isExact || k.text.of(uint16(doc), k.memory) >= least {
				k.consider(member{doc: doc}, isExact)
			}
		}
	}
}

// pruneBySortKey drops the matches that lose on the first key, if that is a field.
func (k *ranker) pruneBySortKey(base uint32, matches *docset.Set) {
	key, code := &k.top.order[0], uint32(0)
	switch worst := k.top.worst(); {
	case key.column == nil:
	case worst != nil:
		code = key.codes.At(worst.doc)
	case k.top.before != nil:
		code = key.codeNear(k.top.before[0])
	}
	switch {
	case code == 0:
	case key.descending:
		keepRange(matches, &key.codes, base, codeRange{code, uint32(key.column.Values.Len())}, k.memory)
	default:
		keepRange(matches, &key.codes, base, codeRange{1, code}, k.memory)
	}
}

// pruneByCeiling empties the spans in which no ordinary match can win, and
// reports whether any span is left.
func (k *ranker) pruneByCeiling(ceilings []shardfmt.Ceiling, matches *docset.Set) (left bool) {
	for span, c := range ceilings {
		if !k.canWin(k.ordinary(c.RestStatic), c.RestID) {
			clear(matches[span*spanWords:])
			break
		}
		if k.canWin(k.ordinary(c.Static), c.ID) {
			left = true
		} else {
			clear(matches[span*spanWords : (span+1)*spanWords])
		}
	}
	return left
}

// matchingMembers passes the members up to the window's end, and returns those
// that match.
func (k *ranker) matchingMembers(base uint32, matches *docset.Set) []member {
	found := k.memory.members[:0]
	for ; len(k.members) > 0 && k.members[0].doc < base+docset.Size; k.members = k.members[1:] {
		if m := k.members[0]; m.doc >= base && matches.Has(uint16(m.doc)) {
			found = append(found, m)
		}
	}
	k.memory.members = found
	return found
}

// consider reads a match's static score and boosts only if they could matter.
func (k *ranker) consider(m member, exact bool) {
	parts := k.ordinary(k.ceilings[m.doc/shardfmt.CeilingSpan].Static)
	parts.Graph, parts.Text = m.graph, k.text.of(uint16(m.doc), k.memory)
	if exact {
		parts.Exact = 1
	}
	if !k.canWin(parts, 0) {
		return
	}
	parts.Static, parts.Boost = k.static[m.doc], k.boosts.of(m.doc)
	k.offer(&candidate{m.doc, m.poolScore, rank.Score(k.weights, parts), parts})
}
