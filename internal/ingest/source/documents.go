package source

import (
	"context"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
)

// ReadDocuments calls emit for each row of the locations, in order. The document
// and its slices are reused for the next row, but its strings may be kept.
func ReadDocuments(ctx context.Context, locations []string, s *schema.Schema, o Options, emit func(*schema.Document) error) error {
	o.Kind = Documents
	d := documentReader{Options: o, emit: emit, unknown: map[string]bool{}, absent: map[string]bool{}}
	var c *converter
	return o.eachInput(ctx, locations, func(in *input, rows reader) error {
		if c == nil || in.chunk == 0 {
			c = newConverter(in.schemaFor(s))
		}
		return d.read(ctx, in, rows, c)
	})
}

type documentReader struct {
	Options
	emit func(*schema.Document) error
	// unknown and absent hold the names that a notice has already given.
	unknown, absent map[string]bool
}

func (d *documentReader) read(ctx context.Context, in *input, rows reader, c *converter) error {
	if table, ok := rows.(*delimited); ok {
		if _, err := d.columnsOf(table, columnNames(c.schema)...); err != nil {
			return err
		}
		if err := c.useHeader(table); err != nil {
			return err
		}
		if err := d.checkColumns(in.name, c, true); err != nil {
			return err
		}
		c.learnMarks(table)
	}
	d.idsOf = c.idsOfRejected
	if err := d.eachRow(ctx, in, withPaths(rows, columnNames(c.schema)), c.convert, func() error { return d.emit(&c.document) }); err != nil {
		return err
	}
	// Which names a file of objects has is known only at its end, and an export
	// counts as one file.
	if in.continued {
		return nil
	}
	return d.checkColumns(in.name, c, database.IsSQL(in.database))
}

// useHeader learns a file's columns ahead of its rows.
func (c *converter) useHeader(table *delimited) error {
	const advice = "name the id's column with id: in the schema, or, if the file has no header, use the option Columns"
	if _, err := table.requireColumn(c.id.name, advice); err != nil {
		return err
	}
	c.rows++
	chosen := map[string]bool{}
	for _, name := range columnNames(c.schema) {
		spelling, err := table.findColumn(name)
		if err != nil {
			return err
		}
		if col := c.byName[name]; spelling == name || spelling != "" && c.byLooseName[schema.LooseName(name)] == col {
			col.lastRow, chosen[spelling] = c.rows, true
		}
	}
	for i, name := range table.header {
		if col := c.column(i, name); !chosen[col.name] {
			c.ignore(col)
		}
	}
	return nil
}

// learnMarks tries a table's first rows, so that a 12,5 among them settles a
// 1,234 above it as well as below.
func (c *converter) learnMarks(table *delimited) {
	for _, r := range table.sample(table.delimiter) {
		r.layout = table.layout
		if table.nameCells(&r); r.fault == nil {
			_ = c.convert(&r) // reading the row will report any fault
		}
	}
}

// checkColumns reports the columns that only the input or only the schema has. In a
// table, every row has every column.
func (d *documentReader) checkColumns(path string, c *converter, isTable bool) error {
	var absent []string
	for _, f := range c.schema.Fields {
		if c.byName[f.Column()].lastRow != 0 {
			continue
		}
		absent = append(absent, f.Name)
		if d.Absent == nil {
			continue
		}
		isPathIntoJSON := strings.Contains(f.Column(), ".")
		if err := d.Absent(path, f.Name, isTable && !isPathIntoJSON); err != nil {
			return err
		}
	}
	if names := unsaid(c.unknown, d.unknown); names != nil {
		d.notice(ignoringColumns, path, quoteAll(names))
	}
	if names := unsaid(absent, d.absent); names != nil {
		d.notice("%s: no column for these fields, which will be missing: %s", path, quoteAll(names))
	}
	return nil
}

// unsaid returns the names that are not in said, and adds them to it.
func unsaid(names []string, said map[string]bool) (fresh []string) {
	for _, name := range names {
		if !said[name] {
			said[name], fresh = true, append(fresh, name)
		}
	}
	return fresh
}
