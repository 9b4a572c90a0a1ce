package privacy

import (
	"fmt"
	"maps"
	"os"
	"slices"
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
			line, substitute := l.newBadLine()
			text.WriteString(line)
			l.log.changes = append(l.log.changes, substitute)
		}
		text.WriteString(ch.line())
		l.log.changes = append(l.log.changes, ch)
		l.database.apply(ch, allKinds)
	}
	l.note("log:\n%s", strings.TrimSpace(text.String()))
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
	isStale := x.stale != kinds{}
	err := l.site.Follow(x.name, l.log.path)
	if isStale && err != nil && strings.Contains(err.Error(), "disagree with") {
		l.happened("follow: the files disagree with the log")
		err = nil
	}
	if !l.accepted("follow", err, nil) {
		return
	}
	changes := slices.Clone(l.log.changes)
	for i, ch := range changes {
		if !x.design.fits(ch.row) {
			l.count("follow: a row that does not fit")
			changes[i] = change{op: "withhold", id: ch.id}
		}
	}
	read, unread := changes[:x.position], changes[x.position:]
	if isStale {
		x.commit(l.repairs(x, finalChanges(x.design, read, unread)))
		x.stale = kinds{}
	}
	x.commit(unread)
	x.position = len(changes)
	// A follower also compacts.
	l.allowExpiry(x)
}

func (c *content) markStale(k kinds, replaced map[string]row) {
	if !c.stale.docs {
		c.agreed = maps.Clone(replaced)
	}
	c.stale = kinds{c.stale.docs || k.docs, c.stale.edges || k.edges, c.stale.blocks || k.blocks}
}

// subject names the document, friendship or block that a change is about.
func (ch change) subject() string {
	switch ch.op {
	case "link", "unlink":
		return fmt.Sprint("friendship ", friendship(ch.id, ch.to))
	case "block", "unblock":
		return fmt.Sprint("block ", pair{ch.id, ch.to})
	}
	return ch.id
}

// finalChanges returns those of the changes that were read which no later one overrides. A patch
// overrides nothing, and is merged with what came before it.
func finalChanges(d design, read, unread []change) (last []change) {
	for i, ch := range read {
		about := func(changes []change) []change {
			return slices.DeleteFunc(slices.Clone(changes), func(other change) bool { return other.subject() != ch.subject() })
		}
		later, unfollowed := about(read[i+1:]), about(unread)
		switch {
		case slices.ContainsFunc(slices.Concat(later, unfollowed), func(other change) bool { return other.op != "patch" }):
		case ch.op == "patch" && len(about(read[:i])) > 0:
		case ch.op == "patch", ch.op == "put" && len(later)+len(unfollowed) > 0:
			last = append(last, mergedPatches(d, ch, later, unfollowed))
		default:
			last = append(last, ch)
		}
	}
	return last
}

// repairs returns what a follower has to apply after a build from files: each final
// change in the log that hides someone whom the files show.
func (l *life) repairs(x *index, last []change) (hiding []change) {
	after := l.stored(x)
	for _, ch := range last {
		built, logged := x.people[ch.id], ch.row
		if ch.op == "patch" {
			logged = built.patched(ch.row)
		}
		switch {
		case ch.op == "unlink" && x.stale.edges, ch.op == "block" && x.stale.blocks, ch.op == "delete" && built == nil && x.stale.edges:
			hiding = append(hiding, ch)
		case ch.to != "" || built == nil || !x.stale.docs:
		case maps.Equal(built, x.design.keep(x.agreed[ch.id])) && after[ch.id] != nil:
			// The index had this row before the build too, so it is newer than the log's.
		case ch.op != "put" && ch.op != "patch":
			l.count("follow: removes someone whom files brought back")
			hiding = append(hiding, ch)
		case !x.design.showsMore(built, logged):
		case x.design.showsMore(logged, built):
			l.count("follow: withholds someone on whom the files disagree")
			hiding = append(hiding, change{op: "withhold", id: ch.id})
		default:
			l.count("follow: applies again a " + ch.op + " that hides someone")
			hiding = append(hiding, ch)
		}
	}
	return hiding
}
