package mysql

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// alteration is what an ALTER TABLE does to columns.
type alteration struct {
	// redefined are the columns that it adds, drops or modifies.
	redefined []string
	renamed   []renaming
	// reorders is set if it may do more to the columns than add some at the end.
	reorders bool
}

type renaming struct{ from, to string }

// notColumns are the words after ADD or DROP that begin something other than a column.
var notColumns = []string{"INDEX", "KEY", "CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "FULLTEXT", "SPATIAL", "CHECK", "PARTITION", "DEFAULT"}

// parseAlteration takes what follows ALTER TABLE.
func parseAlteration(t tokens) alteration {
	var a alteration
	for i, word := range t {
		verb := strings.ToUpper(word)
		rest, isColumn := t[i+1:].cutPrefix("COLUMN")
		rest, _ = rest.cutPrefix("IF EXISTS")
		rest, _ = rest.cutPrefix("IF NOT EXISTS")
		switch {
		case verb == "FIRST" || verb == "AFTER":
			a.reorders = true
		case len(rest) == 0 || slices.Contains(notColumns, strings.ToUpper(rest[0])):
		case verb == "RENAME" && isColumn && len(rest) > 2:
			a.renamed = append(a.renamed, renaming{unquote(rest[0]), unquote(rest[2])})
		case verb == "ADD" && rest[0] == "(":
			// Any later word may be the name of a column in the list.
			a.redefine(rest)
		case verb == "ADD":
			a.redefine(rest[:1])
		case verb == "DROP" || verb == "MODIFY":
			a.redefine(rest[:1])
			a.reorders = true
		case verb == "CHANGE" && len(rest) > 1:
			a.redefine(rest[:2])
			a.reorders = true
		}
	}
	return a
}

func (a *alteration) redefine(columns tokens) {
	for _, column := range columns {
		a.redefined = append(a.redefined, unquote(column))
	}
}

// displaced is a guarded column that has been renamed, and has yet to get its name back.
type displaced struct {
	table followedTable
	renaming
}

// alter stops at an ALTER TABLE that may have changed what a guarded column holds.
func (l *logReader) alter(t followedTable, a alteration) error {
	// The table must be fit to follow as it is now, whatever comes between.
	if err := l.catalog.checkTables(); err != nil {
		return err
	}
	l.pending.DeletesCascade = l.catalog.deletesCascade
	if l.untouched {
		return nil
	}
	if t.IsPositional() && a.reorders {
		return cdc.FirstColumnsChanged(t.Table)
	}
	if i := slices.IndexFunc(a.redefined, t.Guards); i >= 0 {
		return cdc.ColumnChanged(t.Table, a.redefined[i])
	}
	for _, r := range a.renamed {
		if err := l.rename(t, r); err != nil {
			return err
		}
	}
	return nil
}

// rename tells a guarded column that gets its name back from another that takes its place.
func (l *logReader) rename(t followedTable, r renaming) error {
	for i, d := range l.displaced {
		if d.table.full != t.full || d.table.Add != t.Add {
			continue
		}
		isSameColumn := strings.EqualFold(r.from, d.to)
		takesName := cdc.ColumnOf([]string{r.to}, d.from) >= 0
		switch {
		case isSameColumn && takesName:
			l.displaced = slices.Delete(l.displaced, i, i+1)
			return nil
		case isSameColumn:
			l.displaced[i].to = r.to
			return nil
		case takesName:
			return cdc.ColumnChanged(t.Table, r.to)
		}
	}
	if !t.Guards(r.from) {
		return nil
	}
	if cdc.ColumnOf([]string{r.to}, r.from) >= 0 {
		return nil // only another spelling
	}
	if t.Guards(r.to) {
		return cdc.ColumnChanged(t.Table, r.to)
	}
	l.displaced = append(l.displaced, displaced{t, r})
	return nil
}
