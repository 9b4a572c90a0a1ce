package mysql

import (
	"context"
	"reflect"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// storedAs has the types of MariaDB's compressed columns, which the library does not know, and
// the types whose lengths are written in the same way.
var storedAs = map[byte]byte{140: mysql.MYSQL_TYPE_BLOB, 141: mysql.MYSQL_TYPE_VARCHAR}

// uncompressTypes lets the library read past the compressed columns of a table.
func (r *reader) uncompressTypes(m *replication.TableMapEvent, event []byte) error {
	hasCompressed := false
	for i, kind := range m.ColumnType {
		if plain, ok := storedAs[kind]; ok {
			m.ColumnType[i] = plain // this slice is a part of event
			hasCompressed = true
		}
	}
	if !hasCompressed {
		return nil
	}
	if r.checksums {
		event = event[:len(event)-replication.BinlogChecksumLength]
	}
	return m.Decode(event[replication.EventHeaderSize:])
}

// absent stands in a row for a column that its event leaves out.
type absent struct{}

// rowChange is a row before and after. The one is nil for an insert, and the other for a delete.
type rowChange struct{ before, after []any }

func changesIn(e *replication.RowsEvent) []rowChange {
	for i, skipped := range e.SkippedColumns {
		for _, column := range skipped {
			e.Rows[i][column] = absent{}
		}
	}
	var changes []rowChange
	for i := 0; i < len(e.Rows); i++ {
		switch e.Type() {
		case replication.EnumRowsEventTypeInsert:
			changes = append(changes, rowChange{after: e.Rows[i]})
		case replication.EnumRowsEventTypeDelete:
			changes = append(changes, rowChange{before: e.Rows[i]})
		default: // an update, perhaps of a part of some JSON
			changes = append(changes, rowChange{e.Rows[i], e.Rows[i+1]})
			i++
		}
	}
	return changes
}

// loggedColumn is a column and its place in an event's rows.
type loggedColumn struct {
	column
	index int
}

// locate finds columns by the names that the event has, or else by their places in the catalog.
func (t *table) locate(m *replication.TableMapEvent, wanted []string) ([]loggedColumn, error) {
	names := t.columnNames()
	logged := m.ColumnNameString()
	if len(logged) == 0 {
		logged = names[:min(len(names), int(m.ColumnCount))]
	}
	columns := make([]loggedColumn, len(wanted))
	for i, name := range wanted {
		now, then := indexOfColumn(names, name), indexOfColumn(logged, name)
		if now < 0 || then < 0 {
			return nil, cdc.UnloggedChangeError(t.name.table, "written to while it had no column "+name)
		}
		columns[i] = loggedColumn{t.columns[now], then}
	}
	return columns, nil
}

// write applies the rules of an event's table to its rows.
func (r *reader) write(ctx context.Context, e *replication.RowsEvent) error {
	r.readByNewer = r.readByNewer || r.isBehindCatalog()
	t := r.catalog.find(nameOf(e.Table))
	if t == nil {
		return nil
	}
	r.noRowsYet = false
	r.readByPlace = r.readByPlace || len(e.Table.ColumnName) == 0
	changes := changesIn(e)
	for _, rule := range t.rules {
		given, err := t.locate(e.Table, rule.gives)
		if err != nil {
			return err
		}
		var keys []loggedColumn
		if !rule.isOwn() {
			if keys, err = t.locate(e.Table, rule.onChange); err != nil {
				return err
			}
		}
		for _, change := range changes {
			if !rule.isOwn() && !change.cascades(rule.onDelete, keys) {
				continue
			}
			if err := r.report(ctx, t, rule, change, given); err != nil {
				return err
			}
		}
	}
	return nil
}

// cascades reports whether the change sets off a foreign key that refers to some columns.
func (c rowChange) cascades(onDelete bool, keys []loggedColumn) bool {
	if c.before == nil || c.after == nil {
		return onDelete && c.after == nil
	}
	return c.changes(keys)
}

// changes reports whether an update may have changed any of some columns.
func (c rowChange) changes(columns []loggedColumn) bool {
	return slices.ContainsFunc(columns, func(column loggedColumn) bool {
		after := c.after[column.index]
		return after != absent{} && !reflect.DeepEqual(c.before[column.index], after)
	})
}

func (r *reader) report(ctx context.Context, t *table, rule rule, change rowChange, given []loggedColumn) error {
	if rule.outcome == givesNothing {
		return cdc.UnloggedChangeError("a row of "+t.name.table, "deleted or given another key, which cascades to "+rule.key)
	}
	if change.before != nil && change.after != nil && !change.changes(given) {
		change.after = nil // it would only repeat the values
	}
	for _, version := range [][]any{change.before, change.after} {
		if version == nil {
			continue
		}
		values := make([]cdc.Value, len(given))
		for i, column := range given {
			logged := version[column.index]
			if logged == (absent{}) && change.before != nil {
				logged = change.before[column.index] // an update may leave out what it does not change
			}
			if _, isPartial := logged.(*replication.JsonDiff); isPartial || logged == (absent{}) {
				return cdc.UnloggedChangeError(t.name.table+"."+column.name, "left out of a logged row by a session's binlog_row_image or binlog_row_value_options")
			}
			var err error
			if values[i], err = column.value(ctx, r.catalog.conn, logged); err != nil {
				return err
			}
		}
		if rule.outcome == givesRow {
			r.pending.Rows = append(r.pending.Rows, cdc.Row{Watch: rule.watch, Values: values})
		} else if !values[0].IsNull() {
			r.pending.Cascades = append(r.pending.Cascades, cdc.Row{Watch: rule.watch, Values: values})
		}
	}
	return nil
}
