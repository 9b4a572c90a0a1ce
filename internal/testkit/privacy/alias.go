package privacy

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

func (l *life) switchAlias() {
	l.setAlias(pick(l, 0, 30, 70, 100))
}

// cutOver has the index with fewer viewers hide all that the other does, and then take
// them all. At times it still lacks a block, or the other has hidden more fields since.
func (l *life) cutOver() {
	from, to := l.indexes[0], l.indexes[1]
	percent := 0
	if l.firstPercent < 50 {
		from, to = to, from
		percent = 100
	}
	dump := l.database.clone()
	dump.take(from.content, kinds{blocks: true})
	if l.oneIn(4) {
		delete(dump.blocks, l.oneOf(sortedPairs(dump.blocks)))
	}
	l.buildFrom(to, files{dump: dump, kinds: allKinds}, to.design.hidingAlso(from.design), nil)
	l.check()
	if l.oneIn(3) {
		l.rebuildIndex(from, from.design.hidingAllFields())
		l.check()
	}
	l.setAlias(percent)
}

// setAlias gives the first index a share, and the second the rest. One without
// viewers mostly stays in the alias.
func (l *life) setAlias(percent int) {
	keepsIdle := !l.oneIn(3)
	var shares []Share
	var aliased []*index
	for i, share := range []int{percent, 100 - percent} {
		if share > 0 || keepsIdle {
			shares = append(shares, Share{l.indexes[i].name, share})
			aliased = append(aliased, l.indexes[i])
		}
	}
	l.note("alias %v", shares)
	var objections []objection
	moves := l.aliased != nil && percent != l.firstPercent
	if moves {
		from, to := l.indexes[0], l.indexes[1]
		if percent > l.firstPercent {
			from, to = to, from
		}
		objections = objectionsToMove(from, to)
	}
	if !l.accepted("alias", l.site.SetAlias(shares), objections) {
		return
	}
	switch {
	case moves && percent%100 == 0:
		l.happened("alias: switched")
	case moves:
		l.happened("alias: split")
	}
	l.aliased = aliased
	l.firstPercent = percent
	for _, c := range l.cursors {
		c.leftAlias = c.leftAlias || !slices.Contains(aliased, c.index)
	}
}

func objectionsToMove(from, to *index) []objection {
	if len(from.design.loosenings(to.design)) > 0 {
		return []objection{exposure("moves viewers to a looser rule")}
	}
	if len(from.design.exposures(to.design)) > 0 {
		return []objection{exposure("moves viewers to fewer hidden fields")}
	}
	for _, column := range to.design.hidingColumns() {
		if from.anyValue(column) && !to.anyValue(column) && len(to.people) > 0 {
			return []objection{exposure("moves viewers to no values to hide by")}
		}
	}
	for p := range from.blocks {
		if !to.blocks[p] {
			return []objection{exposure("moves viewers to fewer blocks")}
		}
	}
	return nil
}

// serving returns the index that the alias gives a viewer.
func (l *life) serving(viewer string) *index {
	first, second := l.indexes[0], l.indexes[1]
	sum := sha256.Sum256([]byte(first.name + "/" + second.name + "/" + viewer))
	place := int(binary.BigEndian.Uint32(sum[:]) % 100)
	if viewer == "" {
		place = 49 // the larger share, or the first of two equal ones
	}
	if place < l.firstPercent {
		return first
	}
	return second
}
