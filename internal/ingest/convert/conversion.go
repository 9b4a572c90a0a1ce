package convert

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// Conversion carries stored documents over to another schema. It is not safe for
// concurrent use.
type Conversion struct {
	// old is the fields that were stored, and then the id as one more.
	old []schema.Field
	to  *schema.Schema
	// sources has, for each new field, the positions of the old ones that give it values.
	// There are several if it joins them.
	sources [][]int
	lists   rowfmt.ListParser
	places  placeParser
}

// NewConversion gives each new field the values of the old one that has its name,
// or else that came from the same columns, or else of one for each of its columns.
func NewConversion(from, to *schema.Schema) *Conversion {
	c := &Conversion{old: append(slices.Clone(from.Fields), schema.Field{Name: from.ID, Type: schema.Keyword}), to: to}
	for _, f := range to.Fields {
		if i := from.FieldIndex(f.Name); i >= 0 {
			c.sources = append(c.sources, []int{i})
		} else {
			c.sources = append(c.sources, c.findColumns(f.Columns()))
		}
	}
	return c
}

// findColumns returns the old fields that hold some columns. It returns none if one column
// is lacking, since part of a name would pass for the whole.
func (c *Conversion) findColumns(columns schema.Columns) (sources []int) {
	if i := slices.IndexFunc(c.old, func(old schema.Field) bool { return slices.Equal(old.Columns(), columns) }); i >= 0 {
		return []int{i}
	}
	for _, column := range columns {
		i := slices.IndexFunc(c.old, func(old schema.Field) bool { return slices.Equal(old.Columns(), schema.Columns{column}) })
		if i < 0 {
			i = slices.IndexFunc(c.old, func(old schema.Field) bool { return old.Name == column })
		}
		if i < 0 {
			return nil
		}
		sources = append(sources, i)
	}
	return sources
}

// Unknown names the new fields that no old one gives values to.
func (c *Conversion) Unknown() (names []string) {
	for i, sources := range c.sources {
		if len(sources) == 0 {
			names = append(names, c.to.Fields[i].Name)
		}
	}
	return names
}

// Convert returns d under the new schema.
func (c *Conversion) Convert(d *schema.Document) (*schema.Document, error) {
	stored := append(slices.Clip(d.Values), []schema.Value{schema.Value(d.ID)})
	out := &schema.Document{ID: d.ID, Values: make([][]schema.Value, len(c.to.Fields))}
	for i, sources := range c.sources {
		var err error
		if f := &c.to.Fields[i]; f.Type == schema.Place && len(sources) > 1 {
			out.Values[i], err = c.joinPlace(stored, sources)
		} else {
			out.Values[i], err = c.gather(stored, sources, f)
		}
		if err != nil {
			return nil, fmt.Errorf("document %q: field %q: %w", d.ID, c.to.Fields[i].Name, err)
		}
	}
	return out, nil
}

// gather returns the values that some stored fields give a new one.
func (c *Conversion) gather(stored [][]schema.Value, sources []int, f *schema.Field) (out []schema.Value, err error) {
	for _, source := range sources {
		values, err := c.carry(stored[source], &c.old[source], f)
		if err != nil {
			return nil, err
		}
		out = append(out, values...)
	}
	if len(sources) > 1 {
		out = joinParts(out)
	}
	return out, nil
}

// joinPlace makes a place of two stored fields.
func (c *Conversion) joinPlace(stored [][]schema.Value, sources []int) ([]schema.Value, error) {
	var place coordinates
	for i, source := range sources {
		texts, err := c.carry(stored[source], &c.old[source], &schema.Field{Type: schema.Text})
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			if place[i], err = readDegrees(&rowfmt.Cell{Text: []byte(text)}); err != nil {
				return nil, fmt.Errorf("%s is %w", rowfmt.Quote(string(text)), err)
			}
		}
	}
	out, err := place.appendTo(nil)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", rowfmt.Quote(place.String()), err)
	}
	return out, nil
}

// carry converts the values of one field. If the type has changed, it writes the value
// as text and reads that as a build would.
func (c *Conversion) carry(values []schema.Value, old, f *schema.Field) (out []schema.Value, err error) {
	switch {
	case len(values) == 0 || old.Type == f.Type && old.Many == f.Many:
		return values, nil
	case len(values) > 1:
		return nil, fmt.Errorf("it has %d values, and may now have only one", len(values))
	}
	text := old.Type.Text(values[0])
	written := &rowfmt.Cell{Text: []byte(text), Kind: rowfmt.String}
	if old.Type == schema.Int || old.Type == schema.Float {
		written.Kind = rowfmt.Number
	}
	switch {
	case f.Many:
		out, err = appendList(nil, &c.lists, f.Separator, written)
	case f.Type == schema.Place:
		out, err = c.places.appendPlace(nil, written, nil)
	default:
		out, err = appendScalar(nil, &schema.Notation{Type: f.Type, Format: f.Format}, written)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w", rowfmt.Quote(text), err)
	}
	return out, nil
}

// AppendDocument writes a document as the row that its schema would read.
func AppendDocument(object []byte, s *schema.Schema, d *schema.Document) ([]byte, error) {
	object, err := appendMember(append(object, '{'), s.ID, d.ID)
	if err != nil {
		return nil, err
	}
	for i, field := range s.Fields {
		values := d.Values[i]
		if len(values) == 0 || field.Name == s.ID {
			continue
		}
		var value any
		switch {
		case field.Many:
			value = values
		case field.Type == schema.Place && strings.HasSuffix(field.Name, positionKey):
			// Beside a type of Point, a pair would be read back with its longitude first.
			value = map[string]float64{"lat": values[0].Point().Lat, "lng": values[0].Point().Lng}
		default:
			value = field.Type.Decode(values[0])
		}
		if object, err = appendMember(append(object, ','), field.Name, value); err != nil {
			return nil, err
		}
	}
	return append(object, '}'), nil
}

func appendMember(object []byte, name string, value any) ([]byte, error) {
	object, err := jsontext.AppendQuote(object, name)
	if err != nil {
		return nil, err
	}
	if text, ok := value.(string); ok {
		return jsontext.AppendQuote(append(object, ':'), text)
	}
	encoded, err := json.Marshal(value)
	return append(append(object, ':'), encoded...), err
}
