package privacy

import (
	"maps"
	"slices"
)

// rollback expects builds to be undone, but no change, and nothing that hides.
func (l *life) rollback() {
	x := l.anyIndex()
	if len(x.replaced) == 0 || l.oneIn(2) {
		l.hideMore(x)
		l.check()
	}
	if l.oneIn(2) {
		l.sendChanges()
		l.check()
	}
	if len(x.replaced) == 0 {
		return // the rebuild was interrupted
	}
	place := len(x.replaced) - 1
	var to uint64
	if l.oneIn(3) {
		place = l.IntN(len(x.replaced))
		to = x.replaced[place].number
	}
	target := x.replaced[place]
	l.note("rollback of %s to generation %d", x.name, target.number)
	next, objections := x.rolledBack(target.snapshot)
	began := len(x.journal)
	err := l.site.Rollback(x.name, to, func() {
		if l.oneIn(3) {
			l.note("meanwhile:")
			l.sendChanges()
		}
	})
	if !next.replay(x.journal[began:], allKinds) {
		objections = append(objections, misfitPut)
	}
	if !l.accepted("rollback", err, objections) {
		return
	}
	if next.design.rule().String() != target.design.rule().String() {
		l.happened("rollback: keeps a stricter rule")
	}
	x.content = next
	x.replaced = x.replaced[:place]
	l.allowExpiry(x)
}

// hideMore gives a rollback something that it must not undo.
func (l *life) hideMore(x *index) {
	if l.oneIn(2) {
		c := l.anyColumn()
		if i := slices.IndexFunc(columns, func(c column) bool { return !x.design.has(c.name) }); i >= 0 && l.oneIn(2) {
			c = columns[i]
		}
		l.rebuildIndex(x, l.stricter(x.design, c))
		return
	}
	dump := x.clone()
	for range 3 {
		dump.blocks[l.anyPair()] = true
	}
	l.buildFrom(x, files{dump: dump, kinds: kinds{blocks: true}}, x.design, nil)
}

// rolledBack returns an earlier content with the changes since, and with today's rule,
// hidden fields and blocks.
func (x *index) rolledBack(target snapshot) (*content, []objection) {
	objections := []objection{{reason: "the build before is gone", says: "no longer kept", optional: true}}
	next := target.clone()
	next.design = target.design.hidingAlso(x.design)
	if !next.design.storesLike(target.design) {
		next.design = target.design
		return next, append(objections, exposure("today's rule needs other fields"))
	}
	if !next.replay(x.journal[target.entries:], allKinds) {
		objections = append(objections, misfitPut)
	}
	maps.Copy(next.blocks, x.blocks)
	for _, column := range next.design.hidingColumns() {
		if x.anyValue(column) && !next.anyValue(column) && next.design.rule().String() != target.design.rule().String() {
			o := exposure("today's rule would have no values to hide by")
			o.optional = len(next.choices) > 0
			objections = append(objections, o)
		}
	}
	return next, objections
}
