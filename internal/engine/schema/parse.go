package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	errEmpty       = errors.New("empty")
	errEncoding    = errors.New("not valid UTF-8")
	errLongKeyword = fmt.Errorf("longer than the keyword limit of %d bytes", MaxKeywordBytes)
	errNotInt      = errors.New("not a whole number, such as 1234")
	errIntRange    = errors.New("outside the range of a 64-bit int")
	errNotFloat    = errors.New("not a number, such as 1234.5")
	errFloatRange  = errors.New("outside the range of a 64-bit float")
	errNotBool     = errors.New("not a bool: true, false, t, f, 1 or 0")
	errNotTime     = errors.New("not a time, such as 2026-01-31 or 2026-01-31T09:30:00+09:00")
	errYearZero    = errors.New("outside the years 1 to 9999, in the year 0 or before")
	errFarYear     = errors.New("outside the years 1 to 9999, in the year 10000 or after")
)

// Parse reads one value that is not missing. Text and keywords are taken
// exactly, and the other types ignore surrounding space. An error completes
// the sentence "the value is …".
func (t Type) Parse(text string) (Value, error) {
	switch t {
	case Int:
		return parseInt(strings.TrimSpace(text))
	case Float:
		return parseFloat(strings.TrimSpace(text))
	case Bool:
		return parseBool(strings.TrimSpace(text))
	case Time:
		return parseTime(strings.TrimSpace(text))
	case Place:
		return parsePlace(text)
	}
	switch {
	case text == "":
		return "", errEmpty
	case t == Keyword && len(text) > MaxKeywordBytes:
		return "", errLongKeyword
	case !utf8.ValidString(text):
		return "", errEncoding
	}
	return Value(text), nil
}

func parseInt(text string) (Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		return IntValue(n), nil
	}
	if _, err := parseFloat(text); errors.Is(err, errNotFloat) {
		return "", errNotInt
	}
	return parseWholeDecimal(text)
}

// parseWholeDecimal reads a well-formed decimal such as 31.0 or 3.1e1 by
// moving its point, since a float64 would round those above 2^53.
func parseWholeDecimal(text string) (Value, error) {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if strings.Trim(digits, "+-") == "" {
		return IntValue(0), nil
	}
	// An absent exponent reads as 0 and a huge one saturates, both as needed.
	shift, _ := strconv.ParseInt(exponent, 10, 24)
	zeros := len(whole) + int(shift) - len(digits)
	if zeros < 0 {
		return "", errNotInt
	}
	const enoughToOverflow = 19
	n, err := strconv.ParseInt(digits+strings.Repeat("0", min(zeros, enoughToOverflow)), 10, 64)
	if err != nil {
		return "", errIntRange
	}
	return IntValue(n), nil
}

func parseFloat(text string) (Value, error) {
	// ParseFloat alone would take NaN, Inf, hexadecimal and underscores.
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return "", errNotFloat
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return "", errFloatRange
	case err != nil:
		return "", errNotFloat
	}
	return FloatValue(f), nil
}

func parseBool(text string) (Value, error) {
	b, err := strconv.ParseBool(text)
	if err != nil {
		return "", errNotBool
	}
	return BoolValue(b), nil
}

func parseTime(text string) (Value, error) {
	t, err := time.Parse(timeLayout(text), strings.ToUpper(text))
	if err == nil {
		return timeInRange(t)
	}
	// A leap second is the start of the next minute, as in PostgreSQL.
	if at := len("2016-12-31T23:59"); len(text) > at && strings.HasPrefix(text[at:], ":60") {
		if t, err := time.Parse(timeLayout(text), strings.ToUpper(text[:at]+":59"+text[at+len(":60"):])); err == nil {
			return timeInRange(t.Add(time.Second))
		}
	}
	year, rest, _ := strings.Cut(strings.TrimLeft(text, "+-"), "-")
	dated := len(year) >= 4 && strings.Trim(year, "0123456789") == "" && strings.IndexByte(rest, '-') > 0
	switch {
	case text == "-infinity", dated && (digitsValue(year) == 0 || text[0] == '-' || strings.HasSuffix(text, " BC")):
		return "", errYearZero
	case text == "infinity", dated && digitsValue(year) > 9999:
		return "", errFarYear
	}
	return "", errNotTime
}

func timeInRange(t time.Time) (Value, error) {
	switch year := t.UTC().Year(); {
	case year < 1:
		return "", errYearZero
	case year > 9999:
		return "", errFarYear
	}
	return TimeValue(t), nil
}

// timeLayout picks the one layout that text could match, from its shape: a
// date, then perhaps a clock with or without seconds, then perhaps a zone.
func timeLayout(text string) string {
	if len(text) <= len(time.DateOnly) {
		return time.DateOnly
	}
	between, rest := "T", text[len(time.DateOnly)+1:]
	if text[len(time.DateOnly)] == ' ' {
		between = " "
	}
	clock, zone := time.TimeOnly, strings.TrimLeft(rest, "0123456789:.")
	if len(rest)-len(zone) <= len("15:04") {
		clock = "15:04"
	}
	zone, padded := strings.CutPrefix(zone, " ")
	pad := ""
	if padded {
		pad = " "
	}
	switch {
	case zone == "" || zone == "UTC":
	case len(zone) == len("+09"):
		zone = "Z07"
	case len(zone) == len("+0900"):
		zone = "Z0700"
	case len(zone) == len("+09:18:59"):
		zone = "Z07:00:00"
	default:
		zone = "Z07:00"
	}
	return time.DateOnly + between + clock + pad + zone
}
