package inspect

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// tryList returns the trial of the column as a list, or nil if it is not one. It tries
// arrays, and then cells with a separator between labels.
func (c *column) tryList(nearlyScalar bool) *trial {
	many := func(separator string) *trial {
		return c.try(schema.Field{Type: schema.Keyword, Many: true, Separator: separator})
	}
	if slices.ContainsFunc(c.cells, func(cell []byte) bool { return cell[0] == '[' }) {
		return many("|")
	}
	if c.name.is(namedName) || c.name.is(namedProse) {
		return nil
	}
	if c.share(looksArray.MatchString) > most {
		if t := many("|"); t.fits() {
			return t
		}
	}
	named := c.name.is(namedList)
	for _, separator := range []string{"|", ";", ",", "、"} {
		share := c.share(func(text string) bool { return strings.Contains(text, separator) })
		// A comma also comes in "1,234", and in "Portland, OR", where every value has one.
		otherComma := separator == "," && (share == 1 || c.name.is(namedCategory) || nearlyScalar)
		if share == 0 || !named && (share < 0.1 || otherComma) {
			continue
		}
		if t := many(separator); t.fits() && meanBytes(t.values) <= labelBytes && (named || separator == "|" || repetitive(t.values)) {
			return t
		}
	}
	if named {
		if t := many("|"); t.fits() {
			return t
		}
	}
	return nil
}
