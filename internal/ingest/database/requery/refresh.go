package requery

import (
	"context"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// batchSize is the most values or rows that a cdc.View is given at once.
	batchSize = 1000
	// entryBytes is the size at which an entry is complete.
	entryBytes = 1 << 20
)

// refresher reads the present state of all that one round has touched.
type refresher struct {
	plan  *cdc.Plan
	view  cdc.View
	found *spool[changelog.Entry]
	// entry is the one being filled, and bytes its size.
	entry changelog.Entry
	bytes int
	at    time.Time
	// bulk is set from the first entry that is bulk on.
	bulk bool
}

// run adds the round's entries to f.found. A large round reaches the index in parts, so the changes to
// edges and blocks that hide people come before the documents, and those that show people after them.
func (f *refresher) run(ctx context.Context, round *touched) error {
	f.at = round.at
	var showing [][]byte
	for i, w := range f.plan.Watches {
		if w.Part == cdc.Documents {
			continue
		}
		changes, err := f.readPairs(ctx, w.Part, round.rows[i].sorted(), round.cascades[i].sorted())
		if err != nil {
			return err
		}
		// One entry is never committed in parts, so a block that is lifted and made again has no gap.
		if len(changes.clearing)+len(changes.hiding) > 0 {
			f.found.add(changelog.Entry{Changes: changes.clearing, Lines: changes.hiding, At: f.at})
		}
		showing = append(showing, changes.showing...)
	}
	if err := f.readDocuments(ctx, round); err != nil {
		return err
	}
	for _, line := range showing {
		f.addLine(line)
	}
	f.flush()
	f.found.add(round.end())
	return nil
}

func (f *refresher) addLine(line []byte) {
	f.entry.Lines = append(f.entry.Lines, line)
	f.grow(len(line))
}

func (f *refresher) addRemoved(id string) {
	f.entry.Changes = append(f.entry.Changes, shardfmt.Change{Op: shardfmt.Remove, ID: id})
	f.grow(len(id))
}

func (f *refresher) grow(bytes int) {
	if f.bytes += bytes; f.bytes >= entryBytes {
		f.flush()
	}
}

func (f *refresher) flush() {
	if f.bytes > 0 {
		f.entry.At = f.at
		f.entry.Bulk = f.bulk
		f.found.add(f.entry)
	}
	f.entry = changelog.Entry{}
	f.bytes = 0
}

// isID reports whether an index could have some text as an id.
func isID(text string) bool { return text != "" && len(text) <= schema.MaxIDBytes }

// lineOf returns a change line, given the JSON of its other members.
func lineOf(op shardfmt.Op, members ...[]byte) []byte {
	return slices.Concat([]byte(`{"op":"`+op.String()+`"`), slices.Concat(members...), []byte("}"))
}

func idMember(key, id string) []byte { return rowjson.AppendString([]byte(`,"`+key+`":`), []byte(id)) }

func deleteLine(id string) []byte { return lineOf(shardfmt.Delete, idMember("id", id)) }
