package changefmt

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// objectOpening matches the start of a JSON object, up to its first value.
var objectOpening = regexp.MustCompile(`\{\s*"([^"{]*)"\s*:`)

// maxBrokenObjects bounds the work on one line, since each may be read to the line's end.
const maxBrokenObjects = 100

// padding is what may lie between changes that have run together.
const padding = rowfmt.Space + "\x00" + rowfmt.ByteOrderMark

// Split cuts apart changes that share a line, as they do when a writer dies
// before the end of a line and the next one appends to it. Each fragment is a whole
// change or what is left of one. A line of valid JSON is one fragment.
func Split(line []byte) [][]byte {
	var fragments [][]byte
	var parser rowfmt.JSONParser
	var row rowfmt.Row
	start := 0
	cutAt := func(end int) {
		if fragment := bytes.Trim(line[start:end], padding); len(fragment) > 0 {
			fragments = append(fragments, fragment)
		}
		start = end
	}
	for at, broken := 0, 0; broken < maxBrokenObjects; {
		match := objectOpening.FindSubmatchIndex(line[at:])
		if match == nil {
			break
		}
		firstKey := string(line[at+match[2] : at+match[3]])
		at += match[0]
		object, err := parser.FirstValue(line[at:])
		if err != nil {
			if firstKey == opKey {
				cutAt(at)
			}
			broken++
			at++
			continue
		}
		end := at + len(object)
		parser.Parse(&row, 0, object)
		if endsChange(line[end:]) && slices.Contains(row.Names(), opKey) {
			cutAt(at)
			cutAt(end)
		}
		at = end
	}
	cutAt(len(line))
	return fragments
}

// endsChange reports whether the rest of a line is nothing or another change. An
// object inside a document is followed by a comma or a closing bracket instead.
func endsChange(rest []byte) bool {
	rest = bytes.TrimLeft(rest, padding)
	return len(rest) == 0 || rest[0] == '{'
}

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

// documentIDs looks for an id where a put or a patch has it, and then where a delete has it.
func documentIDs(s *schema.Schema, line []byte) []string {
	for _, path := range []string{"doc." + s.ID, "id", s.ID} {
		if values := rowfmt.ValuesAt(line, path); len(values) > 0 {
			return rowfmt.ValidIDs(values)
		}
	}
	return nil
}
