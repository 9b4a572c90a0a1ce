package postgres

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// FindEdges asks on a connection of its own, since that of the stream takes no queries.
func (l *logReader) FindEdges(ctx context.Context, t cdc.Table, wanted []cdc.Ends) (_ []cdc.FoundEdge, err error) {
	shape := l.presentShape(t)
	layout, err := cdc.NewLayout(t, shape.columns())
	if err != nil {
		return nil, err
	}
	if l.queries == nil {
		if l.queries, err = connect(ctx, l.server.config, settings(false)); err != nil {
			return nil, err
		}
	}
	selected := [3]string{2: Quote(t.Weight)}
	var columns [2]string
	var types [2]uint32
	for end, column := range layout.KeyColumns {
		name := layout.Names[column]
		columns[end] = Quote(name)
		types[end] = l.types.baseOf(parseOID(shape.Types[slices.Index(shape.Names, name)]))
		selected[end] = columns[end]
		if types[end] == pgtype.ByteaOID {
			selected[end] = "pg_catalog.encode(" + columns[end] + ", 'hex')"
		}
	}
	equals := func(end int, id string) string { return columns[end] + " = " + idLiteral(types[end], id) }
	rows, err := queryText(ctx, l.queries, cdc.EdgesQuery(cdc.QuoteTable(t.Name, Quote), selected, wanted, equals))
	return cdc.FoundEdges(rows), err
}

// idLiteral returns an id as SQL, for a column of some type.
func idLiteral(oid uint32, id string) string {
	switch oid {
	case pgtype.ByteaOID:
		return literal(`\x` + id)
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		// The id comes from the other end's column, which may hold what this one cannot.
		if _, err := strconv.ParseInt(id, 10, 64); err != nil {
			return "NULL"
		}
		return id
	}
	return literal(id)
}
