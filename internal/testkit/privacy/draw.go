package privacy

import (
	"fmt"
	"time"
)

// population is small, so that changes often undo each other.
const population = 16

// namesakes are forgiven for each other, so that whoever fits a query best is often hidden.
var namesakes = []string{"Michael Müller", "Micheal Mueller", "Mike Muller", "Muller Michael", "山田 太郎", "ヤマダ タロウ", "Taro Yamada"}

func (l *life) anyID() string { return fmt.Sprintf("p%02d", l.IntN(population)) }

func (l *life) anyPair() pair {
	for {
		if p := (pair{l.anyID(), l.anyID()}); p[0] != p[1] {
			return p
		}
	}
}

func (l *life) anyWeight() int64 { return []int64{0, 0, 0, 1, 7, 70_000}[l.typist.IntN(6)] }

func (l *life) newDatabase() *content {
	c := newContent(design{})
	// No change touches these, so no input is ever empty.
	c.people["founder"] = row{"name": "founder"}
	c.edges[friendship("founder", "stranger")] = 0
	c.blocks[pair{"founder", "troll"}] = true
	for range 2 * population {
		c.people[l.anyID()] = l.newRow()
		p := l.anyPair()
		c.edges[friendship(p[0], p[1])] = l.anyWeight()
	}
	for range population / 4 {
		c.blocks[l.anyPair()] = true
	}
	return c
}

// newRow makes up a row with a name of its own, so that no two versions of a person look alike.
func (l *life) newRow() row {
	const day = 24 * time.Hour
	daysAgo := func(n time.Duration) string { return l.began.Add(-n * day).UTC().Format(time.RFC3339) }
	l.names++
	r := row{"name": fmt.Sprint(namesakes[l.names%len(namesakes)], " ", l.names)}
	maybe := func(column string, values ...string) {
		if value := pick(l, values...); value != "" {
			r[column] = value
		}
	}
	maybe("private", "true", "true", "false", "false", "false", "")
	maybe("level", "1", "1", "2", "2", "2", "10", "")
	maybe("banned", daysAgo(3), "", "", "", "", "")
	maybe("team", "red", "red", "red", "blue", "blue", "green")
	// Far from the retention's 100 days, which then need no exact clock.
	maybe("seen", daysAgo(1), daysAgo(1), daysAgo(1), daysAgo(200), "", "")
	return r
}

// newChange makes up a change that mostly makes a difference.
func (l *life) newChange() change {
	op := pick(l, "put", "put", "put", "put", "patch", "patch", "patch", "delete", "delete", "link", "link", "link", "unlink", "block", "unblock")
	p := l.anyPair()
	switch op {
	case "put":
		return change{op: op, id: p[0], row: l.newRow()}
	case "patch":
		return l.newPatch(p[0])
	case "delete":
		return change{op: op, id: p[0]}
	case "link":
		return change{op: op, id: p[0], to: p[1], weight: l.anyWeight()}
	case "unlink":
		p = l.oneOf(sortedPairs(l.database.edges))
	case "unblock":
		p = l.oneOf(sortedPairs(l.database.blocks))
	}
	if op == "unlink" && l.oneIn(2) {
		return change{op: op, id: p[1], to: p[0]}
	}
	return change{op: op, id: p[0], to: p[1]}
}

func (l *life) oneOf(pairs []pair) pair {
	if p := pick(l, pairs...); p[0] != "founder" {
		return p
	}
	return l.anyPair()
}

// newMisfit makes up a put that fits only where the level is no int.
func (l *life) newMisfit() change {
	r := l.newRow()
	r["level"] = "high"
	return change{op: "put", id: l.anyID(), row: r}
}

// newDesign hides little, since no command may go back on that.
func (l *life) newDesign() design {
	d := design{fields: map[string]field{}, retention: !l.oneIn(3)}
	for _, c := range columns {
		if !l.oneIn(3) {
			d.fields[c.name] = field{kind: pick(l, c.types[0], pick(l, c.types...)), hidden: l.oneIn(3), strictness: pick(l, 0, 0, 1)}
		}
	}
	return d
}

func (l *life) anyColumn() column { return pick(l, columns...) }

// stricter returns a design whose rule asks more of a column, if it can.
func (l *life) stricter(d design, c column) design {
	f, found := d.fields[c.name]
	if !found {
		f.kind = pick(l, c.types...)
	}
	f.strictness = min(f.strictness+1, len(c.conditions))
	f.hidden = f.hidden || l.oneIn(2)
	d = d.clone()
	d.fields[c.name] = f
	return d
}

// edited returns a design that differs in one way or two, harmless or not.
func (l *life) edited(d design) design {
	next := d.clone()
	for edits := pick(l, 1, 1, 2); edits > 0; {
		if l.edit(&next, l.anyColumn()) {
			edits--
		}
	}
	// A copy of a field that is not hidden would be accepted, and the model has no values for it.
	if !d.fields[next.copyOf].hidden {
		next.copyOf = ""
	}
	return next
}

// edit tries a random change to a column's field, and reports whether that was possible.
func (l *life) edit(d *design, c column) bool {
	f, found := d.fields[c.name]
	if !found {
		d.fields[c.name] = field{kind: pick(l, c.types...), hidden: l.oneIn(2), strictness: pick(l, 0, 1, 1)}
		return true
	}
	before := f
	switch pick(l, "drop", "retype", "retype", "retype", "tighten", "loosen", "hide", "unhide", "copy", "drop the rule") {
	case "drop":
		delete(d.fields, c.name)
		return true
	case "retype":
		f.kind = pick(l, c.types...)
	case "tighten":
		f.strictness = min(f.strictness+1, len(c.conditions))
	case "loosen":
		f.strictness = max(f.strictness-1, 0)
	case "hide":
		f.hidden = true
	case "unhide":
		f.hidden = false
	case "copy":
		d.copyOf = c.name
		return f.hidden
	case "drop the rule":
		if f.strictness == 0 {
			return false
		}
		for name, other := range d.fields {
			other.strictness = 0
			d.fields[name] = other
		}
		return true
	}
	d.fields[c.name] = f
	return f != before
}
