// Package fold reduces text to the form in which it is matched, so that case,
// width, accents, kana and spacing make no difference. The steps are:
//
//  1. Drop variation selectors and invisible characters.
//  2. Normalise to NFKC.
//  3. Fold case in full.
//  4. Strip accents from Latin and Greek letters.
//  5. Replace letters such as ł and æ with plain ones.
//  6. Turn katakana into hiragana.
//  7. Replace common variants of kanji in names.
//  8. Reduce white space to single spaces, with none at the ends or between
//     Japanese characters.
//
// Text is folded a cluster at a time: a character with whatever attaches to it.
// Only spacing looks beyond a cluster, and most clusters are one rune that
// folds to one rune, which takes a single table lookup.
package fold

import (
	"slices"
	"sync"
)

// Text is a folded string. The zero value is ready for Set.
type Text struct {
	Runes []rune
	// Boundary[i] says whether a word boundary lies just before Runes[i]. It has
	// one more entry, for the end.
	Boundary []bool

	// origins, unless nil, holds for each rune the offset of its cluster in the
	// original.
	origins []int
	folder  clusterFolder
}

// String folds s. Each byte that is not valid UTF-8 counts as U+FFFD.
func String(s string) string {
	t := spareTexts.Get().(*Text)
	defer spareTexts.Put(t)
	t.Set(s)
	return string(t.Runes)
}

// spareTexts saves String from making buffers for each of the many short strings of a search.
var spareTexts = sync.Pool{New: func() any { return new(Text) }}

// Set folds s into t, reusing t's buffers.
func (t *Text) Set(s string) {
	t.foldClusters(s)
	t.collapseSpaces()
}

// foldClusters assumes that each rune is a whole cluster, and looks its folding up in the
// table. When it meets a rune that is not simple, such as a combining mark, it discards
// what it has of the current cluster, and folds all of that the slow way.
func (t *Text) foldClusters(s string) {
	runes := slices.Grow(t.Runes[:0], len(s))
	var start, end int // the latest cluster in s; end is set only on going back
	var first int      // where that cluster starts in runes
	for i, r := range s {
		if i < end {
			continue
		}
		p := lookup(r)
		if p&attaches == 0 {
			start, first = i, len(runes)
		}
		if p&simple != 0 {
			runes = append(runes, p.folded())
		} else {
			end = clusterEnd(s, i)
			runes = t.folder.appendFolded(runes[:first], s[start:end])
		}
		if t.origins != nil {
			t.origins = t.origins[:first]
			for range runes[first:] {
				t.origins = append(t.origins, start)
			}
		}
	}
	t.Runes = runes
}

// collapseSpaces drops the spaces that do not count and marks the boundaries. Those lie at
// the ends, around each character that is not a letter, mark or digit, where Japanese meets
// other text, and where a space was dropped, as in 山田 花子.
func (t *Text) collapseSpaces() {
	runes := t.Runes
	boundary := slices.Grow(t.Boundary[:0], len(runes)+1)[:len(runes)+1]
	var n int
	var previous properties
	for i, r := range runes {
		class := lookup(r) & (alphanumeric | japanese)
		if r == ' ' && (n == 0 || runes[n-1] == ' ') {
			continue
		}
		if class&japanese != 0 && n > 1 && runes[n-1] == ' ' && IsJapanese(runes[n-2]) {
			n--
		}
		runes[n] = r
		boundary[n] = class != previous || class&alphanumeric == 0
		if t.origins != nil {
			t.origins[n] = t.origins[i]
		}
		previous = class
		n++
	}
	if n > 0 && runes[n-1] == ' ' {
		n--
	}
	boundary[n] = true
	t.Runes, t.Boundary = runes[:n], boundary[:n+1]
}
