package schema

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Format says how to read a number or a date that could be read in two ways, such as
// 1,234 or 01/02/2026.
type Format string

// The formats of int and float fields, and those of time fields.
const (
	DecimalPoint Format = "decimal_point"
	DecimalComma Format = "decimal_comma"

	DayFirst     Format = "dmy"
	MonthFirst   Format = "mdy"
	YearFirst    Format = "ymd"
	EpochSeconds Format = "epoch_s"
	EpochMillis  Format = "epoch_ms"
	EpochMicros  Format = "epoch_us"
	EpochNanos   Format = "epoch_ns"
)

var (
	formats = map[Type][]Format{
		Int:   {DecimalPoint, DecimalComma},
		Float: {DecimalPoint, DecimalComma},
		Time:  {DayFirst, MonthFirst, YearFirst, EpochSeconds, EpochMillis, EpochMicros, EpochNanos},
	}
	epochUnits = map[Format]time.Duration{
		EpochSeconds: time.Second, EpochMillis: time.Millisecond, EpochMicros: time.Microsecond, EpochNanos: time.Nanosecond,
	}
)

func (l *loader) format(n node, t Type) Format {
	f, known := Format(l.Text(n, "")), formats[t]
	switch {
	case f == "" || slices.Contains(known, f):
	case known == nil:
		l.Fail(n, "only an int, float or time field has a format")
	default:
		l.Fail(n, "unknown format %q; those of the type %s are %v", f, t, known)
	}
	return f
}

// Notation reads one column of one file as people write it, where Type.Parse
// takes only the plain forms.
type Notation struct {
	Type   Type
	Format Format
	// CommaLikely is set for a file that seems to come from a country where decimal
	// commas are usual. There 1.234 may mean 1234, so it counts as ambiguous.
	CommaLikely bool
	// mark is the decimal mark that the column has used so far.
	mark byte
}

// Parse reads the column's next value. Its errors are like those of
// Type.Parse, and never quote the value, so that equal faults can be counted together.
func (n *Notation) Parse(text string) (Value, error) {
	switch n.Type {
	case Int, Float:
		return n.number(narrow(text))
	case Time:
		return readTime(narrow(text), n.Format)
	default:
		return n.Type.Parse(text)
	}
}

// narrow trims text and turns its typographic and full-width signs into ASCII.
func narrow(text string) string {
	const fullWidthOffset = '！' - '!'
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return strings.TrimSpace(text)
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case '！' <= r && r <= '～':
			return r - fullWidthOffset
		case r == '−':
			return '-'
		case r == '’':
			return '\''
		case r == '\u00a0' || r == '\u2009' || r == '\u202f' || r == '\u3000':
			return ' '
		}
		return r
	}, text)
	return strings.TrimSpace(text)
}

// LooseName is the same for names that differ only in case, in width or in
// what stands between their words. An underscore in front counts, since _id is
// not id.
func LooseName(name string) string {
	name = strings.ToLower(strings.Trim(norm.NFKC.String(name), "#\" \t\ufeff"))
	words := strings.TrimLeft(name, "_")
	return name[:len(name)-len(words)] + strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, words)
}
