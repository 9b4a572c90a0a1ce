//go:build ignore

package mysql

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// statement handles logged SQL: it tracks transactions and savepoints, and stops at anything
// that changed a followed table without logging the rows.
func (l *logReader) statement(database, sql string) error {
	s := parseStatement(database, sql)
	switch s.kind {
	case begins:
		l.inTransaction = true
	case commits:
		l.inTransaction = false
	case rollsBack: // logged if the transaction also wrote what cannot be undone
		return l.rollBack()
	case saves:
		l.savepoints[s.savepoint] = l.pending.Len()
	case restores:
		kept, ok := l.savepoints[s.savepoint]
		if !ok {
			return errUndone
		}
		l.pending.Undo(min(kept, l.pending.Len()))
	}
	for _, t := range l.catalog.tables {
		if !s.affects(t.full, l.catalog.same) {
			continue
		}
		if s.kind == writes {
			return changelog.Fatalf("a session wrote to %s with a binlog_format other than ROW; start again from a snapshot", t.Name)
		}
		if s.kind == replaces && !l.noRowsYet {
			return cdc.UnloggedChangeError(t.Name, s.effect)
		}
		if s.kind == alters {
			if err := l.alter(t, s.alteration); err != nil {
				return err
			}
		}
	}
	return nil
}

// loadData takes a LOAD DATA that was logged as a statement, whose text the library
// does not give.
func (l *logReader) loadData(e *replication.ExecuteLoadQueryEvent, event []byte) error {
	const fixedFields = 26
	rest := event[replication.EventHeaderSize+fixedFields+int(e.StatusVars):]
	database := rest[:e.SchemaLength]
	return l.statement(string(database), string(rest[len(database)+1:]))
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
	if l.noRowsYet {
		return nil
	}
	if t.IsPositional() && a.reorders {
		return cdc.FirstColumnsError(t.Table)
	}
	if i := slices.IndexFunc(a.redefined, t.Guards); i >= 0 {
		return cdc.ColumnChangedError(t.Table, a.redefined[i])
	}
	for _, r := range a.renamed {
		if err := l.rename(t, r); err != nil {
			return err
		}
	}
	return nil
}

// rename tracks the guarded columns through RENAME COLUMN. One may lose its name and get it
// back, but no other column may take that name, since its values were never logged under it.
func (l *logReader) rename(t followedTable, r renaming) error {
	for i, d := range l.displaced {
		if d.table.full != t.full || d.table.Add != t.Add {
			continue
		}
		isSameColumn := strings.EqualFold(r.from, d.to)
		takesName := cdc.FindColumn([]string{r.to}, d.from) >= 0
		switch {
		case isSameColumn && takesName:
			l.displaced = slices.Delete(l.displaced, i, i+1)
			return nil
		case isSameColumn:
			l.displaced[i].to = r.to
			return nil
		case takesName:
			return cdc.ColumnChangedError(t.Table, r.to)
		}
	}
	onlyRespelt := cdc.FindColumn([]string{r.to}, r.from) >= 0
	if !t.Guards(r.from) || onlyRespelt {
		return nil
	}
	if t.Guards(r.to) {
		return cdc.ColumnChangedError(t.Table, r.to)
	}
	l.displaced = append(l.displaced, displaced{t, r})
	return nil
}
