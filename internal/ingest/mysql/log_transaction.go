package mysql

import (
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

func (l *logReader) commit(header *replication.EventHeader) changelog.Entry {
	l.advance(header)
	l.passedOn = false
	clear(l.savepoints)
	entry := l.pending.Take(l.at.String(), time.Unix(int64(header.Timestamp), 0))
	entry.CaughtUp = l.at.reaches(l.catalog.end) && cdc.IsRecent(entry.At)
	return entry
}

// prepare ends an XA transaction's rows. Its fate comes later, unless it has one phase.
func (l *logReader) prepare(onePhase bool) error {
	if l.inTransaction = false; !onePhase && (l.passedOn || len(l.pending.Changes) > 0) {
		return changelog.Fatalf("a two-phase XA transaction wrote to the tables, which cannot be followed; start again from a snapshot")
	}
	return nil
}

var errUndone = changelog.Fatalf("a very large transaction was rolled back after its first part had been read; start again from a snapshot")

func (l *logReader) rollBack() error {
	if l.passedOn {
		return errUndone
	}
	l.pending.Undo(0)
	l.inTransaction = false
	return nil
}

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
		l.savepoints[s.savepoint] = len(l.pending.Changes)
	case restores:
		kept, ok := l.savepoints[s.savepoint]
		if !ok {
			return errUndone
		}
		l.pending.Undo(min(kept, len(l.pending.Changes)))
	}
	for _, t := range l.catalog.tables {
		if !s.affects(t.full, l.catalog.same) {
			continue
		}
		if s.kind == writes {
			return changelog.Fatalf("a session wrote to %s with a binlog_format other than ROW; start again from a snapshot", t.Name)
		}
		if s.kind == replaces && !l.untouched {
			return cdc.BulkChange(t.Name, s.effect)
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
