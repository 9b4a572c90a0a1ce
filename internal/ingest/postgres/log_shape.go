package postgres

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

const (
	// attributesQuery lists a table's columns by number. A dropped one keeps its place.
	attributesQuery = `SELECT CASE WHEN attisdropped THEN '' ELSE attname END, atttypid
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum`
	// filesQuery lists the files that hold a table's partitions or heirs.
	filesQuery = `WITH RECURSIVE family (oid) AS (
			SELECT inhrelid FROM pg_inherits WHERE inhparent = to_regclass($1)
			UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = family.oid)
		SELECT relfilenode, relispartition FROM family JOIN pg_class USING (oid) WHERE relkind = 'r' ORDER BY 1`
)

// tableShape is what ALTER TABLE can change. PostgreSQL's log says nothing of that,
// so a position carries the shapes, to be compared with the tables as they are later.
type tableShape struct {
	// Names and Types are those of the columns when following began, by number.
	// A dropped column has no name.
	Names []string `json:"names"`
	Types []string `json:"types"`
	// Files are those of the partitions or heirs. Truncating one gives it another.
	Files []string `json:"files,omitempty"`
	// partitioned is set if Files are of partitions.
	partitioned bool
}

func (p *logServer) readShapes(ctx context.Context, conn *pgconn.PgConn) ([]tableShape, error) {
	shapes := make([]tableShape, len(p.tables))
	for i, t := range p.tables {
		name := cdc.QuoteTable(t.Name, Quote)
		columns, err := queryText(ctx, conn, attributesQuery, name)
		if err != nil {
			return nil, err
		}
		for _, column := range columns {
			shapes[i].Names = append(shapes[i].Names, column[0])
			shapes[i].Types = append(shapes[i].Types, column[1])
		}
		files, err := queryText(ctx, conn, filesQuery, name)
		if err != nil {
			return nil, err
		}
		shapes[i].Files = cdc.FirstColumn(files)
		shapes[i].partitioned = len(files) > 0 && files[0][1] == "t"
	}
	return shapes, nil
}

// advanceShapes returns the shapes for later positions, or an error if a table has
// changed since those of an earlier one in a way that could leave someone showing.
func (p *logServer) advanceShapes(earlier string, now []tableShape) (string, error) {
	shapes := slices.Clone(now)
	if earlier != "" {
		shapes = nil
		if err := json.Unmarshal([]byte(earlier), &shapes); err != nil || len(shapes) != len(now) {
			return "", cdc.ForeignPosition(earlier)
		}
	}
	for i, t := range p.tables {
		if err := checkSameColumns(t, shapes[i], now[i]); err != nil {
			return "", err
		}
		if err := checkSameFiles(t, shapes[i], now[i]); err != nil {
			return "", err
		}
		shapes[i].Files = now[i].Files
	}
	text, err := json.Marshal(shapes)
	return string(text), err
}

// checkSameColumns allows a guarded column a new name, and nothing else.
func checkSameColumns(t cdc.Table, before, now tableShape) error {
	guarded, err := now.guardedNumbers(t)
	if err != nil {
		return err
	}
	if t.IsPositional() {
		if earlier, _ := before.guardedNumbers(t); !slices.Equal(earlier, guarded) {
			return cdc.FirstColumnsChanged(t)
		}
	}
	for _, n := range guarded {
		isNew := n >= len(before.Names)
		earlier := slices.Index(before.Names, now.Names[n])
		if isNew || before.Types[n] != now.Types[n] || earlier >= 0 && earlier != n {
			return cdc.ColumnChanged(t, now.Names[n])
		}
	}
	return nil
}

// checkSameFiles allows new partitions, which are usually empty. One of blocks
// is not allowed, in case it is not.
func checkSameFiles(t cdc.Table, before, now tableShape) error {
	for _, file := range before.Files {
		if !slices.Contains(now.Files, file) {
			return cdc.BulkChange("a partition or an heir of "+t.Name, "detached, dropped, truncated or rewritten")
		}
	}
	if len(now.Files) > len(before.Files) && (!now.partitioned || t.HoldsBlocks()) {
		return cdc.BulkChange(t.Name, "given a partition or an heir")
	}
	return nil
}

// columns returns the names of those that have not been dropped.
func (s tableShape) columns() []string {
	return slices.DeleteFunc(slices.Clone(s.Names), func(name string) bool { return name == "" })
}

func (s tableShape) guardedNumbers(t cdc.Table) ([]int, error) {
	l, err := cdc.NewLayout(t, s.columns())
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, column := range l.GuardedColumns {
		numbers = append(numbers, slices.Index(s.Names, l.Names[column]))
	}
	return numbers, nil
}
