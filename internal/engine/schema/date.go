package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	errDayOrMonth = errors.New("ambiguous, as its day or its month may come first; give the field format: dmy or format: mdy")
	errOtherOrder = errors.New("not a date in the order that the field's format says")
	errShortYear  = errors.New("ambiguous, as its year lacks the century; write all four digits")
	errBareNumber = errors.New("a number, not a date; give the field format: epoch_s, epoch_ms, epoch_us or epoch_ns, or ymd for 20260131")
	errDayNumber  = errors.New("a number, perhaps a spreadsheet's count of days; format the column as dates before saving it")
	errZoneName   = errors.New("ambiguous, as time zones share abbreviations; write an offset, such as +09:00")
)

// writtenTime matches, in capitals, a weekday, the three parts of a date, a
// clock and a zone. It is compiled on first use, so that a search does not pay for it.
var writtenTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?` +
		`(\d+|[A-Z]{3,9})(?:ST|ND|RD|TH)?[-/. 年년] ?(\d{1,2}|[A-Z]{3,9})(?:ST|ND|RD|TH)?[-/., 月월] ?(\d+)[.日일]?(?: ?\(\pL\))?` +
		`(?:(?:T|,? +|\b)(\d{1,2})[:時时](\d{1,2})(?:[:分](\d{1,2})(?:[.,](\d+))?秒?|分)? ?([AP]M)?` +
		` ?(?:UTC|GMT)?(?:([-+][\d:]+)(?: [A-Z]{3,5})?|([A-Z]{1,5}))?)?$`)
})

// readTime reads the plain forms of a time whatever the format, and the others
// by rewriting them as a plain one.
func readTime(text string, format Format) (Value, error) {
	if !strings.Contains(text[min(1, len(text)):], "-") {
		if count, err := parseFloat(text); err == nil {
			return numberAsTime(text, count.Float(), format)
		}
	}
	v, err := parseTime(text)
	if !errors.Is(err, errNotTime) {
		return v, err
	}
	m := writtenTime().FindStringSubmatch(strings.ToUpper(text))
	if m == nil {
		for _, layout := range []string{time.RubyDate, time.ANSIC} {
			if t, err := time.Parse(layout, text); err == nil {
				return timeInRange(t)
			}
		}
		return "", errNotTime
	}
	year, month, day, err := orderDate(m[1], m[2], m[3], format)
	if err != nil {
		return "", err
	}
	hour := digitsValue(m[4])
	meridiem := m[8]
	zone := cmp.Or(m[9], m[10], "Z")
	switch {
	case meridiem != "" && hour > 12:
		return "", errNotTime
	case len(zone) > 1 && zone[0] >= 'A':
		return "", errZoneName
	case meridiem == "AM":
		hour %= 12
	case meridiem == "PM":
		hour = hour%12 + 12
	}
	if len(zone) == len("+9") {
		zone = zone[:1] + "0" + zone[1:]
	}
	return parseTime(fmt.Sprintf("%04d-%02d-%02dT%02d:%02d:%02d.%s0%s", year, month, day, hour, digitsValue(m[5]), digitsValue(m[6]), m[7], zone))
}

// orderDate tells which part of a date is which.
func orderDate(first, second, third string, format Format) (year, month, day int, err error) {
	a, b, c := digitsValue(first), digitsValue(second), digitsValue(third)
	switch {
	case len(first) >= 4 && first[0] <= '9':
		return a, cmp.Or(b, monthNumber(second)), c, nil
	case len(third) < 4:
		return 0, 0, 0, errShortYear
	case first[0] > '9':
		return c, monthNumber(first), b, nil
	case second[0] > '9':
		return c, monthNumber(second), a, nil
	case format == YearFirst, format == DayFirst && b > 12, format == MonthFirst && a > 12:
		return 0, 0, 0, errOtherOrder
	case format == DayFirst || a > 12 || a == b:
		return c, b, a, nil
	case format == MonthFirst || b > 12:
		return c, a, b, nil
	}
	return 0, 0, 0, errDayOrMonth
}

// digitsValue returns the number that some digits spell, the largest int if they
// overflow, and 0 for any other text.
func digitsValue(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// monthNumber returns the month whose English name starts with name, or else 0.
func monthNumber(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToUpper(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

// numberAsTime reads a time that is written as a number. count is the value of text.
func numberAsTime(text string, count float64, format Format) (Value, error) {
	unit, isEpoch := epochUnits[format]
	switch {
	case format == YearFirst && len(text) == len("20260131"):
		return parseTime(text[:4] + "-" + text[4:6] + "-" + text[6:])
	case !isEpoch && count >= 1e4 && count < 1e5:
		return "", errDayNumber
	case !isEpoch:
		return "", errBareNumber
	case strings.ContainsAny(text, "eE"):
		text = strconv.FormatFloat(count, 'f', -1, 64)
	}
	// The digits are split as text, since a float64 cannot hold nanoseconds.
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	places := int(math.Round(math.Log10(float64(time.Second / unit))))
	const zeros = "000000000"
	whole = zeros[:places] + whole
	cut := len(whole) - places
	// 48 bits are enough for the year 9999. On overflow ParseInt gives the largest such
	// number, which timeInRange then refuses.
	seconds, _ := strconv.ParseInt(whole[:cut], 10, 48)
	nanoseconds := int64(digitsValue((whole[cut:] + fraction + zeros)[:len(zeros)]))
	if count < 0 {
		seconds, nanoseconds = -seconds, -nanoseconds
	}
	return timeInRange(time.Unix(seconds, nanoseconds))
}
