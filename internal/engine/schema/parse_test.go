package schema

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"
)

func TestParseValue(t *testing.T) {
	moment := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, c := range []struct {
		Type
		want  Value
		texts []string
	}{
		{Int, IntValue(31), []string{"31", " +031 ", "31.0", "31.", "3.1e1", "3100E-2", ".31e+2"}},
		{Int, IntValue(0), []string{"-0.0", "0e99999999999"}},
		{Int, IntValue(-1000), []string{"-1e3", "-1000.00"}},
		{Int, IntValue(math.MaxInt64), []string{"9223372036854775807.0"}},
		{Float, FloatValue(0.5), []string{"0.5", ".5", "5e-1"}},
		{Bool, BoolValue(true), []string{"true", "TRUE", "True", "t", "1"}},
		{Bool, BoolValue(false), []string{"false", "f", "0"}},
		{Keyword, " NULL ", []string{" NULL "}},
		{Time, TimeValue(moment), []string{
			"2026-01-02T03:04:05Z", "2026-01-02t03:04:05z", "2026-01-02T03:04:05", "2026-01-02 03:04:05", "2026-01-02 3:04:05",
			"2026-01-02 03:04:05+00", "2026-01-02 12:04:05+09", "2026-01-02T08:34:05+05:30", "2026-01-01 22:04:05 -0500",
			"2026-01-02 03:04:05.000 UTC", "2026-01-02 12:23:04+09:18:59",
		}},
		{Time, TimeValue(moment.Add(120 * time.Microsecond)), []string{"2026-01-02 03:04:05.00012+00"}},
		{Time, TimeValue(moment.Truncate(24 * time.Hour)), []string{"2026-01-02", "2026-01-02 00:00", "2026-01-02T09:00+09:00"}},
		{Time, TimeValue(time.Time{}), []string{"0001-01-01"}},
	} {
		for _, text := range c.texts {
			if got, err := c.Parse(text); got != c.want || err != nil {
				t.Errorf("%s %q: got %q, %v; want %q", c.Type, text, got, err, c.want)
			}
		}
	}
}

func TestParseValueErrors(t *testing.T) {
	for _, c := range []struct {
		Type
		want  error
		texts []string
	}{
		{Int, errNotInt, []string{"", "31.5", "1e-1", "NaN", "1,000", "1_000", "0x10", "-", "9007199254740992.5", "1e-99999999999"}},
		{Int, errIntRange, []string{"9223372036854775808", "1e19", "1e99999999999"}},
		{Float, errNotFloat, []string{"NaN", "Inf", "-infinity", "0x1p2", "1_0", "1,5", "e"}},
		{Float, errFloatRange, []string{"1e999"}},
		{Bool, errNotBool, []string{"2", "yes", ""}},
		{Time, errNotTime, []string{"2026-02-30", "01/02/2026", "1767323045", "2026-01-02 03:04:05 JST", "2026-01-02T", "2026-01-02 25:00"}},
		{Time, errYearZero, []string{"0000-01-01", "0000-00-00 00:00:00", "-0044-03-15", "0044-03-15 BC", "-infinity"}},
		{Time, errFarYear, []string{"50000-01-01", "+050000-01-01T00:00:00Z", "infinity", "9999-12-31T23:00:00-02:00"}},
		{Keyword, errLongKeyword, []string{strings.Repeat("k", MaxKeywordBytes+1)}},
		{Keyword, errEmpty, []string{""}},
		{Text, errEncoding, []string{"\xff"}},
	} {
		for _, text := range c.texts {
			if _, err := c.Parse(text); !errors.Is(err, c.want) {
				t.Errorf("%s %.30q: got %v, want %v", c.Type, text, err, c.want)
			}
		}
	}
}
