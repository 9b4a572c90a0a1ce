package privacy

import (
	"maps"
	"slices"
)

// The row of a patch has "" for a column that it clears.

// newPatch makes up a patch of a few columns. It has a new name too, so that no two versions of a person look alike.
func (l *life) newPatch(id string) change {
	values := l.newRow()
	patch := row{"name": values["name"]}
	for range l.IntN(3) {
		column := l.anyColumn().name
		patch[column] = values[column]
	}
	return change{op: "patch", id: id, row: patch}
}

func (r row) patched(patch row) row {
	if r == nil {
		return nil
	}
	r = maps.Clone(r)
	maps.Copy(r, patch)
	maps.DeleteFunc(r, func(_, value string) bool { return value == "" })
	return r
}

// patch applies one of some patches to whichever row someone has. A nil patch withholds them.
func (c *content) patch(id string, patches ...row) {
	var rows []row
	for _, patch := range patches {
		for _, r := range c.allowed(id) {
			if patch == nil {
				r = nil
			}
			r = r.patched(patch)
			if !slices.ContainsFunc(rows, func(other row) bool { return maps.Equal(other, r) }) {
				rows = append(rows, r)
			}
		}
	}
	c.set(id, rows[0])
	for _, r := range rows[1:] {
		c.alsoAllow(id, r)
	}
}

// replayPatch applies a patch of which the index may have kept only the values that it had fields
// for. If it had others, and the rule needs a field that was lacking, it has to be whole or withheld.
func (c *content) replayPatch(e entry) {
	stored := e.readBy.keep(e.row)
	if len(stored) < len(e.row) && c.needsMoreThan(e.readBy) {
		c.patch(e.id, nil, c.design.keep(e.row))
	} else {
		c.patch(e.id, c.design.keep(stored), c.design.keep(e.row))
	}
}

// keepPatched is for work that has dropped expired people from the documents of an index. Those
// who were patched meanwhile may be back.
func (c *content) keepPatched(x *index, entries []entry) {
	for _, e := range entries {
		if r := x.people[e.id]; e.op == "patch" && c.people[e.id] == nil && r != nil {
			c.alsoAllow(e.id, c.design.keep(r))
		}
	}
}

// mergedPatches returns, as one patch, what a put or a patch and the patches after it say of a
// design's fields. It leaves out the columns that are patched in the unread part of the log.
func mergedPatches(d design, first change, read, unread []change) change {
	merged := row{}
	if first.op == "put" {
		merged["seen"] = ""
		for _, c := range columns {
			merged[c.name] = ""
		}
	}
	maps.Copy(merged, first.row)
	for _, ch := range read {
		maps.Copy(merged, ch.row)
	}
	for _, ch := range unread {
		maps.DeleteFunc(merged, func(column, _ string) bool {
			_, isSet := ch.row[column]
			return isSet
		})
	}
	return change{op: "patch", id: first.id, row: d.keep(merged)}
}
