package fold

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// reference folds a whole string one step after another, with no table and no
// clusters. It holds for up to 30 marks in a row.
func reference(s string) (runes []rune, boundary []bool) {
	s = strings.Map(func(r rune) rune {
		if strings.ContainsRune(removed, r) || unicode.Is(unicode.Variation_Selector, r) {
			return -1
		}
		return r
	}, s)
	s = norm.NFKC.String(s)
	s = cases.Fold().String(s)
	s = withoutAccents(s)
	s = replacer.Replace(s)
	s = strings.Map(func(r rune) rune {
		switch {
		case 0x30a1 <= r && r <= 0x30f6, r == 0x30fd, r == 0x30fe:
			return r - 0x60
		case 0xab70 <= r && r <= 0xabbf: // small Cherokee
			return r - 0xab70 + 0x13a0
		case 0x13f8 <= r && r <= 0x13fd:
			return r - 8
		}
		return r
	}, s)

	spaced := []rune(strings.Join(strings.Fields(s), " "))
	for i, r := range spaced {
		if r == ' ' && plainJapanese(spaced[i-1]) && plainJapanese(spaced[i+1]) {
			continue
		}
		runes = append(runes, r)
		boundary = append(boundary, i == 0 || !plainAlphanumeric(r) || !plainAlphanumeric(spaced[i-1]) ||
			plainJapanese(r) != plainJapanese(spaced[i-1]))
	}
	return runes, append(boundary, true)
}

const removed = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e" +
	"\u2060\u2061\u2062\u2063\u2064\u2065\u2066\u2067\u2068\u2069\ufeff"

var replacer = strings.NewReplacer(strings.Fields(`ı i ł l ø o đ d æ ae œ oe ё е ’ ' ヶ け ヵ か
	髙 高 﨑 崎 𠮷 吉 邊 辺 邉 辺 齋 斎 齊 斉 濵 浜 濱 浜 澤 沢 德 徳 廣 広 國 国 櫻 桜`)...)

func withoutAccents(s string) string {
	var kept []rune
	var base rune
	for _, r := range s {
		if !unicode.IsMark(r) {
			base = r
		}
		switch {
		case !unicode.IsLetter(base) || !unicode.In(base, unicode.Latin, unicode.Greek):
			kept = append(kept, r)
		case r == base:
			kept = append(kept, []rune(norm.NFD.String(string(r)))[0])
		case r == 0x3099 || r == 0x309a || !unicode.In(r, unicode.Inherited, unicode.Greek):
			kept = append(kept, r)
		}
	}
	return string(kept)
}

func plainJapanese(r rune) bool {
	return r == 'ー' || r == '々' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func plainAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsMark(r) || unicode.IsDigit(r)
}

func checkAgainstReference(t *testing.T, text *Text, s string) {
	if unicode.Version != "15.0.0" && strings.ContainsFunc(s, isUnassigned) {
		return // the reference follows Go's tables
	}
	text.Set(s)
	if runes, boundary := reference(s); !slices.Equal(text.Runes, runes) || !slices.Equal(text.Boundary, boundary) {
		t.Fatalf("Set(%+q) = %+q %v, want %+q %v", s, string(text.Runes), text.Boundary, string(runes), boundary)
	}
}

func TestEveryRune(t *testing.T) {
	var text Text
	for r := range unicode.MaxRune + 1 {
		if isUnassigned(r) {
			continue // TestFoldingNeverChanges has those
		}
		checkAgainstReference(t, &text, string(r))
		if IsJapanese(r) != plainJapanese(r) || IsWordRune(r) != (plainAlphanumeric(r) && !plainJapanese(r)) {
			t.Fatalf("%U: IsJapanese = %v, IsWordRune = %v", r, IsJapanese(r), IsWordRune(r))
		}
	}
}

// Each rune that normalisation touches is tried in pieces and among neighbours
// that could combine with it.
func TestDecomposableRunes(t *testing.T) {
	var text Text
	for r := range rune(0x30000) {
		s := string(r)
		if pieces := norm.NFKD.String(s); pieces != s || unicode.IsMark(r) {
			for _, s := range []string{pieces, "a" + s + "\u0323\u0301", "か" + s + "ﾞ", "ᄀ" + s + "ᆨ"} {
				checkAgainstReference(t, &text, s)
			}
		}
	}
}

var awkward = append(strings.Split("aAeEİıßẞǣǾŉǰΐᾳΣςеЕиЙёカかｶﾊワヷヽヶー々〇山髙𠮷㈱㌀ﬃﷺ½¨゛゜ﾞﾟ가각ㄱㅏ각นำ้कि़ේ්ාཱཱིིᎠꭰ❤-1’"+
	"    \t\n\u3000\u00a0\u00ad\u200d\ufe0f\U000e0100\u0301\u0308\u0306\u0323\u0338\u0344\u0345\u034f\u3099\u20e3=\U00010041", ""),
	"\xff", "\xe3\x81")

func randomText(rng *rand.Rand) string {
	var s string
	for range rng.IntN(12) {
		if rng.IntN(8) == 0 {
			s += string(rng.Int32N(0x3400))
		} else {
			s += awkward[rng.IntN(len(awkward))]
		}
	}
	return s
}

func TestRandomText(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var text Text
	for range 100_000 {
		checkAgainstReference(t, &text, randomText(rng))
	}
}
