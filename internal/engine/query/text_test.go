package query

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/search"
)

func checkError(t *testing.T, err error, code search.Code, message string) {
	t.Helper()
	if e, ok := errors.AsType[*search.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, message) {
		t.Errorf("got error %v, want %s: %s", err, code, message)
	}
}

func TestTextCases(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/text.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c struct {
			Why, Q        string
			Finds, Misses []string
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		text, err := ParseText(c.Q)
		if err != nil {
			t.Fatal(err)
		}
		for i, field := range slices.Concat(c.Finds, c.Misses) {
			holds := func(term Term) bool { return strings.Contains(fold.String(field), term.Folded) != term.Exclude }
			found := !slices.ContainsFunc(text.Clauses, func(c Clause) bool { return !slices.ContainsFunc(c, holds) })
			if found != (i < len(c.Finds)) {
				t.Errorf("%s: %q finds %q: %v", c.Why, c.Q, field, found)
			}
			if found && fold.Find(field, text.PositiveTerms()) == nil {
				t.Errorf("%s: %q highlights nothing in %q", c.Why, c.Q, field)
			}
		}
	}
}

func TestParseText(t *testing.T) {
	// Clauses are written with & between them, | for OR and ! for an exclusion.
	for _, c := range []struct{ q, clauses, whole string }{
		{"", "", ""},
		{" Ann\tLEE ", "ann&lee", "ann lee"},
		{"山田\u3000太郎", "山田&太郎", "山田太郎"},
		{"a b OR c OR d e", "a&b|c|d&e", ""},
		{"a or b", "a&or&b", "a or b"},
		{"a ＯＲ b", "a&or&b", "a or b"},
		{"a OR -b", "a|!b", ""},
		{"OR", "or", "or"},
		{"OR OR", "or&or", "or or"},
		{"OR OR OR", "or|or", ""},
		{"a OR", "a&or", "a or"},
		{"OR a", "or&a", "or a"},
		{"a OR OR b", "a|or&b", ""},
		{`a "OR" b`, "a&or&b", "a or b"},
		{"a -OR b", "a&!or&b", ""},
		{"-", "-", "-"},
		{"a - b", "a&-&b", "a - b"},
		{"--", "!-", ""},
		{"--a", "!-a", ""},
		{"－a", "-a", "-a"},
		{`"-a"`, "-a", "-a"},
		{`-"a  b" c`, "!a b&c", ""},
		{`-"a b`, "!a b", ""},
		{`" a b "c`, "a b&c", "a b c"},
		{`a"b c"`, `a"b&c"`, `a"b c"`},
		{`""`, "", ""},
		{`a -"`, "a", "a"},
		{"a \u200b -\u200b b", "a&b", "a b"},
		{"a OR \u200b b", "a&b", ""},
		{`"" OR a`, "a", ""},
		{"ﷺ", "صلى الله عليه وسلم", "صلى الله عليه وسلم"},
	} {
		text, err := ParseText(c.q)
		var clauses []string
		for _, clause := range text.Clauses {
			var terms []string
			for _, term := range clause {
				if term.Exclude {
					term.Folded = "!" + term.Folded
				}
				terms = append(terms, term.Folded)
			}
			clauses = append(clauses, strings.Join(terms, "|"))
		}
		if got := strings.Join(clauses, "&"); err != nil || got != c.clauses || text.Whole != c.whole {
			t.Errorf("ParseText(%q) = %q, whole %q, %v; want %q, whole %q", c.q, got, text.Whole, err, c.clauses, c.whole)
		}
	}
}

func TestPositiveTerms(t *testing.T) {
	text, err := ParseText("A -b C OR -d")
	if got := text.PositiveTerms(); err != nil || !slices.Equal(got, []string{"a", "c"}) {
		t.Errorf("PositiveTerms() = %q, %v", got, err)
	}
}

func TestTextLimits(t *testing.T) {
	for _, q := range []string{strings.Repeat("山", 1024), strings.Repeat(`a "" `, 32), strings.Repeat("a OR ", 31) + "a"} {
		if _, err := ParseText(q); err != nil {
			t.Error(err)
		}
	}
	_, err := ParseText(strings.Repeat("山", 1025))
	checkError(t, err, search.LimitExceeded, "1025 characters; the limit is 1024")
	_, err = ParseText(strings.Repeat("a OR -b ", 16) + "c")
	checkError(t, err, search.LimitExceeded, "33 terms; the limit is 32")
}
