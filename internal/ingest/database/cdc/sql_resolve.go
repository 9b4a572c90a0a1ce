package cdc

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// ResolveSQL tries each query of a plan. It returns the plan with the id's column as the query
// spells it, and with the ends of positional edges named.
func ResolveSQL(ctx context.Context, conn SQLConn, plan Plan) (*Plan, error) {
	v := SQLView{conn, &plan}
	if plan.Docs.Given() {
		if err := v.resolveID(ctx); err != nil {
			return nil, err
		}
	}
	if plan.Edges.IsPositional() {
		if err := v.resolveEnds(ctx); err != nil {
			return nil, err
		}
	}
	plan.listWatches()
	for _, w := range plan.Watches {
		if err := v.try(ctx, w); err != nil {
			return nil, err
		}
	}
	if plan.Docs.Query == "" {
		return &plan, nil
	}
	return &plan, v.checkWatchedIDs(ctx)
}

// columnsOf returns the names of a query's columns.
func (v SQLView) columnsOf(ctx context.Context, sql string, arguments []Value) ([]string, error) {
	return v.eachRow(ctx, "SELECT * FROM "+database.Subquery(sql)+" LIMIT 0", arguments, func(database.SQLCursor, *rowfmt.Row) {})
}

func (v SQLView) resolveID(ctx context.Context) error {
	columns, err := v.columnsOf(ctx, docsQuery(v.Plan.protocol, v.Plan.Docs), nil)
	if err != nil {
		return fmt.Errorf("the query of the documents: %w", err)
	}
	i := FindColumn(columns, v.Plan.ID)
	if i < 0 || isInside(v.Plan.ID, columns[i]) {
		return changelog.Fatalf("the documents have no column %q for their id, only %q", v.Plan.ID, columns)
	}
	v.Plan.ID = columns[i]
	return v.Plan.checkGuarded(columns)
}

func (v SQLView) resolveEnds(ctx context.Context) error {
	edges := &v.Plan.Edges
	columns, err := v.columnsOf(ctx, pairsQuery(v.Plan.protocol, *edges), nil)
	if err != nil {
		return fmt.Errorf("reading %s: %w", edges.Table, err)
	}
	ends := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == edges.Weight })
	if len(ends) < 2 {
		return changelog.Fatalf("an edge needs two columns for its ends, but %s has only %q", edges.Table, columns)
	}
	edges.Columns = ends[:2]
	return nil
}

// try runs the query that a watch leads to, if it has one of its own.
func (v SQLView) try(ctx context.Context, w Watch) error {
	if w.Part != Documents {
		if _, err := v.columnsOf(ctx, pairsQuery(v.Plan.protocol, v.Plan.Pairs(w.Part)), nil); err != nil {
			return fmt.Errorf("reading %s: %w", w.Table, err)
		}
		return nil
	}
	if w.Query == "" {
		return nil
	}
	nulls := make([]Value, len(w.Columns))
	sql, arguments := v.watchQuery(w, [][]Value{nulls})
	columns, err := v.columnsOf(ctx, sql, arguments)
	if err != nil {
		return fmt.Errorf("the query that watches %s: %w", w.Table, err)
	}
	if len(columns) != 1 {
		return changelog.Fatalf("the query that watches %s must give one column, the ids of documents, and not %q", w.Table, columns)
	}
	return nil
}

// FindColumns returns where the watch's columns are among those of its table.
func (w Watch) FindColumns(names []string) ([]int, error) {
	places := make([]int, len(w.Columns))
	for i, column := range w.Columns {
		places[i] = FindColumn(names, column)
		if places[i] < 0 || isInside(column, names[places[i]]) {
			return nil, changelog.Fatalf("%s has no column %q, only %q", w.Table, column, names)
		}
	}
	return places, nil
}
