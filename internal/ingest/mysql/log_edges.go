package mysql

import (
	"context"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// FindEdges asks on the catalog's connection.
func (l *logReader) FindEdges(ctx context.Context, t cdc.Table, wanted []cdc.Ends) ([]cdc.FoundEdge, error) {
	defer context.AfterFunc(ctx, l.catalog.conn.interrupt)()
	edges := l.catalog.edges
	selected := [3]string{2: Quote(t.Weight)}
	if strings.HasPrefix(edges.types[edges.WeightColumn], "bit") {
		selected[2] += " + 0"
	}
	var columns, prefixes [2]string
	for end, column := range edges.KeyColumns {
		columns[end] = Quote(edges.Names[column])
		selected[end] = columns[end]
		prefixes[end] = database.TextBound
		if typeName, _, _ := strings.Cut(edges.types[column], "("); isBinary(strings.ToUpper(typeName)) {
			selected[end] = "LOWER(HEX(" + columns[end] + "))"
			prefixes[end] = database.BytesBound
		}
	}
	equals := func(end int, id string) string { return columns[end] + " = " + literal(prefixes[end]+id) }
	rows, err := l.catalog.conn.query(cdc.EdgesQuery(edges.table.quoted(), selected, wanted, equals))
	return cdc.FoundEdges(rows), err
}

// edgeTable is the table of edges as it was when last checked.
type edgeTable struct {
	cdc.Layout
	table tableName
	// types are those of the columns, such as binary(16).
	types []string
}
