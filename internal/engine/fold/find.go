package fold

import (
	"strings"
	"unicode/utf8"
)

// Find returns the byte ranges of original in which any of the folded terms
// occurs, in order, with those that touch or overlap merged. A range holds whole
// clusters, so it never separates a character from its marks.
func Find(original string, terms []string) [][2]int {
	t := Text{origins: make([]int, 0, len(original))}
	t.Set(original)
	folded := string(t.Runes)

	// longest[i] is the length in runes of the longest term that occurs at folded[i].
	var longest []int
	for _, term := range terms {
		length := utf8.RuneCountInString(term)
		for at := 0; at < len(folded); at++ {
			skip := strings.Index(folded[at:], term)
			if skip < 0 {
				break
			}
			if longest == nil {
				longest = make([]int, len(folded))
			}
			at += skip
			longest[at] = max(longest[at], length)
		}
	}
	if longest == nil {
		return nil
	}

	var ranges [][2]int
	at := 0
	for i, r := range t.Runes {
		if length := longest[at]; length > 0 {
			if start := t.origins[i]; ranges == nil || start > ranges[len(ranges)-1][1] {
				ranges = append(ranges, [2]int{start, start})
			}
			end := &ranges[len(ranges)-1][1]
			if last := t.origins[i+length-1]; last >= *end {
				*end = clusterEnd(original, last)
			}
		}
		at += utf8.RuneLen(r)
	}
	return ranges
}
