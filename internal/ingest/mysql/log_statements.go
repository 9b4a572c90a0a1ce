package mysql

import (
	"context"
	"slices"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// statement handles logged SQL: it tracks transactions, and fails at anything that changed the
// source without logging the rows.
func (r *reader) statement(ctx context.Context, s statement) error {
	switch s.kind {
	case begins:
		r.inTransaction = true
	case ends:
		r.inTransaction = false
	case endsXA:
		r.xid = s.xid
	case commitsXA:
		r.inTransaction = false
		return r.commitXA(ctx, s.xid)
	case rollsBackXA:
		r.inTransaction = false
		delete(r.prepared, s.xid)
	case writes, replaces, alters:
		return r.change(ctx, s)
	}
	return nil
}

// parseLoadData takes a LOAD DATA that was logged as a statement, whose text the library does not give.
func parseLoadData(e *replication.ExecuteLoadQueryEvent, event []byte) statement {
	const fixedFields = 26
	rest := event[replication.EventHeaderSize+fixedFields+int(e.StatusVars):]
	database := rest[:e.SchemaLength]
	return parseStatement(string(database), string(rest[len(database)+1:]))
}

func (r *reader) change(ctx context.Context, s statement) error {
	c := r.catalog
	for name := range c.views {
		if s.kind == replaces && !r.noRowsYet && s.affects(name, c.server.same) {
			return cdc.UnloggedChangeError("the view "+name.table, s.effect)
		}
	}
	isAffected := false
	for _, t := range c.tables {
		if !s.affects(t.name, c.server.same) {
			continue
		}
		isAffected = true
		if err := r.checkChange(t, s); err != nil {
			return err
		}
	}
	if !isAffected || r.isBehindCatalog() {
		return nil
	}
	r.readByNewer = false
	return c.load(ctx)
}

// isBehindCatalog reports whether the catalog was loaded after the present transaction.
func (r *reader) isBehindCatalog() bool { return !r.at.reaches(r.catalog.loaded.end) }

func (r *reader) checkChange(t *table, s statement) error {
	switch {
	case s.kind == writes:
		return cdc.UnloggedChangeError(t.name.table, "written to by a session with a binlog_format other than ROW")
	case r.noRowsYet:
		return nil
	case s.kind == replaces:
		return cdc.UnloggedChangeError(t.name.table, s.effect)
	}
	a := s.alteration
	for _, w := range t.watches {
		isRead := func(column string) bool {
			return indexOfColumn(w.Columns, column) >= 0 || r.catalog.reads(t, w, column)
		}
		if i := slices.IndexFunc(a.redefined, isRead); i >= 0 {
			return cdc.UnloggedChangeError(t.name.table+"."+a.redefined[i], "added, dropped, renamed or redefined")
		}
		if a.recodes {
			return cdc.UnloggedChangeError(t.name.table, "converted to another character set")
		}
		if a.reorders && w.Part == cdc.Edges && r.isPositional {
			return cdc.UnloggedChangeError(t.name.table+", whose first two columns are the ends of the edges,", "given another order of columns")
		}
	}
	// The rows before this statement were read as if it had already run.
	wereMisread := r.readByNewer && r.isBehindCatalog()
	switch {
	case wereMisread && a.dropsKey:
		return cdc.UnloggedChangeError("a constraint of "+t.name.table, "dropped before the follower could see whether it cascaded")
	case wereMisread && a.reorders && r.readByPlace:
		return cdc.UnloggedChangeError("a column of "+t.name.table, "dropped or moved while the follower was behind and binlog_row_metadata was not FULL")
	}
	return nil
}
