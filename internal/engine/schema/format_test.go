package schema

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func TestWrittenValues(t *testing.T) {
	at := func(text string) Value {
		moment, err := time.Parse(time.RFC3339, text)
		if err != nil {
			t.Fatal(err)
		}
		return TimeValue(moment)
	}
	for _, c := range []struct {
		Notation
		want  Value
		texts []string
	}{
		{Notation{Type: Int}, IntValue(1234), []string{"1,234", "1 234", "1\u00a0234", "1'234", "1’234", "１２３４", "1,234.00", "1.234,0", "1234,0"}},
		{Notation{Type: Int}, IntValue(-1234567), []string{"-1,234,567", "−1.234.567", "-12,34,567"}},
		{Notation{Type: Int}, IntValue(31), []string{"31.000"}},
		{Notation{Type: Int, Format: DecimalComma}, IntValue(31000), []string{"31.000"}},
		{Notation{Type: Float}, FloatValue(1234.5), []string{"1,234.5", "1.234,5", "1234,5", "1\u202f234,50", "1,2345E+03", "1234,500"}},
		{Notation{Type: Float}, FloatValue(1.234), []string{"1.234"}},
		{Notation{Type: Float, CommaLikely: true}, FloatValue(0.125), []string{"0,125", "0.125"}},
		{Notation{Type: Float, Format: DecimalComma}, FloatValue(1.234), []string{"1,234"}},
		{Notation{Type: Float, Format: DecimalPoint, CommaLikely: true}, FloatValue(1234), []string{"1,234"}},
		{Notation{Type: Time}, at("2026-01-02T00:00:00Z"), []string{
			"2026/1/2", "2026-1-2", "2026.01.02", "2026. 1. 2.", "2026年1月2日", "２０２６年１月２日（金）", "2026년 1월 2일",
			"2 Jan 2026", "02-JAN-2026", "January 2nd, 2026", "Friday, Jan. 2, 2026", "2026/1/2 12:00 AM",
		}},
		{Notation{Type: Time}, at("2026-01-31T15:04:00Z"), []string{
			"31/01/2026 15:04", "1/31/2026 3:04:00 PM", "31.1.2026, 15:04", "2026年1月31日15時4分", "2026年1月31日 15時04分00秒",
			"Sat, 31 Jan 2026 15:04:00 GMT", "2026/02/01 0:04 +09:00", "2026/02/01 0:04 GMT+9", "2026-01-31T15:04:00,000Z",
		}},
		{Notation{Type: Time}, at("2026-02-02T00:00:00Z"), []string{"02/02/2026"}},
		{Notation{Type: Time, Format: DayFirst}, at("2026-02-01T00:00:00Z"), []string{"01/02/2026", "2026-02-01", "Feb 1 2026"}},
		{Notation{Type: Time, Format: MonthFirst}, at("2026-01-02T00:00:00Z"), []string{"01/02/2026"}},
		{Notation{Type: Time, Format: YearFirst}, at("2026-01-02T00:00:00Z"), []string{"20260102"}},
		{Notation{Type: Time, Format: EpochSeconds}, at("2026-01-02T03:04:05.25Z"), []string{"1767323045.25", "1.76732304525e9", "2026-01-02T03:04:05.25Z"}},
		{Notation{Type: Time, Format: EpochMillis}, at("1969-12-31T23:59:58.5Z"), []string{"-1500"}},
		{Notation{Type: Time, Format: EpochMicros}, at("1970-01-01T00:00:00.000007Z"), []string{"7"}},
		{Notation{Type: Time, Format: EpochNanos}, at("2026-01-02T03:04:05.000000001Z"), []string{"1767323045000000001"}},
	} {
		for _, text := range c.texts {
			n := c.Notation
			if got, err := n.Parse(text); got != c.want || err != nil {
				t.Errorf("%+v %q: got %q, %v; want %v", c.Notation, text, got, err, c.Type.Decode(c.want))
			}
		}
	}
}

func TestWrittenValueErrors(t *testing.T) {
	for _, c := range []struct {
		Notation
		want  error
		texts []string
	}{
		{Notation{Type: Float}, errUnknownMark, []string{"1,234", "-12,000"}},
		{Notation{Type: Float, CommaLikely: true}, errUnknownMark, []string{"1,234", "1.234"}},
		{Notation{Type: Int, CommaLikely: true}, errUnknownMark, []string{"1,000", "1.000"}},
		{Notation{Type: Int}, errUnknownMark, []string{"1.234"}},
		{Notation{Type: Int}, errNotInt, []string{"1,5", "1,23,4", "12 34", "1,234 567", "about 5", "1, 2", "1.2.3"}},
		{Notation{Type: Float}, errNotFloat, []string{"1,2,3", "NaN", "5 kg", ",", "192.168.1.1", "(5.5)"}},
		{Notation{Type: Float, Format: DecimalComma}, errOtherMark, []string{"1.5"}},
		{Notation{Type: Time}, errDayOrMonth, []string{"01/02/2026", "1.2.2026 10:00"}},
		{Notation{Type: Time}, errShortYear, []string{"31/01/26", "2-Jan-26"}},
		{Notation{Type: Time}, errBareNumber, []string{"1767323045", "20260102"}},
		{Notation{Type: Time}, errDayNumber, []string{"46024", "46024.5"}},
		{Notation{Type: Time}, errZoneName, []string{"2026-01-02 03:04:05 CST"}},
		{Notation{Type: Time}, errNotTime, []string{"2026/2/30", "13/13/2026", "2 Foo 2026", "2026/1/2 13:00 PM", "2026/1/23:04", "soon"}},
		{Notation{Type: Time}, errYearZero, []string{"0000/1/2", "0000-00-00"}},
		{Notation{Type: Time}, errFarYear, []string{"50000/1/2"}},
		{Notation{Type: Time, Format: DayFirst}, errOtherOrder, []string{"01/31/2026"}},
		{Notation{Type: Time, Format: EpochSeconds}, errFarYear, []string{"1767323045000", "1e300"}},
		{Notation{Type: Time, Format: EpochSeconds}, errYearZero, []string{"-62167219200"}},
	} {
		for _, text := range c.texts {
			n := c.Notation
			if _, err := n.Parse(text); !errors.Is(err, c.want) {
				t.Errorf("%+v %q: got %v, want %v", c.Notation, text, err, c.want)
			}
		}
	}
}

func TestAColumnKeepsOneDecimalMark(t *testing.T) {
	n := Notation{Type: Float, CommaLikely: true}
	for _, c := range []struct {
		text string
		want Value
		err  error
	}{
		{"1.234", "", errUnknownMark},
		{"2,5", FloatValue(2.5), nil},
		{"1.234", FloatValue(1234), nil},
		{"1,234", FloatValue(1.234), nil},
		{"2.5", "", errMixedMarks},
	} {
		if got, err := n.Parse(c.text); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v", c.text, got, err)
		}
	}
}

func TestNumbersOfManyLocales(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, locale := range []string{"en", "de", "fr", "de-CH", "en-IN", "sv", "ru", "ja"} {
		printer := message.NewPrinter(language.MustParse(locale))
		for range 500 {
			want := float64((random.Int64N(2e12)-1e12)>>random.IntN(40)) / 100
			n, text := Notation{Type: Float}, printer.Sprintf("%.2f", want)
			if got, err := n.Parse(text); got != FloatValue(want) {
				t.Fatalf("%s %q: got %q, %v", locale, text, got, err)
			}
		}
	}
}

func TestFromAndFormat(t *testing.T) {
	load := func(field string) (*Schema, error) {
		return Parse("s.yaml", []byte("name: a\nfields:\n  born: "+field))
	}
	if s, err := load("{type: time, from: Birth Date, format: dmy}"); err != nil || s.Fields[0].Columns()[0] != "Birth Date" || s.Fields[0].Format != DayFirst {
		t.Errorf("got %+v, %v", s, err)
	}
	for field, want := range map[string]string{
		"{type: time, format: DD/MM/YYYY}": `s.yaml:3: fields.born.format: unknown format "DD/MM/YYYY"; those of the type time are [dmy mdy`,
		"{type: int, format: dmy}":         "decimal_comma",
		"{type: keyword, from: [a, b]}":    "only a name, a text or a place can join several columns, and this field is of type keyword",
		"{type: name, from: []}":           "must list from 1 to 32 columns",
		"{type: name, from: [a, a]}":       `from[1]: "a" is already in the list`,
		"{type: name, from: [a, ~]}":       "from[1]: is required",
		"{type: name, from: [a, [b]]}":     "from[1]: must be a single value",
		"{type: name, from: {a: b}}":       "must be a column, or a list of columns",
		"{type: text, format: dmy}":        "only an int, float or time field",
	} {
		if _, err := load(field); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", field, err, want)
		}
	}
}

func TestSlipsInYAMLAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nfields:\n\tb: {type: int}": "line 3 is indented with a tab",
		"name:\u00a0a\nfields: {}":           "line 1 has a no-break",
		"```yaml\nname: a\nfields: {}\n```":  "line 1 is a Markdown fence",
	} {
		if _, err := Parse("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestTimesAsProgramsPrintThem(t *testing.T) {
	for _, text := range []string{
		"2016-12-31T23:59:60Z", "2017-01-01 08:59:60+09", "2017-01-01 09:00:00 +0900 JST",
		"Sun Jan 01 09:00:00 +0900 2017", "Sun Jan  1 00:00:00 2017",
	} {
		if v, err := (&Notation{Type: Time}).Parse(text); err != nil || v.Time().Unix() != 1483228800 {
			t.Errorf("%s: got %q, %v", text, v, err)
		}
	}
}

func TestFromInAManifest(t *testing.T) {
	for stored, want := range map[string]Columns{
		`{"name":"n","type":"text"}`:                  {"n"},
		`{"name":"n","type":"text","from":"a"}`:       {"a"},
		`{"name":"n","type":"name","from":["a","b"]}`: {"a", "b"},
	} {
		var f Field
		if err := json.Unmarshal([]byte(stored), &f); err != nil || !slices.Equal(f.Columns(), want) {
			t.Errorf("%s: got %q, %v", stored, f.Columns(), err)
		}
		if again, err := json.Marshal(f); string(again) != stored {
			t.Errorf("%s is written as %s, %v", stored, again, err)
		}
	}
}
