package fold

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// clusterFolder applies every step but spacing to one cluster. It holds the
// buffers between the steps.
type clusterFolder struct {
	visible, normal, caseless []byte
	nfkc                      norm.Iter
}

// caseFolder keeps no state, so goroutines can share it.
var caseFolder = cases.Fold()

// maxCaseGrowth is how many times longer case folding can make UTF-8.
const maxCaseGrowth = 3

func (f *clusterFolder) appendFolded(dst []rune, cluster string) []rune {
	if r, size := utf8.DecodeRuneInString(cluster); isUnassigned(r) {
		dst = append(dst, r)
		cluster = cluster[size:]
	}
	f.visible = f.visible[:0]
	for _, r := range cluster {
		if !isInvisible(r) {
			f.visible = utf8.AppendRune(f.visible, r)
		}
	}
	f.normalize()
	room := maxCaseGrowth * len(f.normal)
	f.caseless = slices.Grow(f.caseless[:0], room)[:room]
	n, _, _ := caseFolder.Transform(f.caseless, f.normal, true) // fails only for lack of room

	// Accents are dropped from Latin and Greek letters only, whether they are composed
	// with the letter or follow it as marks.
	var onLatinOrGreek bool
	for i, size := 0, 0; i < n; i += size {
		var r rune
		r, size = utf8.DecodeRune(f.caseless[i:n])
		if !unicode.IsMark(r) {
			onLatinOrGreek = unicode.IsLetter(r) && unicode.In(r, unicode.Latin, unicode.Greek)
			if parts := norm.NFD.Properties(f.caseless[i:n]).Decomposition(); onLatinOrGreek && parts != nil {
				r, _ = utf8.DecodeRune(parts)
			}
		} else if onLatinOrGreek && isAccent(r) {
			continue
		}
		dst = appendUnified(dst, r)
	}
	return dst
}

// normalize sets f.normal to the NFKC of f.visible. Package norm breaks up a run
// of over 30 marks with joiners, which NFKC does not, so only the text's own
// joiners are kept.
func (f *clusterFolder) normalize() {
	joiner := []byte(norm.GraphemeJoiner)
	f.normal = f.normal[:0]
	for rest := f.visible; ; {
		part, after, found := bytes.Cut(rest, joiner)
		for f.nfkc.Init(norm.NFKC, part); !f.nfkc.Done(); {
			f.normal = append(f.normal, bytes.TrimPrefix(f.nfkc.Next(), joiner)...)
		}
		if !found {
			return
		}
		f.normal = append(f.normal, joiner...)
		rest = after
	}
}

func isInvisible(r rune) bool {
	return r == 0xad || r == 0xfeff ||
		0x200b <= r && r <= 0x200f ||
		0x202a <= r && r <= 0x202e ||
		0x2060 <= r && r <= 0x2069 ||
		unicode.Is(unicode.Variation_Selector, r)
}

// isAccent reports whether a mark is one that any script may use, or a Greek one. The
// Japanese voicing marks are not accents, since they make another sound.
func isAccent(mark rune) bool {
	return mark != '\u3099' && mark != '\u309a' && unicode.In(mark, unicode.Inherited, unicode.Greek)
}

// appendUnified appends the one spelling that stands for r and its variants.
func appendUnified(dst []rune, r rune) []rune {
	if usual, ok := variants[r]; ok {
		return append(dst, []rune(usual)...)
	}
	switch {
	case 'ァ' <= r && r <= 'ヴ', r == 'ヽ', r == 'ヾ':
		r += 'あ' - 'ア'
	case unicode.IsSpace(r):
		r = ' '
	case unicode.Is(unicode.Cherokee, r):
		// Unicode folds Cherokee to capitals; package cases swaps the two cases.
		r = unicode.ToUpper(r)
	}
	return append(dst, r)
}

var variants = map[rune]string{
	'ı': "i", 'ł': "l", 'ø': "o", 'đ': "d", 'æ': "ae", 'œ': "oe", 'ё': "е", '’': "'",
	'ヶ': "け", 'ヵ': "か",
	'髙': "高", '﨑': "崎", '𠮷': "吉", '邊': "辺", '邉': "辺", '齋': "斎", '齊': "斉",
	'濵': "浜", '濱': "浜", '澤': "沢", '德': "徳", '廣': "広", '國': "国", '櫻': "桜",
}
