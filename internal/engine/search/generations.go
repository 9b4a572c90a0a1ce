package search

import (
	"strconv"
	"strings"
)

// Each index numbers its own generations. Through an alias, a generation therefore
// names its index too, as in "people-v2:7", and that of a batch of changes names
// every index that took it, as in "people-v1:31,people-v2:7".

// Qualify returns a generation of an index as an alias gives it.
func Qualify(index, generation string) string { return index + ":" + generation }

// GenerationUnder names a generation of an index for someone who asked for that
// index, or for an alias.
func GenerationUnder(asked, index string, generation uint64) string {
	number := strconv.FormatUint(generation, 10)
	if asked == index {
		return number
	}
	return Qualify(index, number)
}

// IsQualified reports whether a generation names any index.
func IsQualified(generation string) bool { return strings.Contains(generation, ":") }

// GenerationOf returns the part of a generation that concerns an index. One that
// names no index concerns any.
func GenerationOf(index, generation string) (number string, ok bool) {
	if !IsQualified(generation) {
		return generation, true
	}
	for part := range strings.SplitSeq(generation, ",") {
		if number, ok := strings.CutPrefix(part, index+":"); ok {
			return number, true
		}
	}
	return "", false
}

// IndexesIn returns the indexes that a generation names, or else the one that was asked.
func IndexesIn(asked, generation string) (indexes []string) {
	if !IsQualified(generation) {
		return []string{asked}
	}
	for part := range strings.SplitSeq(generation, ",") {
		index, _, _ := strings.Cut(part, ":")
		indexes = append(indexes, index)
	}
	return indexes
}
