package indexer

import (
	"context"
	"io"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// columnsAtOnce bounds the memory that a wide schema takes.
const columnsAtOnce = 8

func writeAttributes(ctx context.Context, out io.Writer, s *schema.Schema, records []shardfmt.Record, byID []uint32) (shardfmt.BlobRef, error) {
	var fields []int
	for i, f := range s.Fields {
		if f.Type != schema.Text {
			fields = append(fields, i)
		}
	}
	ids := make([]string, len(byID))
	for i, doc := range byID {
		ids[i] = records[doc].ID()
	}
	w := shardfmt.NewAttributesWriter(out, ids, byID)
	var d schema.Document
	for some := range slices.Chunk(fields, columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return shardfmt.BlobRef{}, err
		}
		columns := make([]*column, len(some))
		for i, field := range some {
			columns[i] = newColumn(len(records), s.Fields[field].Many)
		}
		for _, rec := range records {
			if err := rec.Decode(&d, s.Fields); err != nil {
				return shardfmt.BlobRef{}, err
			}
			for i, field := range some {
				columns[i].add(d.Values[field])
			}
		}
		for i, field := range some {
			w.Add(field, columns[i].finish())
		}
	}
	return w.Close()
}

// column collects a field's values. Until finish, a code is the value's number
// in order of appearance, plus one.
type column struct {
	values        *stringSet
	codes, starts []uint32
}

func newColumn(documents int, many bool) *column {
	c := &column{values: newStringSet(), codes: make([]uint32, 0, documents)}
	if many {
		c.starts = make([]uint32, 1, documents+1)
	}
	return c
}

func (c *column) add(values []schema.Value) {
	start := len(c.codes)
	for _, v := range values {
		c.codes = append(c.codes, c.values.add(string(v))+1)
	}
	if c.starts == nil {
		if len(values) == 0 {
			c.codes = append(c.codes, 0)
		}
		return
	}
	// A value that a document repeats counts once in a facet.
	slices.Sort(c.codes[start:])
	c.codes = c.codes[:start+len(slices.Compact(c.codes[start:]))]
	c.starts = append(c.starts, uint32(len(c.codes)))
}

func (c *column) finish() shardfmt.ColumnData {
	order, positions := c.values.sort()
	values := make([]string, len(order))
	for i, number := range order {
		values[i] = c.values.at(number)
	}
	for i, code := range c.codes {
		if code != 0 {
			c.codes[i] = positions[code-1] + 1
		}
	}
	return shardfmt.ColumnData{Values: values, Codes: c.codes, Starts: c.starts}
}
