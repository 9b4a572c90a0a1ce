package privacy

import (
	"maps"
	"slices"
)

// index is the model of an index.
type index struct {
	name string
	*content
	// journal has every change that the index has taken.
	journal []entry
	// deleted has the id of each delete.
	deleted []string
	// replaced has what each build replaced, the last on top.
	replaced []generation
	// exported is its last export, if any.
	exported *export

	// position is how many lines of the log its follower has read.
	position int
	// believesFastClock says that its documents were built while the clock was fast. Its
	// retention then has no earlier time by which to notice that the clock is wrong.
	believesFastClock bool
}

// entry is a change as it was sent, and the design that the index had then.
type entry struct {
	change
	readBy design
}

// snapshot is the content of an index after so many entries of its journal.
type snapshot struct {
	*content
	entries int
}

// generation is a snapshot with the number that tsute has for it.
type generation struct {
	snapshot
	number uint64
}

func (x *index) snapshot() snapshot { return snapshot{x.clone(), len(x.journal)} }

func (x *index) commit(changes []change) {
	before := x.clone()
	for _, ch := range changes {
		x.journal = append(x.journal, entry{ch, x.design})
		ch.row = x.design.keep(ch.row)
		x.apply(ch, allKinds)
	}
	for _, ch := range changes {
		// To delete people and put them back as they were changes nothing.
		isRepeat := x.people[ch.id] != nil && maps.Equal(x.people[ch.id], before.people[ch.id])
		if ch.op == "delete" && !isRepeat {
			x.deleted = append(x.deleted, ch.id)
		}
	}
}

// catchUp applies the changes that arrived during the build of c. A put that fits
// has to keep all its values, even those that only c has fields for.
func (c *content) catchUp(entries []entry) (allFit bool) {
	allFit = true
	for _, e := range entries {
		switch {
		case e.op == "put" && c.design.fits(e.row):
			c.set(e.id, c.design.keep(e.row))
		case e.op == "patch":
			c.patch(e.id, c.design.keep(e.row))
		case !c.replay([]entry{e}, allKinds):
			allFit = false
		}
	}
	return allFit
}

// needsMoreThan reports whether the rule hides people by a column that a design lacks.
func (c *content) needsMoreThan(d design) bool {
	return slices.ContainsFunc(c.design.hidingColumns(), func(column string) bool { return !d.has(column) })
}

// replay applies changes of which the index may have kept only the values that it
// had fields for. If the rule needs one of the others to hide people, a put has to
// be whole or withheld.
func (c *content) replay(entries []entry, k kinds) (allFit bool) {
	allFit = true
	for _, e := range entries {
		if e.op == "patch" && k.docs {
			c.replayPatch(e)
			continue
		}
		if e.op != "put" || !k.docs {
			c.apply(e.change, k)
			continue
		}
		whole := c.design.keep(e.row)
		stored := e.readBy.keep(whole)
		switch {
		case c.needsMoreThan(e.readBy):
			c.set(e.id, nil)
		case c.design.fits(stored):
			c.set(e.id, stored)
		default:
			c.set(e.id, nil)
			allFit = false
		}
		if c.design.fits(whole) && len(whole) != len(c.people[e.id]) {
			c.alsoAllow(e.id, whole)
		}
	}
	return allFit
}
