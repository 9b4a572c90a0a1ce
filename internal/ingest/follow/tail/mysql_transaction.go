package tail

import (
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/follow"
)

func (l *binlog) commit(header *replication.EventHeader) follow.Entry {
	l.advance(header)
	l.passedOn = false
	clear(l.savepoints)
	entry := l.pending.take(l.at.String(), time.Unix(int64(header.Timestamp), 0))
	entry.CaughtUp = l.at.reaches(l.catalog.end) && isRecent(entry.At)
	return entry
}

// prepare ends an XA transaction's rows. Its fate comes later, unless it has one phase.
func (l *binlog) prepare(onePhase bool) error {
	if l.inTransaction = false; !onePhase && (l.passedOn || len(l.pending.changes) > 0) {
		return fatalf("a two-phase XA transaction wrote to the tables, which cannot be followed; start again from a snapshot")
	}
	return nil
}

var errUndone = fatalf("a very large transaction was rolled back after its first part had been read; start again from a snapshot")

func (l *binlog) rollBack() error {
	if l.passedOn {
		return errUndone
	}
	l.pending.undo(0)
	l.inTransaction = false
	return nil
}

func (l *binlog) statement(database, sql string) error {
	s := parseStatement(database, sql)
	switch s.kind {
	case begins:
		l.inTransaction = true
	case commits:
		l.inTransaction = false
	case rollsBack: // logged if the transaction also wrote what cannot be undone
		return l.rollBack()
	case saves:
		l.savepoints[s.savepoint] = len(l.pending.changes)
	case restores:
		kept, ok := l.savepoints[s.savepoint]
		if !ok {
			return errUndone
		}
		l.pending.undo(min(kept, len(l.pending.changes)))
	}
	for _, t := range l.catalog.tables {
		if !s.affects(t.full, l.catalog.same) {
			continue
		}
		if s.kind == writes {
			return fatalf("a session wrote to %s with a binlog_format other than ROW; start again from a snapshot", t.name)
		}
		if s.kind == replaces && !l.untouched {
			return errWholesale(t.name, s.effect)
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
func (l *binlog) loadData(e *replication.ExecuteLoadQueryEvent, event []byte) error {
	const fixedFields = 26
	rest := event[replication.EventHeaderSize+fixedFields+int(e.StatusVars):]
	database := rest[:e.SchemaLength]
	return l.statement(string(database), string(rest[len(database)+1:]))
}
