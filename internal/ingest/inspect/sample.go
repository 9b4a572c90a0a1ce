package inspect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

const (
	maxSampleBytes = 32 << 20
	// An object whose keys are data, such as ids, would otherwise give endless columns.
	maxColumns   = 2 * schema.MaxFields
	maxPathBytes = 200
	maxDepth     = 8
)

// sample is the first rows of an input, by column.
type sample struct {
	// layout is that of the first table, which bears on how numbers are read.
	layout *rowfmt.Layout
	// rowLayout is that of the row being added.
	rowLayout   *rowfmt.Layout
	rows, bytes int
	// whole is set if the input has no more rows.
	whole bool
	// broken counts the rows that could not be cut into columns.
	broken  int
	columns []*column
	byPath  map[string]*column
	// overflow is set if a path was too long, too deep or one too many.
	overflow bool
}

// column is a column of a table, or a dotted path into objects.
type column struct {
	sample  *sample
	path    string
	name    name
	heading heading
	// cells hold the values that are not missing, as JSON.
	cells [][]byte
	// texts hold the same values, with strings unquoted.
	texts []string
	// rows hold the number of each value's row.
	rows []int
	// unusable counts the cells of a workbook that hold no value, such as #N/A. They are not
	// in cells, since they say nothing of the column's type. firstUnusable explains the first.
	unusable      int
	firstUnusable string
	// nested is set if some row has an object here.
	nested bool
}

var errEnough = errors.New("the sample is full")

func takeSample(ctx context.Context, locations []string, o source.Options, rows int) (*sample, error) {
	s := &sample{byPath: map[string]*column{}}
	var firstBroken *rowfmt.Error
	o.Reject = func(e *rowfmt.Error) error {
		s.broken++
		firstBroken = cmp.Or(firstBroken, e)
		if s.broken > rows {
			return errEnough
		}
		return nil
	}
	err := o.EachObject(ctx, locations, func(object []byte, layout *rowfmt.Layout) error {
		s.layout = cmp.Or(s.layout, layout)
		s.rowLayout = layout
		if s.rows == rows || s.bytes > maxSampleBytes {
			return errEnough
		}
		s.rows++
		s.bytes += len(object)
		return s.addObject("", "", object, 1)
	})
	s.whole = err == nil
	for _, c := range s.columns {
		if c.unusable > 0 && o.Notice != nil {
			o.Notice(fmt.Sprintf("a build that uses the column %s will refuse %s of the sample: %s", quote(c.path), english.Plural(c.unusable, "row", ""), c.firstUnusable))
		}
	}
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return nil, err
	case s.broken > s.rows:
		return nil, firstBroken
	case s.rows == 0:
		return nil, errors.New("there are no rows to guess a schema from")
	case s.broken > 0 && o.Notice != nil:
		o.Notice(fmt.Sprintf("left %s out of the sample, which a build will refuse; the first is %v", english.Plural(s.broken, "broken row", ""), firstBroken))
	}
	return s, nil
}

// addObject adds the members of the object called parent, whose paths start with prefix.
func (s *sample) addObject(prefix, parent string, object []byte, depth int) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		switch c := s.column(prefix+key, parent, key); {
		case c == nil || depth > maxDepth:
			s.overflow = true
		case value.Kind() == '{':
			c.nested = true
			if err := s.addObject(c.path+".", c.path, value, depth+1); err != nil {
				return err
			}
		default:
			c.add(value)
		}
	}
	return nil
}

func (s *sample) column(path, parent, key string) *column {
	c := s.byPath[path]
	if c == nil && len(s.columns) < maxColumns && len(path) <= maxPathBytes {
		c = &column{sample: s, path: path, name: newName(parent, key)}
		c.heading = readHeading(c.name)
		s.columns = append(s.columns, c)
		s.byPath[path] = c
	}
	return c
}

func (c *column) add(value jsontext.Value) {
	text := []byte(value)
	if value.Kind() == '"' {
		// The decoder has checked all but the encoding, which a field's parser does.
		text, _ = jsontext.AppendUnquote(nil, value)
	}
	if err := c.sample.rowLayout.CheckSheetValue(text, false); err != nil {
		c.unusable++
		c.firstUnusable = cmp.Or(c.firstUnusable, fmt.Sprintf("%s is %v", quote(string(text)), err))
		return
	}
	if value.Kind() != 'n' && len(text) > 0 && string(value) != "[]" {
		c.cells = append(c.cells, value.Clone())
		c.texts = append(c.texts, string(text))
		c.rows = append(c.rows, c.sample.rows)
	}
}

// share returns the part of the values that pass a test.
func (c *column) share(test func(string) bool) float64 {
	n := 0
	for _, text := range c.texts {
		if test(text) {
			n++
		}
	}
	return float64(n) / float64(max(1, len(c.texts)))
}

// trial is what a build would make of a column, were it a certain field.
type trial struct {
	field   schema.Field
	values  []schema.Value
	misfits int
	// example is the first value that does not fit, and cause is why.
	example string
	cause   error
}

func (t *trial) fits() bool { return t.misfits == 0 && len(t.values) > 0 }

func (t *trial) addMisfit(value string, cause error) {
	t.misfits++
	if t.cause == nil {
		t.example, t.cause = value, cause
	}
}

// try converts the column's values as a build would under a field.
func (c *column) try(f schema.Field) *trial {
	t := &trial{field: f}
	f.From = schema.Columns{"value"}
	parse := convert.FieldParser(f, c.sample.layout)
	var object []byte
	for i, cell := range c.cells {
		object = fmt.Appendf(object[:0], `{"value":%s}`, cell)
		values, fault := parse(object)
		if fault == nil {
			t.values = append(t.values, values...)
			continue
		}
		t.addMisfit(c.texts[i], fault.Cause)
	}
	return t
}

func distinct[T comparable](values []T) int {
	seen := map[T]struct{}{}
	for _, v := range values {
		seen[v] = struct{}{}
	}
	return len(seen)
}

func meanBytes[T ~string](values []T) int {
	total := 0
	for _, v := range values {
		total += len(v)
	}
	return total / max(1, len(values))
}
