package source

import (
	"context"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// ReadDocuments calls emit for each row of the locations, in order. The document
// and its slices are reused for the next row, but its strings may be kept.
func ReadDocuments(ctx context.Context, locations []string, s *schema.Schema, o Options, emit func(*schema.Document) error) error {
	o.Kind = Documents
	report := columnReport{Options: &o, ignored: map[string]bool{}, absent: map[string]bool{}, parts: map[string]bool{}}
	var c *convert.Converter
	return o.eachInput(ctx, locations, func(in *input) error {
		// The chunks of an export count as one file, and so share a converter.
		if c == nil || in.Chunk == 0 {
			c = convert.New(in.schemaFor(s))
			if in.Origin != nil && in.Origin.Index != nil {
				c.KeepColumnsApart()
			}
			o.idsOf = c.IDsOfRejected
		}
		if table, ok := in.rows.(*rowfmt.Table); ok {
			if err := o.readHeader(table, convert.ColumnNames(in.schemaFor(s))); err != nil {
				return err
			}
			if err := c.UseHeader(table); err != nil {
				return err
			}
			if err := report.check(in.Name, c, true); err != nil {
				return err
			}
		}
		err := o.eachRow(ctx, in, c.Convert, func(*rowfmt.Row) error { return emit(&c.Document) })
		if err != nil || in.Continued {
			return err
		}
		// Which names a file of objects has is known only at its end.
		return report.check(in.Name, c, database.IsSQL(in.database))
	})
}

// columnReport tells the user of the columns that only the input or only the schema has.
type columnReport struct {
	*Options
	// ignored, absent and parts hold the names that a notice has already given.
	ignored, absent, parts map[string]bool
}

// check reports on the columns that c has met. In a table, every row has every column, so
// a field's absence is certain.
func (r *columnReport) check(input string, c *convert.Converter, isTable bool) error {
	var absent []string
	fields, parts := c.Absent()
	for _, f := range fields {
		absent = append(absent, f.Name)
		if r.Absent == nil {
			continue
		}
		isPathIntoJSON := slices.ContainsFunc(f.Columns(), func(column string) bool { return strings.Contains(column, ".") })
		if err := r.Absent(input, f.Name, isTable && !isPathIntoJSON); err != nil {
			return err
		}
	}
	r.noticeOnce(convert.IgnoredNotice, input, c.TakeIgnored(), r.ignored)
	r.noticeOnce("%s: no column for these fields, which will be missing: %s", input, absent, r.absent)
	r.noticeOnce("%s: lacks these columns of a from:, so their fields will have only the other parts: %s", input, parts, r.parts)
	return nil
}

// noticeOnce gives a notice of the names that are not in said, and adds them to it.
func (r *columnReport) noticeOnce(format, input string, names []string, said map[string]bool) {
	var fresh []string
	for _, name := range names {
		if !said[name] {
			said[name] = true
			fresh = append(fresh, name)
		}
	}
	if fresh != nil {
		r.notice(format, input, rowfmt.QuoteAll(fresh))
	}
}
