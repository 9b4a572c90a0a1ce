package cdc

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// sampledRows is how many rows of a watched table are tried as ids.
const sampledRows = 100

// checkWatchedIDs refuses a plan in which no watched column holds the documents' ids, as when
// the query computes them. Every change would then touch an id that no document has, and the
// index would stay as it is with no sign of a fault. One match is proof enough.
func (v SQLView) checkWatchedIDs(ctx context.Context) error {
	var unmatched []Watch
	for _, w := range v.Plan.Watches {
		if w.Part != Documents || w.Query != "" {
			continue
		}
		ids, err := v.values(ctx, fmt.Sprintf("%s LIMIT %d", v.selectColumn(w.Table, w.Columns[0]), sampledRows))
		if err != nil {
			return fmt.Errorf("reading %s: %w", w.Table, err)
		}
		if len(ids) == 0 {
			continue
		}
		matches := false
		err = v.Documents(ctx, ids, func(id string, _ []byte) { matches = matches || hasText(ids, id) })
		if err != nil || matches {
			return err
		}
		unmatched = append(unmatched, w)
	}
	if len(unmatched) == 0 {
		return nil
	}
	return v.checkOneDocument(ctx, unmatched[0])
}

// checkOneDocument looks the other way, since the query may just leave out the rows that were sampled.
// A parameter of a watch's query may hold the id too, while the columns are all of tables such as bans.
func (v SQLView) checkOneDocument(ctx context.Context, suspect Watch) error {
	id := v.column(v.Plan.ID)
	sample, err := v.values(ctx, "SELECT "+id+" FROM "+database.Subquery(v.Plan.Docs.Query)+" WHERE "+id+" IS NOT NULL LIMIT 1")
	if err != nil || len(sample) == 0 {
		return err
	}
	for _, w := range v.Plan.Watches {
		if w.Part != Documents {
			continue
		}
		for _, column := range w.Columns {
			s := statement{protocol: v.Plan.protocol}
			sql := v.selectColumn(w.Table, column) + " WHERE " + v.column(column) + " = " + s.bind(sample[0]) + " LIMIT 1"
			found, err := v.values(ctx, sql, s.arguments...)
			if err != nil || hasText(found, sample[0].Text) {
				return err
			}
		}
	}
	return changelog.Fatalf("%s.%s is watched as the id of a document, but does not hold ids such as %q; "+
		"watch it with a query that gives the id as the documents have it, such as SELECT concat('u', :%[2]s)", suspect.Table, suspect.Columns[0], sample[0].Text)
}

func (v SQLView) selectColumn(table, column string) string {
	return "SELECT " + v.column(column) + " FROM " + QuoteTable(v.Plan.protocol, table) + " AS q"
}

// values returns the first column of a result, without its NULLs.
func (v SQLView) values(ctx context.Context, sql string, arguments ...Value) (values []Value, err error) {
	_, err = v.eachRow(ctx, sql, arguments, func(cursor database.SQLCursor, row *rowfmt.Row) {
		if text := textAt(row, 0); text != "" {
			values = append(values, Value{text, cursor.Bound()})
		}
	})
	return values, err
}

func hasText(values []Value, text string) bool {
	return slices.ContainsFunc(values, func(v Value) bool { return v.Text == text })
}
