package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

const (
	// most is the share of its values that must have a trait for a column to have it.
	most = 0.8
	// A label, such as a region or a tag, is this short on average.
	labelBytes = 40
	// A column of 0 and 1 is taken for bools only if it has this many values, since a
	// shorter one may well be a count.
	rowsToTellFlag = 20
	// A number is taken for a time only if that puts it within these years.
	firstEpochYear, lastEpochYear = 1980, 2100
)

// guess is the field that a column becomes.
type guess struct {
	*trial
	column *column
	// parts are the columns that the field joins, in order, if it joins any.
	parts []*column
	// note is for the reader of the schema. What it takes from the input is quoted.
	note string
	// omitted leaves the field commented out.
	omitted bool
}

func guessField(c *column) *guess {
	g := &guess{column: c}
	g.chooseType()
	// A flag or a time, such as email_verified, gives nothing away.
	private := g.field.Type != schema.Bool && g.field.Type != schema.Time
	switch {
	case private && c.secret():
		g.omit("looks like a secret, which whoever searches would see")
	case private && c.contact():
		g.omit("looks like contact details, which whoever searches would see")
	case strings.TrimSpace(c.path) == "":
		g.omit("the column has no name")
	case c.nested:
		g.omit("an object in some rows and a plain value in others")
	case len(c.cells) == 0:
		g.omit("no value in the sample")
	case g.misfits > 0:
		g.omit(fmt.Sprintf("fits no type: a value is %v", g.cause))
	}
	return g
}

func (g *guess) omit(why string) { g.omitted, g.note = true, why }

func (c *column) secret() bool {
	return namedSecret.MatchString(c.name.path) || slices.ContainsFunc(c.texts, looksSecret.MatchString)
}

func (c *column) contact() bool {
	return c.name.is(namedContact) || c.share(looksContact.MatchString) > 1-most || c.holdsAddresses()
}

// isCode reports whether any digits in the column are a label and not an amount.
func (c *column) isCode() bool {
	return c.name.is(namedCode) && !c.name.is(namedCount) || c.name.is(namedPersonID) || c.name.is(namedPostcode) ||
		slices.ContainsFunc(c.texts, looksPadded.MatchString)
}

// chooseType sets g.trial. It tries the scalars, then a place, then lists, then a name, then keyword, and then text.
func (g *guess) chooseType() {
	c := g.column
	mayBeScalar := !c.isCode() && !c.name.is(namedList)
	if mayBeScalar && g.chooseScalar() {
		return
	}
	if g.note == "" && g.choosePlace() {
		return
	}
	// A note means that the values are nearly numbers or times, which are not for searching.
	nearlyScalar := g.note != ""
	isName := c.holdsNames() && !nearlyScalar
	if list := c.tryList(nearlyScalar); list != nil {
		g.trial, g.note = list, ""
		g.field.Searchable = isName
		return
	}
	if isName {
		g.trial = c.try(schema.Field{Type: schema.Name, Weight: nameWeights[c.heading.kind]})
		return
	}
	g.trial = c.try(schema.Field{Type: schema.Keyword})
	if g.misfits == 0 && (nearlyScalar || c.holdsLabels()) {
		return
	}
	g.trial = c.try(schema.Field{Type: schema.Text})
}

// holdsNames reports whether the header promises names that deserve forgiving, and the values agree.
func (c *column) holdsNames() bool {
	if nameWeights[c.heading.kind] == 0 || c.share(looksURL.MatchString) > most {
		return false
	}
	return c.heading.explicit || c.heading.kind == handle || c.share(looksReference.MatchString) <= most
}

// holdsLabels reports whether strings are better filtered on than searched.
func (c *column) holdsLabels() bool {
	switch n := c.name; {
	case c.heading.kind == title:
		return false
	case n.is(namedCategory), n.is(namedCode), n.is(namedPostcode), c.share(looksURL.MatchString) > most:
		return true
	case c.heading.explicit, n.is(namedProse):
		return false
	}
	return len(c.texts) > 0 && meanBytes(c.texts) <= labelBytes && (repetitive(c.texts) || c.share(looksToken.MatchString) > most)
}

func repetitive[T comparable](values []T) bool { return 2*distinct(values) <= len(values) }

// scalars are the types to try, narrowest first, each with the two ways in
// which its values may be written.
var scalars = []struct {
	t        schema.Type
	formats  [2]schema.Format
	question string
}{
	{t: schema.Bool},
	{schema.Int, [2]schema.Format{schema.DecimalPoint, schema.DecimalComma}, "decimals or thousands in %s?"},
	{schema.Float, [2]schema.Format{schema.DecimalPoint, schema.DecimalComma}, "decimals or thousands in %s?"},
	{schema.Time, [2]schema.Format{schema.DayFirst, schema.MonthFirst}, "does the day or the month come first in %s?"},
}

// chooseScalar sets g.trial if one of the scalars fits. If one would fit, but for an
// ambiguous format or a few bad values, it leaves a note and returns false.
func (g *guess) chooseScalar() bool {
	c := g.column
	var nearest *trial
	for _, s := range scalars {
		plain := c.try(schema.Field{Type: s.t})
		if s.t == schema.Bool && !c.holdsBools(plain) {
			continue
		}
		// a and b are the trials under each of the two formats.
		a, b := plain, plain
		if s.question != "" {
			a = c.try(schema.Field{Type: s.t, Format: s.formats[0]})
			b = c.try(schema.Field{Type: s.t, Format: s.formats[1]})
		}
		switch {
		// A date such as 13/01/2026 needs no format, but gets one, as a later row may be ambiguous.
		case plain.fits() && (s.t != schema.Time || a.fits() == b.fits()):
			g.trial = plain
		case s.t == schema.Int && a.fits() != b.fits():
			continue // 1.234 is whole only by one reading
		case a.fits() && b.fits():
			g.note = fmt.Sprintf(s.question+" Write type: %s with format: %s or %s", quote(plain.example), s.t, s.formats[0], s.formats[1])
			return false
		case a.fits():
			g.trial = a
		case b.fits():
			g.trial = b
		default:
			if len(plain.values) > plain.misfits && (nearest == nil || plain.misfits < nearest.misfits) {
				nearest = plain
			}
			continue
		}
		if s.t == schema.Int || s.t == schema.Float {
			g.refineNumber()
		}
		return true
	}
	if nearest != nil {
		g.note = fmt.Sprintf("would be of type %s but for %d of %d values, such as %s", nearest.field.Type, nearest.misfits, len(c.cells), quote(nearest.example))
	}
	return false
}

// holdsBools tells bools from counts of 0 and 1, and from a gender of f.
func (c *column) holdsBools(t *trial) bool {
	spelled := func(text string) bool { return len(strings.TrimSpace(text)) > 1 }
	letter := func(text string) bool { return text != "0" && text != "1" }
	switch {
	case c.name.is(namedFlag):
		return true
	case c.name.is(namedCount), c.name.is(namedMerit):
		return false
	}
	return c.share(spelled) == 1 || distinct(t.values) == 2 && (len(t.values) >= rowsToTellFlag || c.share(letter) == 1)
}

// refineNumber turns numbers into times if their name and size say so, and keeps
// a float from rounding long runs of digits.
func (g *guess) refineNumber() {
	c := g.column
	if c.name.is(namedTime) {
		for _, format := range []schema.Format{schema.YearFirst, schema.EpochSeconds, schema.EpochMillis, schema.EpochMicros, schema.EpochNanos} {
			t := c.try(schema.Field{Type: schema.Time, Format: format})
			if t.fits() && slices.Min(t.values).Time().Year() >= firstEpochYear && slices.Max(t.values).Time().Year() <= lastEpochYear {
				g.trial = t
				return
			}
		}
	}
	if g.field.Type == schema.Float && c.share(looksWhole.MatchString) == 1 {
		g.trial = c.try(schema.Field{Type: schema.Keyword})
		g.note = "too many digits for an int"
	}
}

// tryList returns the trial of the column as a list, or nil if it is not one. It tries
// arrays, and then cells with a separator between labels.
func (c *column) tryList(nearlyScalar bool) *trial {
	many := func(separator string) *trial {
		return c.try(schema.Field{Type: schema.Keyword, Many: true, Separator: separator})
	}
	if slices.ContainsFunc(c.cells, func(cell []byte) bool { return cell[0] == '[' }) {
		return many("|")
	}
	// The comma of "Acme, Inc." or "Director, Sales" separates nothing.
	if c.heading.kind != noName && !c.name.is(namedList) || c.name.is(namedProse) {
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
