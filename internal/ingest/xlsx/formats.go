package xlsx

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// format says how a stored value is written as text. Text itself has none.
//
// What a cell shows depends on the reader's locale and may be rounded, so a number is written
// plainly and a date as ISO 8601. Only a format that makes a code of a number is applied.
type format struct {
	kind formatKind
	// showsMillis is set for a time that has fractions of a second.
	showsMillis bool
	// layouts are those of a code, of which the first that takes the number applies.
	layouts []codeLayout
}

type formatKind uint8

const (
	numberKind formatKind = iota
	dateKind
	// durationKind is a time whose hours go on past 24.
	durationKind
	// codeKind is digits in a fixed layout, such as 007 or 060-0001.
	codeKind
	booleanKind
	errorKind
	isoDateKind
	uncalculatedKind
)

var (
	general      = &format{kind: numberKind}
	date         = &format{kind: dateKind}
	duration     = &format{kind: durationKind}
	boolean      = &format{kind: booleanKind}
	errorValue   = &format{kind: errorKind}
	isoDate      = &format{kind: isoDateKind}
	uncalculated = &format{kind: uncalculatedKind}
)

// codeLayout is one section of a format such as [<=999]000;000-0000.
type codeLayout struct {
	most float64
	// pattern has a zero byte in the place of each digit.
	pattern string
}

// formatsOfStyles returns the format of a number in each style of a workbook.
func formatsOfStyles(file *excelize.File) (formats []*format) {
	styles := file.Styles
	if styles == nil || styles.CellXfs == nil {
		return nil
	}
	custom := map[int]*format{}
	if styles.NumFmts != nil {
		for _, f := range styles.NumFmts.NumFmt {
			custom[f.NumFmtID] = parseFormat(f.FormatCode)
		}
	}
	for _, style := range styles.CellXfs.Xf {
		id := 0
		if style.NumFmtID != nil {
			id = *style.NumFmtID
		}
		f := custom[id]
		if f == nil {
			f = builtInFormat(id)
		}
		formats = append(formats, f)
	}
	return formats
}

// builtInFormat knows the formats that a workbook need not define. Those from 27 to 36 and
// from 50 to 58 are the dates of Japan, China and Korea, and those from 71 are Thailand's.
func builtInFormat(id int) *format {
	between := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case id == 46 || id == 79:
		return duration
	case between(14, 22), between(27, 36), between(45, 47), between(50, 58), between(71, 81):
		return date
	}
	return general
}

func parseFormat(code string) *format {
	// Excel allows 255 characters, and the parser's time grows faster than a code's length.
	const longestCode = 1024
	// The G of the Japanese name for General would pass for an era.
	if len(code) > longestCode || strings.Contains(code, "G/標準") {
		return general
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return general
	}
	has := map[string]bool{}
	for _, token := range sections[0].Items {
		has[token.TType] = true
	}
	switch {
	case has[nfp.TokenTypeElapsedDateTimes]:
		return duration
	case has[nfp.TokenTypeDateTimes] && !has[nfp.TokenTypeGeneral]:
		return &format{kind: dateKind, showsMillis: strings.Contains(strings.ToLower(code), "s.0")}
	}
	f := &format{kind: codeKind}
	for _, section := range sections {
		layout, ok := parseLayout(section.Items)
		if !ok {
			return general
		}
		f.layouts = append(f.layouts, layout)
		if math.IsInf(layout.most, 1) { // later sections are for negative numbers, zero and text
			break
		}
	}
	return f
}

// parseLayout accepts two or more zeros, and text between or before them.
func parseLayout(tokens []nfp.Token) (layout codeLayout, ok bool) {
	layout.most = math.Inf(1)
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeZeroPlaceHolder:
			layout.pattern += strings.Repeat("\x00", len(token.TValue))
		case nfp.TokenTypeLiteral:
			layout.pattern += token.TValue
		case nfp.TokenTypeCondition:
			most, err := strconv.ParseFloat(strings.TrimPrefix(token.TValue, "<="), 64)
			if err != nil {
				return layout, false
			}
			layout.most = most
		case nfp.TokenTypeColor, nfp.TokenTypeAlignment:
		default:
			return layout, false
		}
	}
	layout.pattern = strings.TrimSpace(layout.pattern)
	return layout, strings.Count(layout.pattern, "\x00") > 1 && strings.HasSuffix(layout.pattern, "\x00")
}

// spell returns a stored value as a cell of CSV.
func (f *format) spell(stored string, sheet *survey) string {
	stored = strings.TrimSpace(stored)
	switch f.kind {
	case booleanKind:
		return strings.ToUpper(strconv.FormatBool(stored == "1" || strings.EqualFold(stored, "true")))
	case errorKind:
		return rowfmt.SheetError(stored)
	case isoDateKind:
		return spellISODate(stored)
	}
	n, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return rowfmt.SheetText(stored)
	}
	// The bound is past the year 9999, and keeps the sums below from overflowing.
	const mostDays = 3_000_000
	switch isTime := math.Abs(n) < mostDays; {
	case f.kind == dateKind && isTime:
		return f.spellDate(n, sheet.book.Properties.Date1904)
	case f.kind == durationKind && isTime && n >= 0:
		seconds := int64(math.Round(n * secondsPerDay))
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	text := spellNumber(stored, n, sheet.keepsDigits)
	if f.kind == codeKind && allDigits.MatchString(text) {
		return rowfmt.SheetText(f.spellCode(text, n))
	}
	return text
}

// spreadsheetDigits is how many digits of a number a spreadsheet keeps.
const spreadsheetDigits = 15

var allDigits = regexp.MustCompile(`^\d+$`)

func hasMoreDigitsThanASpreadsheet(stored string) bool {
	digits := strings.Trim(stored, "-0")
	return len(digits) > spreadsheetDigits && allDigits.MatchString(digits)
}

// spellNumber drops the noise of binary fractions, as in 0.30000000000000004. A whole number
// that may have lost digits gets an exponent, so that it cannot pass for an id.
func spellNumber(stored string, n float64, keepsDigits bool) string {
	switch isLong := math.Abs(n) >= 1e15; {
	case isLong && keepsDigits && allDigits.MatchString(strings.TrimPrefix(stored, "-")):
		return stored
	case isLong:
		return strconv.FormatFloat(n, 'E', spreadsheetDigits-1, 64)
	case n == math.Trunc(n):
		return strconv.FormatInt(int64(n), 10)
	}
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'E', spreadsheetDigits-1, 64), 64)
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// spellCode lays out the digits of n. The first place takes those that are too many.
func (f *format) spellCode(digits string, n float64) string {
	for _, layout := range f.layouts {
		if n > layout.most {
			continue
		}
		places := strings.Count(layout.pattern, "\x00")
		digits = strings.Repeat("0", max(0, places-len(digits))) + digits
		var code []byte
		for _, b := range []byte(layout.pattern) {
			if b != 0 {
				code = append(code, b)
				continue
			}
			places--
			code = append(code, digits[:len(digits)-places]...)
			digits = digits[len(digits)-places:]
		}
		return string(code)
	}
	return digits
}

const (
	secondsPerDay = 24 * 60 * 60
	clockLayout   = "15:04:05.999"
)

// spellDate writes a count of days as a date, with its time if it has one. Less than a day is a time alone.
func (f *format) spellDate(days float64, from1904 bool) string {
	isClock := 0 <= days && days < 1
	dayZero := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	const phantomLeapDay = 60 // Excel counts a 29 February 1900
	if from1904 {
		dayZero = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if 1 <= days && days < phantomLeapDay {
		days++
	}
	t := time.UnixMilli(dayZero.UnixMilli() + int64(math.Round(days*secondsPerDay*1000))).UTC()
	if !f.showsMillis {
		t = t.Round(time.Second)
	}
	if isClock {
		return t.Format(clockLayout)
	}
	return spellTime(t)
}

// spellISODate is for the few writers that store a date as text. It keeps one that has a zone as it is.
func spellISODate(stored string) string {
	if t, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(stored, "Z")); err == nil {
		return spellTime(t.Round(time.Millisecond))
	}
	return rowfmt.SheetText(stored)
}

func spellTime(t time.Time) string {
	return strings.TrimSuffix(t.Format(time.DateOnly+" "+clockLayout), " 00:00:00")
}
