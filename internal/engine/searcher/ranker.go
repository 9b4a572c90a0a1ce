package searcher

import (
	"math"
	"math/bits"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/names"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	spanWords      = shardfmt.CeilingSpan / 64
	spansPerWindow = docset.Size / shardfmt.CeilingSpan
)

// ranker finds the best of a scan's matches while scoring few of them, in the manner of
// block-max pruning.
//
// Only members of the viewer's pool have a Graph part and only a few matches are exact,
// so those are scored one by one. Every other match is called ordinary. Its score is
// bounded by the ceiling that the segment stores for its span of 512 documents, and a
// span is skipped if that bound cannot beat the worst of the top hits so far. Documents
// lie roughly in order of falling static score, so most spans are skipped unread.
type ranker struct {
	weights   *schema.Weights
	workspace *workspace
	top       topK
	// byScore says that the order starts with the highest score.
	byScore bool
	// threshold is the score that a match needs to enter the top. One that only equals it
	// also needs a code under thresholdID in the id column. They rise as the top fills, and
	// hold nothing back unless byScore is set.
	threshold   float64
	thresholdID uint32

	ceilings []shardfmt.Ceiling
	static   []float64
	text     textPart
	boosts   boostPart
	exact    exactPart
	members  []member // those that the scan has yet to reach
}

func newRanker(r *shardfmt.Reader, s *scan, page Page) *ranker {
	k := &ranker{
		weights:     &s.Weights,
		workspace:   s.workspace,
		top:         topK{order: newOrder(r, s), k: page.Offset + page.Limit},
		byScore:     s.Sort[0] == query.SortKey{Field: query.ScoreField, Descending: true},
		thresholdID: math.MaxUint32,
		ceilings:    s.segment.Scores.Ceilings,
		static:      s.segment.Scores.Static(r),
		text:        newTextPart(s),
		boosts:      newBoostPart(r, s),
		members:     s.pool.members,
	}
	k.top.heap = make([]candidate, 0, min(k.top.k, s.segment.Ref.Count))
	if page.After != nil {
		k.top.after = k.top.order.ordinals(r, page.After)
	}
	// before is the last hit of a page that an earlier segment has filled, so only what beats it counts.
	if page.before != nil {
		k.top.before = k.top.order.ordinals(r, page.before)
	}
	if page.before != nil && k.byScore {
		k.threshold = page.before.Values[0].Float()
		if k.tiesGoToID() {
			// An ordinal is twice a code, or odd between two codes. The bound is exclusive.
			k.thresholdID = uint32(k.top.before[1]/2) + 1
		}
	}
	k.exact = newExactPart(r, s)
	return k
}

// canWin reports whether a document could enter the top with no more than the
// given parts and no smaller a code in the id column.
func (k *ranker) canWin(parts rank.Parts, id uint32) bool {
	score := rank.Score(k.weights, parts)
	return score > k.threshold || score == k.threshold && id < k.thresholdID
}

// tiesGoToID reports whether the id is the only key after the first.
func (k *ranker) tiesGoToID() bool { return len(k.top.order) == 2 }

// leastText returns the Text part that an ordinary match needs to reach the threshold,
// given a ceiling on its static score.
func (k *ranker) leastText(static float64) float64 {
	return rank.LeastText(k.weights, k.ordinaryBound(static), k.threshold)
}

// ordinaryBound returns the highest parts that an ordinary match can have, given a
// ceiling on its static score.
func (k *ranker) ordinaryBound(static float64) rank.Parts {
	return rank.Parts{Static: static, Text: k.text.ceiling, Boost: k.boosts.ceiling}
}

// settled reports whether nothing from a window on can change the top. A ceiling's RestStatic
// and RestID bound its own span and all the later ones.
func (k *ranker) settled(window int) bool {
	c := &k.ceilings[window*spansPerWindow]
	return len(k.members) == 0 && !k.canWin(k.exactBound(c.RestStatic), c.RestID)
}

// exactBound is ordinaryBound for a match that may be exact.
func (k *ranker) exactBound(static float64) rank.Parts {
	parts := k.ordinaryBound(static)
	parts.Exact = k.exact.ceiling
	return parts
}

// rank offers a window's matches to the top. It overwrites the set.
func (k *ranker) rank(window int, matches *docset.Set) {
	base := uint32(window) << docset.Shift
	exact := k.workspace.push()
	defer k.workspace.pop()
	exact.Clear()
	filling := k.top.worst() == nil
	k.pruneBySortKey(window, matches)
	// The ceilings do not bound exact matches and members, so those are set aside while
	// the rest are pruned, and then put back.
	members := k.matchingMembers(base, matches)
	ceilings := k.ceilings[window*spansPerWindow : min(len(k.ceilings), (window+1)*spansPerWindow)]
	if len(members) == 0 && !k.canWin(k.exactBound(ceilings[0].RestStatic), ceilings[0].RestID) {
		return
	}
	anyExact := k.exact.find(window, matches, exact, k.workspace)
	if k.pruneByCeiling(ceilings, matches) {
		k.text.prune(window, k.leastText(ceilings[0].RestStatic), matches, k.workspace)
	} else if !anyExact && len(members) == 0 {
		return
	}
	if anyExact {
		matches.Or(exact)
	}
	for _, m := range members {
		matches.Add(uint16(m.doc))
	}
	// Pruning has dropped the matches whose Text part is too low. Grading works it out for the rest.
	k.text.grade(window, matches, k.workspace)

	// Members go first, since their high scores raise the threshold for the rest.
	for _, m := range members {
		k.consider(m, exact.Has(uint16(m.doc)))
		matches.Remove(uint16(m.doc))
	}
	for span := range ceilings {
		// The bar rises fastest in the window where the top fills, so that is pruned
		// again after 0, 1, 2, 4… spans.
		if filling && !k.byScore && span&(span-1) == 0 {
			k.pruneBySortKey(window, matches)
		}
		if words := (*[spanWords]uint64)(matches[span*spanWords:]); *words != [spanWords]uint64{} {
			k.rankSpan(base+uint32(span)*shardfmt.CeilingSpan, words, exact)
		}
	}
}

// rankSpan considers the matches under one ceiling, none of which is a member. words has
// a bit for each document from first on.
func (k *ranker) rankSpan(first uint32, words *[spanWords]uint64, exact *docset.Set) {
	c := &k.ceilings[first/shardfmt.CeilingSpan]
	least := k.leastText(c.Static)
	for i, word := range words {
		base := first + uint32(i)*64
		if word != 0 && !k.canWin(k.ordinaryBound(c.Static), c.ID) {
			word &= exact[uint16(base)/64]
		}
		for ; word != 0; word &= word - 1 {
			doc := base + uint32(bits.TrailingZeros64(word))
			if isExact := exact.Has(uint16(doc)); isExact || k.text.of(uint16(doc), k.workspace) >= least {
				k.consider(member{doc: doc}, isExact)
			}
		}
	}
}

// pruneBySortKey drops the matches that lose on the first key, if that is not the score.
func (k *ranker) pruneBySortKey(window int, matches *docset.Set) {
	key := &k.top.order[0]
	if worst := k.top.worst(); worst != nil {
		key.prune(window, matches, key.ordinalOf(worst), k.workspace)
	} else if k.top.before != nil {
		key.prune(window, matches, k.top.before[0], k.workspace)
	}
}

// pruneByCeiling empties the spans in which no ordinary match can win, and
// reports whether any span is left.
func (k *ranker) pruneByCeiling(ceilings []shardfmt.Ceiling, matches *docset.Set) (left bool) {
	for span, c := range ceilings {
		if !k.canWin(k.ordinaryBound(c.RestStatic), c.RestID) {
			clear(matches[span*spanWords:])
			break
		}
		if k.canWin(k.ordinaryBound(c.Static), c.ID) {
			left = true
		} else {
			clear(matches[span*spanWords : (span+1)*spanWords])
		}
	}
	return left
}

// matchingMembers takes the members up to the window's end off k.members, and returns
// those that match.
func (k *ranker) matchingMembers(base uint32, matches *docset.Set) []member {
	found := k.workspace.members[:0]
	for ; len(k.members) > 0 && k.members[0].doc < base+docset.Size; k.members = k.members[1:] {
		if m := k.members[0]; m.doc >= base && matches.Has(uint16(m.doc)) {
			found = append(found, m)
		}
	}
	k.workspace.members = found
	return found
}

// consider scores a match, offers it to the top, and raises the threshold. It reads the
// static score and the boosts only if the match could win with the highest of both. exact
// says that the match may have an Exact part.
func (k *ranker) consider(m member, exact bool) {
	parts := k.ordinaryBound(k.ceilings[m.doc/shardfmt.CeilingSpan].Static)
	parts.Graph = m.graph
	parts.Text = k.text.of(uint16(m.doc), k.workspace)
	if exact {
		parts.Exact = k.exact.ceiling
	}
	if !k.canWin(parts, 0) {
		return
	}
	parts.Static = k.static[m.doc]
	parts.Boost = k.boosts.of(m.doc)
	if k.text.forgiving {
		if !k.canWin(parts, 0) {
			return
		}
		clauses := k.workspace.names.of(uint16(m.doc))
		parts.Text *= names.Arrangement(clauses, k.text.qualities)
		if exact {
			parts.Exact = k.exact.of(uint16(m.doc), clauses, k.text.qualities, k.workspace)
		}
	}
	k.top.offer(&candidate{m.doc, m.poolScore, rank.Score(k.weights, parts), parts})
	if worst := k.top.worst(); worst != nil && k.byScore {
		k.threshold = worst.score
		if k.tiesGoToID() {
			k.thresholdID = k.top.order.id().codes.At(worst.doc)
		}
	}
}
