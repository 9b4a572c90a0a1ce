package convert

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

var errArray = errors.New("an array, which only a keyword field with many: true takes")

// appendScalar appends the value of a cell, unless it spells a missing one.
func appendScalar(values []schema.Value, n *schema.Notation, c *rowfmt.Cell) ([]schema.Value, error) {
	text := c.Text
	switch {
	case c.Kind == rowfmt.Array:
		return values, errArray
	case c.Kind == rowfmt.Object:
		return values, rowfmt.ErrNested
	case n.Type == schema.Keyword:
		text = c.Trimmed()
		if c.With(text).Missing() {
			return values, nil
		}
	case !n.Type.IsText():
		text = bytes.TrimSpace(text)
		if rowfmt.SpellsNull(text) {
			return values, nil
		}
	}
	var v schema.Value
	var err error
	if c.Kind == rowfmt.Number && n.Type != schema.Time {
		v, err = n.Type.Parse(string(text)) // a JSON number never has a decimal comma
	} else {
		v, err = n.Parse(string(text))
	}
	if err != nil {
		return values, err
	}
	return append(values, v), nil
}

// appendList appends the distinct keywords of a cell, in their order.
func appendList(values []schema.Value, lists *rowfmt.ListParser, separator string, c *rowfmt.Cell) ([]schema.Value, error) {
	items, err := lists.Split(c, separator)
	if err != nil {
		return values, err
	}
	for i := range items {
		item := &items[i]
		if item.Missing() {
			continue
		}
		if item.Kind == rowfmt.Array {
			return values, rowfmt.ErrNested
		}
		if values, err = appendScalar(values, &schema.Notation{Type: schema.Keyword}, item); err != nil {
			return values, err
		}
	}
	return distinct(values), nil
}

// distinct drops every repeat of a value, in place.
func distinct(values []schema.Value) []schema.Value {
	const fewEnoughToScan = 32
	if len(values) > fewEnoughToScan {
		seen := make(map[schema.Value]bool, len(values))
		return slices.DeleteFunc(values, func(v schema.Value) bool {
			repeated := seen[v]
			seen[v] = true
			return repeated
		})
	}
	kept := values[:0]
	for _, v := range values {
		if !slices.Contains(kept, v) {
			kept = append(kept, v)
		}
	}
	return kept
}
