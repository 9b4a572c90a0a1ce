package changefmt

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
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
