package journal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/shardfmt"
)

// A put is parsed by the schema that the index has when the put arrives. Meanwhile a build
// may be giving the index another schema, with columns that the old one ignores. The put
// must not lose those: one of them may say that the person is private. Yet its whole line
// cannot be stored either, since a column that no schema names may be a secret.
//
// So a put keeps its line only in memory, until it is committed. If the index has a new
// schema by then, the line is parsed again (Reread). If a build with a new schema is under
// way, it is parsed by that one too, and the journal keeps both records (ReadUpcoming).
// All of this holds for a patch too.

// Reread returns changes that were parsed by one schema as another reads them.
func Reread(from, to *schema.Schema, changes []shardfmt.Change) (_ []shardfmt.Change, err error) {
	if schema.ReadAlike(from, to) {
		return changes, nil
	}
	reread := rereader(from, to)
	changes = slices.Clone(changes)
	for i, c := range changes {
		if c.HasRecord() {
			if changes[i], err = reread(c); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// ReadUpcoming returns the patches of a batch and the last put of each id, as the schema of a
// build under way reads them. It returns nil if there is no such schema.
func ReadUpcoming(b shardfmt.Batch, upcoming *schema.Schema) (*shardfmt.Batch, error) {
	if upcoming == nil {
		return nil, nil
	}
	reread := rereader(b.Schema, upcoming)
	result := &shardfmt.Batch{Schema: upcoming}
	putLater := map[string]bool{}
	for _, c := range slices.Backward(b.Changes) {
		if !c.HasRecord() || c.Op == shardfmt.Put && putLater[c.ID] {
			continue
		}
		if c.Op == shardfmt.Put {
			putLater[c.ID] = true
		}
		again, err := reread(c)
		// The build may never be published, so a change that does not fit its schema is only left out here.
		switch {
		case errors.Is(err, errNoLine):
			return nil, err
		case err == nil && again.ID == c.ID:
			result.Changes = append(result.Changes, again)
		case c.Op == shardfmt.Patch: // It keeps its place, since replay pairs the patches by their order.
			result.Changes = append(result.Changes, shardfmt.Change{Op: shardfmt.Patch, ID: c.ID})
		}
	}
	slices.Reverse(result.Changes)
	return result, nil
}

var errNoLine = errors.New("a build is giving the index new fields, which a transform or a batch of this size cannot follow; try again when that build has ended")

// rereader returns what takes a put or a patch from one schema to another. One that has no line
// is converted from its record, if that has all that the other schema reads.
func rereader(from, to *schema.Schema) func(shardfmt.Change) (shardfmt.Change, error) {
	parser := changefmt.NewParser(to)
	convertChange := changeConverter(from, to)
	_, lacking := Converter(from, to)
	return func(c shardfmt.Change) (shardfmt.Change, error) {
		if c.Line == nil {
			if len(lacking) > 0 && mayHaveLostColumns(from, c) {
				return c, errNoLine
			}
			return convertChange(c)
		}
		again, misfit := parser.Parse(c.Line)
		if misfit != nil {
			misfit.File = fmt.Sprintf("the index has a new schema, and the document %q does not fit it", c.ID)
			return c, misfit
		}
		again.Line = c.Line
		return again, nil
	}
}

// mayHaveLostColumns reports whether a put or a patch may have said something of a field that its
// schema lacks. A put always does, if only that the field is empty.
func mayHaveLostColumns(s *schema.Schema, c shardfmt.Change) bool {
	if c.Op == shardfmt.Put {
		return true
	}
	p, err := shardfmt.DecodePartial(s.Fields, c.Record)
	return err != nil || p.Unread
}

// changeConverter is Converter for the record of a put or a patch.
func changeConverter(from, to *schema.Schema) func(shardfmt.Change) (shardfmt.Change, error) {
	convertRecord, _ := Converter(from, to)
	conversion := convert.NewConversion(from, to)
	return func(c shardfmt.Change) (_ shardfmt.Change, err error) {
		if c.Op == shardfmt.Put {
			c.Record, err = convertRecord(c.Record)
			return c, err
		}
		p, err := shardfmt.DecodePartial(from.Fields, c.Record)
		if err != nil {
			return c, err
		}
		if p, err = conversion.ConvertPatch(p); err != nil {
			return c, guard.Refuse("%w", err)
		}
		c.Record = p.Record()
		return c, nil
	}
}

// Converter returns what takes a stored record from one schema to another, and the fields of
// the other for which such a record has no values. The function is not safe for concurrent use.
func Converter(from, to *schema.Schema) (convertRecord func(shardfmt.Record) (shardfmt.Record, error), lacking []string) {
	conversion := convert.NewConversion(from, to)
	if schema.SameValues(from, to) {
		return func(rec shardfmt.Record) (shardfmt.Record, error) { return rec, nil }, conversion.Unknown()
	}
	return func(rec shardfmt.Record) (shardfmt.Record, error) {
		var old schema.Document
		if err := rec.Decode(&old, from.Fields); err != nil {
			return nil, err
		}
		d, err := conversion.Convert(&old)
		if err != nil {
			return nil, guard.Refuse("%w", err)
		}
		return shardfmt.AppendRecord(nil, d), nil
	}, conversion.Unknown()
}

// LackingHidingFields returns the fields by which one schema hides people, and for which
// a record of an earlier schema has no values.
func LackingHidingFields(from, to *schema.Schema) []string {
	_, lacking := Converter(from, to)
	return slices.DeleteFunc(query.HidingFields(to), func(field string) bool { return !slices.Contains(lacking, field) })
}
