package inspect

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// chooseList tries arrays, and then cells with a separator between labels.
func (g *guess) chooseList() bool {
	c := g.column
	many := func(separator string) *trial {
		return c.try(schema.Field{Type: schema.Keyword, Many: true, Separator: separator})
	}
	if slices.ContainsFunc(c.cells, func(cell []byte) bool { return cell[0] == '[' }) {
		g.trial, g.note = many("|"), ""
		return true
	}
	if c.name.is(namedName) || c.name.is(namedProse) {
		return false
	}
	if c.share(looksArray.MatchString) > most {
		if t := many("|"); t.fits() {
			g.trial, g.note = t, ""
			return true
		}
	}
	listed := c.name.is(namedList)
	for _, separator := range []string{"|", ";", ",", "、"} {
		share := c.share(func(text string) bool { return strings.Contains(text, separator) })
		// Commas also come in "Portland, OR", which always has the same parts.
		if share == 0 || !listed && (share < 0.1 || separator == "," && (share == 1 || c.name.is(namedCategory) || g.note != "")) {
			continue
		}
		if t := many(separator); t.fits() && meanBytes(t.values) <= labelBytes && (listed || separator == "|" || repetitive(t.values)) {
			g.trial, g.note = t, ""
			return true
		}
	}
	if listed {
		g.trial = many("|")
	}
	return listed && g.fits()
}
