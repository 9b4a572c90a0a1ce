package privacy

import "strings"

// sendChanges has the site's members do a few things.
func (l *life) sendChanges() {
	l.dumps = append(l.dumps, l.database.clone())
	var changes []change
	for range 1 + l.IntN(8) {
		changes = append(changes, l.newChange())
	}
	if l.oneIn(4) {
		changes = append(changes, l.newMisfit())
	}
	if l.log == nil || l.mixesSources && l.oneIn(4) {
		l.apply(changes)
		return
	}
	l.appendToLog(changes)
	for _, x := range l.indexes {
		if !l.oneIn(5) {
			l.follow(x)
		}
	}
}

// apply sends a batch to the alias, all of whose indexes have to take it, or none.
func (l *life) apply(changes []change) {
	var lines strings.Builder
	var objections []objection
	for _, ch := range changes {
		lines.WriteString(ch.line())
		for _, x := range l.aliased {
			if !x.design.fits(ch.row) {
				objections = append(objections, misfit)
			}
		}
	}
	l.note("apply:\n%s", strings.TrimSpace(lines.String()))
	if !l.accepted("apply", l.site.Apply(Alias, lines.String()), objections) {
		return
	}
	for _, ch := range changes {
		l.database.apply(ch, allKinds)
	}
	for _, x := range l.aliased {
		x.commit(changes)
	}
}
