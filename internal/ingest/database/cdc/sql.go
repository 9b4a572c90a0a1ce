package cdc

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// SQLConn is a connection in a read-only transaction.
type SQLConn interface {
	// Query binds arguments as View describes. Its rows must be the same JSON as a snapshot's.
	Query(ctx context.Context, sql string, arguments []Value) (database.SQLCursor, error)
}

// A statement with more rows or pairs than this takes longer to plan than it saves.
const (
	rowsPerQuery  = 100
	pairsPerQuery = 200
)

// SQLView implements the queries of a View, for a plan that ResolveSQL has returned.
type SQLView struct {
	Conn SQLConn
	Plan *Plan
}

// statement gathers the arguments of some SQL as that is written.
type statement struct {
	protocol  string
	arguments []Value
}

// bind returns the placeholder for a value.
func (s *statement) bind(v Value) string {
	s.arguments = append(s.arguments, v)
	if s.protocol == database.MySQL {
		if strings.HasPrefix(v.Bound, database.BytesBound) {
			return "UNHEX(?)" // the server would take the bytes themselves for text
		}
		return "?"
	}
	return fmt.Sprint("$", len(s.arguments))
}

// column names a column of the query that database.Subquery has wrapped.
func (v SQLView) column(name string) string { return "q." + quote(v.Plan.protocol, name) }

// eachRow calls use with the cursor at each row of a result, and returns the names of its columns.
func (v SQLView) eachRow(ctx context.Context, sql string, arguments []Value, use func(database.SQLCursor, *rowfmt.Row)) ([]string, error) {
	cursor, err := v.Conn.Query(ctx, sql, arguments)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	var parser rowfmt.JSONParser
	var row rowfmt.Row
	var object []byte
	for {
		object, err = cursor.AppendNext(object[:0])
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return cursor.Columns(), nil
		} else if err != nil {
			return nil, err
		}
		parser.Parse(&row, 0, object)
		row.Raw = object
		use(cursor, &row)
	}
}

// textAt returns one of a row's values as in Value.Text. A row that is not valid JSON, as with
// text that is not UTF-8, may lack it.
func textAt(row *rowfmt.Row, column int) string {
	if column < 0 || column >= len(row.Cells) || row.Cells[column].Kind == rowfmt.Null {
		return ""
	}
	return string(row.Cells[column].Text)
}

// Touched implements View. It joins a copy of the watch's query for each row with UNION ALL.
func (v SQLView) Touched(ctx context.Context, w Watch, rows [][]Value, use func(Value)) error {
	for some := range slices.Chunk(rows, rowsPerQuery) {
		sql, arguments := v.watchQuery(w, some)
		_, err := v.eachRow(ctx, sql, arguments, func(cursor database.SQLCursor, row *rowfmt.Row) {
			if id := textAt(row, 0); id != "" {
				use(Value{id, cursor.Bound()})
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (v SQLView) watchQuery(w Watch, rows [][]Value) (string, []Value) {
	s := statement{protocol: v.Plan.protocol}
	copies := make([]string, len(rows))
	for i, row := range rows {
		bound := replaceParameters(s.protocol, w.Query, func(name string) string { return s.bind(row[slices.Index(w.Columns, name)]) })
		copies[i] = "SELECT * FROM " + database.Subquery(bound)
	}
	return strings.Join(copies, " UNION ALL "), s.arguments
}

// Documents implements View.
func (v SQLView) Documents(ctx context.Context, ids []Value, use func(id string, object []byte)) error {
	s := statement{protocol: v.Plan.protocol}
	placeholders := make([]string, len(ids))
	for i, id := range ids {
		placeholders[i] = s.bind(id)
	}
	sql := "SELECT * FROM " + database.Subquery(docsQuery(s.protocol, v.Plan.Docs)) +
		" WHERE " + v.column(v.Plan.ID) + " IN (" + strings.Join(placeholders, ", ") + ")"
	columns, err := v.eachRow(ctx, sql, s.arguments, func(cursor database.SQLCursor, row *rowfmt.Row) {
		use(textAt(row, slices.Index(cursor.Columns(), v.Plan.ID)), row.Raw)
	})
	if err != nil {
		return err
	}
	// A query that selects * goes on working when a column is renamed or dropped.
	return v.Plan.checkGuarded(columns)
}

// checkGuarded fails if documents lack a column that decides who is shown.
func (p *Plan) checkGuarded(columns []string) error {
	for _, path := range p.guarded {
		if FindColumn(columns, path) < 0 {
			return changelog.Fatalf("the documents have no column %q, which the visibility rule or the retention reads, only %q; "+
				"give the column its name back, or follow with a schema that fits", path, columns)
		}
	}
	return nil
}

// Pairs implements View.
func (v SQLView) Pairs(ctx context.Context, part Part, wanted [][2]Value, use func(Pair)) error {
	pairs := v.Plan.Pairs(part)
	for some := range slices.Chunk(wanted, pairsPerQuery) {
		s := statement{protocol: v.Plan.protocol}
		alternatives := make([]string, len(some))
		for i, ends := range some {
			var conditions []string
			for end, id := range ends {
				if !id.IsNull() {
					conditions = append(conditions, v.column(pairs.Columns[end])+" = "+s.bind(id))
				}
			}
			alternatives[i] = strings.Join(conditions, " AND ")
		}
		sql := "SELECT * FROM " + database.Subquery(pairsQuery(s.protocol, pairs)) + " WHERE " + strings.Join(alternatives, " OR ")
		if _, err := v.eachRow(ctx, sql, s.arguments, func(_ database.SQLCursor, row *rowfmt.Row) { use(pairOf(row)) }); err != nil {
			return err
		}
	}
	return nil
}

func pairOf(row *rowfmt.Row) Pair {
	const weightColumn = 2
	pair := Pair{Ends: [2]string{textAt(row, 0), textAt(row, 1)}}
	if len(row.Cells) > weightColumn {
		// A number means the same in quotes, and NULL the same as "".
		pair.Weight = string(rowjson.AppendString(nil, []byte(textAt(row, weightColumn))))
	}
	return pair
}
