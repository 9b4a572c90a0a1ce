package source

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// StandIns returns what a follower applies in place of a line that does not fit.
// The line may have been meant to hide someone, so they hide whoever it can be seen
// to be about. They never show anyone, and never delete.
func StandIns(s *schema.Schema, line []byte) []shardfmt.Change {
	from := idsAmong(valuesAt(line, "from"))
	op := opIn(line)
	switch op {
	case shardfmt.Link, shardfmt.Unblock:
		return nil
	case shardfmt.Block, shardfmt.Unlink:
		return separate(op, from, valuesAt(line, "to"))
	}
	return withhold(append(documentIDs(s, line), from...))
}

// opIn returns 0 unless a line names one op, and that is known.
func opIn(line []byte) shardfmt.Op {
	var names []string
	for _, value := range valuesAt(line, opKey) {
		names = append(names, strings.ToLower(string(value.text)))
	}
	names = slices.Compact(names)
	if len(names) != 1 || !slices.Contains(opNames, names[0]) {
		return 0
	}
	return shardfmt.Put + shardfmt.Op(slices.Index(opNames, names[0]))
}

// separate makes the block or the unlink that was meant. If it is unclear who was
// to be parted from whom, those who asked are hidden from everyone.
func separate(op shardfmt.Op, from []string, to []cell) []shardfmt.Change {
	if len(from) != 1 || len(to) == 0 {
		return withhold(from)
	}
	var changes []shardfmt.Change
	for _, other := range idsAmong(to) {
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
		if values := valuesAt(line, path); len(values) > 0 {
			return idsAmong(values)
		}
	}
	return nil
}

func idsAmong(values []cell) []string {
	var ids []string
	for i := range values {
		if checkID(&values[i]) == nil {
			ids = append(ids, string(values[i].text))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
