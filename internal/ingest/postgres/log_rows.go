package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// relation is a table as the stream last described it.
type relation struct {
	layouts  []cdc.Layout
	encoders []rowjson.Encoder
}

func (l *logReader) describe(ctx context.Context, m *pglogrepl.RelationMessage) error {
	if len(l.uses[m.RelationID]) == 0 {
		return nil
	}
	// A description comes before the first row after any ALTER TABLE.
	if err := l.checkTables(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(m.Columns, func(c *pglogrepl.RelationMessageColumn) bool { return l.encoders[c.DataType] == nil }) {
		if err := l.learnTypes(ctx, m.Columns); err != nil {
			return err
		}
	}
	var r relation
	var names []string
	for _, column := range m.Columns {
		names, r.encoders = append(names, column.Name), append(r.encoders, l.encoders[column.DataType])
	}
	for _, t := range l.uses[m.RelationID] {
		columns, err := cdc.LoggedLayout(t, names, l.presentColumns(t))
		if err != nil {
			return err
		}
		const inIdentity = 1
		if slices.ContainsFunc(columns.KeyColumns, func(i int) bool { return m.Columns[i].Flags&inIdentity == 0 }) {
			return errIdentityChanged(t)
		}
		r.layouts = append(r.layouts, columns)
	}
	l.relations[m.RelationID] = r
	return nil
}

// learnTypes finds the encoders of columns, whose types may be newer than the stream.
func (l *logReader) learnTypes(ctx context.Context, columns []*pglogrepl.RelationMessageColumn) error {
	conn, err := l.server.connect(ctx, false)
	if err != nil {
		return err
	}
	defer disconnect(conn)
	types, err := readTypes(ctx, conn)
	if err != nil {
		return err
	}
	for _, column := range columns {
		l.encoders[column.DataType] = types.Encoder(column.DataType)
	}
	return nil
}

func errIdentityChanged(t cdc.Table) error {
	return changelog.Fatalf("the log has too little of an old row of %s; run %s, likewise for each partition, and start again from a snapshot",
		t.Name, fullIdentity(cdc.QuoteTable(t.Name, Quote)))
}

func (l *logReader) write(oid uint32, before, after *pglogrepl.TupleData) error {
	r := l.relations[oid]
	for _, columns := range r.layouts {
		if err := columns.Write(&l.pending, r.version(columns.Table, before, nil), r.version(columns.Table, after, before)); err != nil {
			return err
		}
	}
	return nil
}

// version takes from the old row the TOASTed values that an update left alone.
func (r relation) version(t cdc.Table, tuple, old *pglogrepl.TupleData) cdc.RowVersion {
	if tuple == nil {
		return nil
	}
	return func(dst []byte, column int) ([]byte, error) {
		value := tuple.Columns[column]
		if value.DataType == pglogrepl.TupleDataTypeNull {
			return append(dst, "null"...), nil
		}
		if value.DataType == pglogrepl.TupleDataTypeToast && old != nil {
			value = old.Columns[column]
		}
		if value.DataType != pglogrepl.TupleDataTypeText {
			return nil, errIdentityChanged(t)
		}
		return r.encoders[column](dst, value.Data), nil
	}
}
