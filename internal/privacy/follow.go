package privacy

import (
	"fmt"
	"maps"
	"os"
	"strings"
)

// changeLog is the file that followers read, with its rotated ones.
type changeLog struct {
	path      string
	rotations int
	// changes has what each line so far should come to.
	changes []change
}

// appendToLog writes some changes, with a bad line before some of them.
func (l *life) appendToLog(changes []change) {
	var text strings.Builder
	for _, ch := range changes {
		if l.oneIn(8) {
			line, standIn := l.newBadLine()
			text.WriteString(line)
			l.log.changes = append(l.log.changes, standIn)
		}
		text.WriteString(ch.line())
		l.log.changes = append(l.log.changes, ch)
		l.database.apply(ch, allKinds)
	}
	l.note("log:\n%s", strings.TrimSpace(text.String()))
	// A follower that reads several files again does so in several batches.
	if _, err := os.Stat(l.log.path); err == nil && l.oneIn(3) {
		l.log.rotations++
		l.must(os.Rename(l.log.path, fmt.Sprintf("%s-%d0101", l.log.path, 2000+l.log.rotations)))
	}
	file, err := os.OpenFile(l.log.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	l.must(err)
	_, err = file.WriteString(text.String())
	l.must(err)
	l.must(file.Close())
}

// newBadLine makes up a line that is no change, and what has to be applied in its place.
func (l *life) newBadLine() (string, change) {
	ch := l.newChange()
	withhold := change{op: "withhold", id: ch.id}
	if l.oneIn(4) {
		l.count("follow: a line of no known op")
		return fmt.Sprintf(`{"op":"deactivate","id":%q}`+"\n", ch.id), withhold
	}
	l.count("follow: a torn line")
	whole := strings.TrimSpace(ch.line())
	torn := whole[:pick(l, len(whole)-1, 1+l.IntN(len(whole)-1))]
	names := func(id string) bool { return strings.Contains(torn, `"`+id+`"`) }
	switch {
	case ch.op == "link" || ch.op == "unblock" || !names(ch.id):
		return torn, change{}
	case ch.to != "" && names(ch.to):
		return torn, ch
	}
	return torn, withhold
}

// follow runs the follower of an index until it has caught up.
func (l *life) follow(x *index) {
	l.note("follow into %s", x.name)
	command := "follow"
	var objections []objection
	var onTheWay []*content
	committed := func() {}
	if x.stale {
		command = "follow after a build from files"
		committed = func() { onTheWay = append(onTheWay, l.stored(x)) }
		if x.shared {
			objections = append(objections, objection{reason: "it could undo changes from elsewhere", says: "--start-over"})
		}
	}
	if !l.accepted(command, l.site.Follow(x.name, l.log.path, committed), objections) {
		return
	}
	before := x.clone()
	if x.stale {
		x.position = 0
		x.stale = false
	}
	var changes []change
	for _, ch := range l.log.changes[x.position:] {
		if !x.design.fits(ch.row) {
			l.count("follow: a row that does not fit")
			ch = change{op: "withhold", id: ch.id}
		}
		changes = append(changes, ch)
	}
	x.commit(changes)
	x.position = len(l.log.changes)
	// The first commit only sets the position back.
	if len(onTheWay) > 2 {
		l.count("follow: reads the log again in several batches")
	}
	for _, c := range onTheWay {
		l.checkOnTheWay(before, c, x.content)
	}
	// A follower also compacts.
	l.allowExpiry(x)
}

// checkOnTheWay fails if reading a log again takes documents or blocks through their
// past. Each must be as it was before the follower began, or as it is at the end.
func (l *life) checkOnTheWay(before, now, after *content) {
	for id, r := range now.people {
		if !maps.Equal(r, before.people[id]) && !maps.Equal(r, after.people[id]) {
			l.Fatalf("on the way, %s is %v", id, r)
		}
	}
	for p := range before.blocks {
		if after.blocks[p] && !now.blocks[p] {
			l.Fatalf("on the way, the block %v is lifted", p)
		}
	}
}
