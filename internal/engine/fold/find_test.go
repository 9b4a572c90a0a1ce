package fold

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	// Each text is written with its expected ranges in brackets.
	for _, c := range []struct{ marked, terms string }{
		{"㈱[ｶﾞｽ]工業", "がす"},
		{"[㈱]ｶﾞｽ工業", "株"},
		{"山[田　 太]郎", "田太"},
		{"[山田] [太郎]", "山田,太郎"},
		{"[山田太郎]", "太郎,山田"},
		{"  [New \t York] City ", "new york"},
		{"R[e]n[e\u0301\u0323]", "e"},
		{"[葛\U000e0100]西", "葛"},
		{"I [❤\ufe0f] Go", "❤"},
		{"[น้ำ]หวา[น]", "น"},
		{"[น้ำ]หวาน", "้"},
		{"Wei[ß]", "s"},
		{"b[aaaa]b [aaa] aa", "aaa"},
		{"[abcd]e", "bc,abcd,a"},
		{"\ufeff[co\u00adop]", "coop"},
		{"\xff[A]\xff", "a"},
		{"ｶﾞｽ", "か"},
		{"", "a"},
	} {
		original := strings.NewReplacer("[", "", "]", "").Replace(c.marked)
		got := original
		for _, r := range slices.Backward(Find(original, strings.Split(c.terms, ","))) {
			got = got[:r[0]] + "[" + got[r[0]:r[1]] + "]" + got[r[1]:]
		}
		if got != c.marked {
			t.Errorf("Find(%q) marks %q, want %q", c.terms, got, c.marked)
		}
	}
}

func TestFindMarksTextThatHoldsTheTerm(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		original := randomText(rng)
		folded, _ := reference(original)
		from := rng.IntN(len(folded) + 1)
		term := strings.TrimSpace(string(folded[from:min(from+1+rng.IntN(3), len(folded))]))
		if term == "" {
			continue
		}
		ranges := Find(original, []string{term})
		occurrences, end := 0, -1
		for _, r := range ranges {
			part, _ := reference(original[r[0]:r[1]])
			n := strings.Count(string(part), term)
			if n == 0 || r[0] <= end {
				t.Fatalf("Find(%+q, %+q) = %v: %v is wrong", original, term, ranges, r)
			}
			occurrences, end = occurrences+n, r[1]
		}
		if want := strings.Count(string(folded), term); occurrences != want {
			t.Fatalf("Find(%+q, %+q) = %v covers %d of %d occurrences", original, term, ranges, occurrences, want)
		}
	}
}
