package indexer

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/shardfmt"
)

// A put is read by the schema that the index has when it arrives. If the index is
// getting another, the put must not lose the columns that only the new one names:
// one of them may say that the person is private. Yet columns that no schema names
// are never stored, since they may be secrets. So while a put is being committed it
// is read again from its line, by whichever schemas it turns out to need, and the
// journal keeps a reading for the build under way.

// readAs returns the changes of a batch as a schema reads them.
func readAs(s *schema.Schema, b *Batch, changes []shardfmt.Change) ([]shardfmt.Change, error) {
	if schema.ReadAlike(b.Schema, s) {
		return changes, nil
	}
	again := newRereader(b.Schema, s)
	read := slices.Clone(changes)
	for i, c := range read {
		if c.Op != shardfmt.Put {
			continue
		}
		var err error
		if read[i], err = again.read(c); err != nil {
			return nil, err
		}
	}
	return read, nil
}

// readUpcoming returns the Upcoming of some changes that follow a schema.
func readUpcoming(upcoming, s *schema.Schema, changes []shardfmt.Change) (*shardfmt.Batch, error) {
	if upcoming == nil {
		return nil, nil
	}
	again := newRereader(s, upcoming)
	b, seen := &shardfmt.Batch{Schema: upcoming}, map[string]bool{}
	for _, c := range slices.Backward(changes) {
		if c.Op != shardfmt.Put || seen[c.ID] {
			continue
		}
		seen[c.ID] = true
		// The build may never be published, so a put that does not fit it is not refused.
		switch put, err := again.read(c); {
		case errors.Is(err, errNoLine):
			return nil, err
		case err == nil && put.ID == c.ID:
			b.Changes = append(b.Changes, put)
		}
	}
	return b, nil
}

var errNoLine = errors.New("a build is giving the index new fields, which a transform or a batch of this size cannot follow; try again when that build has ended")

// rereader takes puts from one schema to another.
type rereader struct {
	from       *schema.Schema
	parser     *changefmt.Parser
	conversion *convert.Conversion
}

func newRereader(from, to *schema.Schema) rereader {
	return rereader{from, changefmt.NewParser(to), convert.NewConversion(from, to)}
}

func (r rereader) read(put shardfmt.Change) (_ shardfmt.Change, err error) {
	if put.Line == nil {
		if len(r.conversion.Unknown()) > 0 {
			return put, errNoLine
		}
		put.Record, err = convertRecord(r.conversion, put.Record, r.from.Fields)
		return put, err
	}
	again, misfit := r.parser.Parse(put.Line)
	if misfit != nil {
		misfit.File = fmt.Sprintf("the index has a new schema, and the document %q does not fit it", put.ID)
		return put, misfit
	}
	again.Line = put.Line
	return again, nil
}

// join returns the changes of some batches of the journal, with records that follow
// the work's schema. A put that does not fit it is an error, unless a later change
// makes it void. One that lacks a field by which the rule hides people is withheld.
func (w *work) join(batches []shardfmt.Batch) (changes []shardfmt.Change, _ error) {
	misfits := map[string]error{}
	for _, b := range batches {
		carry := w.carrierOf(b)
		changes = slices.Grow(changes, len(b.Changes))
		for _, c := range b.Changes {
			if c.Op == shardfmt.Put || c.Op == shardfmt.Delete || c.Op == shardfmt.Withhold {
				delete(misfits, c.ID)
				delete(w.withheld, c.ID)
			}
			if c.Op == shardfmt.Put {
				var err error
				if c, err = carry(c); err != nil {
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

// carrierOf returns what takes a put of a batch to the work's schema.
func (w *work) carrierOf(b shardfmt.Batch) func(shardfmt.Change) (shardfmt.Change, error) {
	upcoming := map[string]shardfmt.Change{}
	if b.Upcoming != nil && schema.ReadAlike(b.Upcoming.Schema, w.schema) {
		for _, put := range b.Upcoming.Changes {
			upcoming[put.ID] = put
		}
	} else if schema.SameValues(b.Schema, w.schema) {
		return func(put shardfmt.Change) (shardfmt.Change, error) { return put, nil }
	}
	conversion := convert.NewConversion(b.Schema, w.schema)
	mayBeHidden := len(unknownHidingFields(conversion, w.schema)) > 0
	return func(put shardfmt.Change) (_ shardfmt.Change, err error) {
		if read, ok := upcoming[put.ID]; ok {
			return read, nil
		}
		if mayBeHidden {
			w.withheld[put.ID] = true
			return shardfmt.Change{Op: shardfmt.Withhold, ID: put.ID}, nil
		}
		put.Record, err = convertRecord(conversion, put.Record, b.Schema.Fields)
		return put, err
	}
}

// unknownHidingFields returns the fields by which a schema hides people, and for which
// a conversion to it has no source.
func unknownHidingFields(c *convert.Conversion, to *schema.Schema) []string {
	return slices.DeleteFunc(query.HidingFields(to), func(field string) bool { return !slices.Contains(c.Unknown(), field) })
}

// noticeWithheld names the people whom a replay has taken out of search.
func (w *work) noticeWithheld() {
	const mostNamed = 20
	if len(w.withheld) == 0 {
		return
	}
	ids := slices.Sorted(maps.Keys(w.withheld))
	w.notice(fmt.Sprintf("warning: %s out of search until put again, for their last put does not fit, lacks a field that the visibility rule reads, or disagrees with newer input about one; the first ids are %q",
		english.Plural(len(ids), "person is", "people are"), ids[:min(len(ids), mostNamed)]))
}

func convertRecord(c *convert.Conversion, rec shardfmt.Record, fields []schema.Field) (shardfmt.Record, error) {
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
