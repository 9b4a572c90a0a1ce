package promises

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/testkit/manual"
)

// matches returns the first group of every match.
func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// words returns the distinct identifiers in a text.
func words(text string) []string {
	all := matches(`(\w+)`, text)
	slices.Sort(all)
	return slices.Compact(all)
}

// manualWords returns the identifiers in the manual's spans and blocks of code.
func manualWords() []string {
	var code []string
	for _, page := range sure(manual.Read(root)) {
		code = append(code, page.Spans...)
		for _, block := range page.Blocks {
			code = append(code, block.Text)
		}
	}
	return words(strings.Join(code, " "))
}

// documented returns the lines whose names end in an identifier that the manual has.
func documented(lines []string) (kept []string) {
	shown := manualWords()
	for _, line := range lines {
		parts := matches(`(\w+)`, nameOf(line))
		if slices.Contains(shown, parts[len(parts)-1]) {
			kept = append(kept, line)
		}
	}
	return kept
}
