package segment

import (
	"context"
	"io"
	"slices"

	"github.com/tsute-search/tsute/builder/intern"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// columnsAtOnce bounds the memory that a wide schema takes.
const columnsAtOnce = 8

// writeAttributes writes the ids, and a column for each field that is not text.
func writeAttributes(ctx context.Context, out io.Writer, s *schema.Schema, docs documents) (shardfmt.BlobRef, error) {
	var fields []int
	for i, f := range s.Fields {
		if !f.Type.IsText() {
			fields = append(fields, i)
		}
	}
	ids := make([]string, len(docs.byID))
	for i, doc := range docs.byID {
		ids[i] = docs.records[doc].ID()
	}
	w := shardfmt.NewAttributesWriter(out, ids, docs.byID)
	var d schema.Document
	for some := range slices.Chunk(fields, columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return shardfmt.BlobRef{}, err
		}
		columns := make([]*column, len(some))
		for i, field := range some {
			columns[i] = newColumn(len(docs.records), s.Fields[field].Many)
		}
		for _, rec := range docs.records {
			if err := rec.Decode(&d, s.Fields); err != nil {
				return shardfmt.BlobRef{}, err
			}
			for i, field := range some {
				columns[i].add(d.Values[field])
			}
		}
		for i, field := range some {
			if s.Fields[field].Type == schema.Place {
				w.AddPlaces(field, columns[i].finish())
			} else {
				w.Add(field, columns[i].finish())
			}
		}
	}
	return w.Close()
}

// column collects a field's values as a dictionary and codes. Code 0 means no value.
// Any other is one more than the value's number: in order of appearance while values
// are added, and in sorted order after finish.
type column struct {
	values *intern.Set
	codes  []uint32
	// starts says where each document's codes start, if it can have many. Otherwise it is nil.
	starts []uint32
}

func newColumn(documents int, many bool) *column {
	c := &column{values: intern.NewSet(), codes: make([]uint32, 0, documents)}
	if many {
		c.starts = make([]uint32, 1, documents+1)
	}
	return c
}

// add takes the values of the next document.
func (c *column) add(values []schema.Value) {
	start := len(c.codes)
	for _, v := range values {
		c.codes = append(c.codes, c.values.Add(string(v))+1)
	}
	if c.starts == nil {
		if len(values) == 0 {
			c.codes = append(c.codes, 0)
		}
		return
	}
	// A value that a document repeats counts once in a facet.
	slices.Sort(c.codes[start:])
	distinct := slices.Compact(c.codes[start:])
	c.codes = c.codes[:start+len(distinct)]
	c.starts = append(c.starts, uint32(len(c.codes)))
}

func (c *column) finish() shardfmt.ColumnData {
	order, ranks := c.values.Sort()
	values := make([]string, len(order))
	for i, number := range order {
		values[i] = c.values.At(number)
	}
	for i, code := range c.codes {
		if code != 0 {
			c.codes[i] = ranks[code-1] + 1
		}
	}
	return shardfmt.ColumnData{Values: values, Codes: c.codes, Starts: c.starts}
}
