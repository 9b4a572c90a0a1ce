package indexer

import (
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/catalog"
	"github.com/tsute-search/tsute/internal/schema"
	"github.com/tsute-search/tsute/internal/shardfmt"
	"github.com/tsute-search/tsute/internal/source"
)

// join returns the changes of some batches, with records that follow s. A put that
// does not fit s is an error, unless a later change makes it void.
func join(s *schema.Schema, batches ...catalog.Batch) (changes []shardfmt.Change, _ error) {
	misfits := map[string]error{}
	for _, b := range batches {
		var conversion *source.Conversion
		if !schema.SameValues(b.Schema, s) {
			conversion = source.NewConversion(b.Schema, s)
		}
		changes = slices.Grow(changes, len(b.Changes))
		for _, c := range b.Changes {
			if c.Op == shardfmt.Put || c.Op == shardfmt.Delete || c.Op == shardfmt.Withhold {
				delete(misfits, c.ID)
			}
			if c.Op == shardfmt.Put && conversion != nil {
				var err error
				if c.Record, err = convert(conversion, c.Record, b.Schema.Fields); err != nil {
					misfits[c.ID] = err
					continue
				}
			}
			changes = append(changes, c)
		}
	}
	if len(misfits) > 0 {
		return nil, misfits[slices.Min(slices.Collect(maps.Keys(misfits)))]
	}
	return changes, nil
}

func convert(c *source.Conversion, rec shardfmt.Record, fields []schema.Field) (shardfmt.Record, error) {
	var old schema.Document
	if err := rec.Decode(&old, fields); err != nil {
		return nil, err
	}
	d, err := c.Convert(&old)
	if err != nil {
		return nil, err
	}
	return shardfmt.AppendRecord(nil, d), nil
}
