package changefmt

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// StandIns returns what a follower applies in place of a line that does not fit.
// The line may have been meant to hide someone, so the changes returned hide whoever it
// can be seen to be about. They never make anyone visible, and never delete.
func StandIns(s *schema.Schema, line []byte) []shardfmt.Change {
	from := rowfmt.ValidIDs(rowfmt.ValuesAt(line, "from"))
	op := opIn(line)
	switch op {
	case shardfmt.Link, shardfmt.Unblock:
		return nil
	case shardfmt.Block, shardfmt.Unlink:
		return separate(op, from, rowfmt.ValuesAt(line, "to"))
	}
	return withhold(append(documentIDs(s, line), from...))
}

// opIn returns 0 unless a line names one op, and that is known.
func opIn(line []byte) shardfmt.Op {
	var names []string
	for _, value := range rowfmt.ValuesAt(line, opKey) {
		names = append(names, strings.ToLower(string(value.Text)))
	}
	names = slices.Compact(names)
	if len(names) != 1 {
		return 0
	}
	return opCalled(names[0])
}

// separate makes the block or the unlink that was meant. If it is unclear who was
// to be parted from whom, those who asked are hidden from everyone.
func separate(op shardfmt.Op, from []string, to []rowfmt.Cell) []shardfmt.Change {
	if len(from) != 1 || len(to) == 0 {
		return withhold(from)
	}
	var changes []shardfmt.Change
	for _, other := range rowfmt.ValidIDs(to) {
		if other != from[0] {
			changes = append(changes, shardfmt.Change{Op: op, ID: from[0], To: other})
		}
	}
	return changes
}

func withhold(ids []string) []shardfmt.Change {
	var changes []shardfmt.Change
	for _, id := range ids {
		changes = append(changes, shardfmt.Change{Op: shardfmt.Withhold, ID: id})
	}
	return changes
}

// documentIDs looks for an id where a put has it, and then where a delete has it.
func documentIDs(s *schema.Schema, line []byte) []string {
	for _, path := range []string{"doc." + s.ID, "id", s.ID} {
		if values := rowfmt.ValuesAt(line, path); len(values) > 0 {
			return rowfmt.ValidIDs(values)
		}
	}
	return nil
}
