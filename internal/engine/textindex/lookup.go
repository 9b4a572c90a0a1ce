package textindex

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/shardfmt"
)

// Lookup prepares to find a folded term anywhere in the text fields.
func Lookup(r *shardfmt.Reader, index *shardfmt.Index, q *rank.Qualities, folded string, s *Scratch) *Iterator {
	runes := []rune(folded)
	t := &Iterator{qualities: q, japanese: fold.IsJapanese(runes[0]), scratch: s}
	if len(runes) == 1 || len(runes) == 2 && fold.IsWordRune(runes[0]) && fold.IsWordRune(runes[1]) {
		grams := &index[shardfmt.Grams]
		first, end := grams.WithPrefix(r, string(rune(len(runes)))+folded)
		var p piece
		for i := first; i < end; i++ {
			if key := grams.At(r, i); key != "" {
				p.add(source{List: grams.List(r, i), grade: rank.Grade(key[len(key)-1])})
			}
		}
		t.pieces, t.graded = []piece{p}, true
		return t
	}
	t.cut(r, index, runes)
	return t
}

// LookupWhole prepares to find the documents in which a text field of the
// largest weight equals a folded string.
func LookupWhole(r *shardfmt.Reader, index *shardfmt.Index, q *rank.Qualities, folded string, s *Scratch) *Iterator {
	t := &Iterator{qualities: q, whole: true, scratch: s}
	t.cut(r, index, []rune(folded))
	return t
}

// cut finds pieces that together pin down every token of the term, and puts
// the rarest first.
func (t *Iterator) cut(r *shardfmt.Reader, index *shardfmt.Index, runes []rune) {
	tokens := appendTokens(nil, runes)
	last := len(tokens) - 1
	pairs := &index[shardfmt.Pairs]
	covered := 0    // the number of leading tokens that the pieces pin down
	var spare piece // the rarest pair that is not needed for that
	for i, tok := range tokens {
		p := piece{offset: i, afterSpace: tok.afterSpace, sieve: shardfmt.Everything}
		if i == last {
			p.end = shardfmt.EndsAtBoundary
		}
		if t.whole {
			p.sieve = shardfmt.Sieve{Flagged: t.qualities.Fields(1, true, true, false), Flags: flagIf(i == last, shardfmt.EndsField)}
		}
		// The text may go on where the term stops, unless it has to be whole.
		openStart, openEnd := i == 0 && !t.whole, i == last && !t.whole
		key := string(runes[tok.start:tok.end])
		switch {
		case tok.word:
			t.addWords(r, index, &p, key, openStart, openEnd)
		case tok.paired:
			p.addKey(r, pairs, key+string(runes[tok.end]))
			if i+1 == last {
				p.end = shardfmt.NextEndsAtBoundary
			}
			if i < covered && tokens[i+1].paired {
				if spare.offset == 0 || p.size < spare.size {
					spare = p
				}
				continue
			}
			covered = i + 2
		case i < covered && (i < last || openEnd):
			continue
		case openEnd:
			first, end := pairs.WithPrefix(r, key)
			for j := first; j < end; j++ {
				p.add(source{List: pairs.List(r, j)})
			}
		default:
			p.addKey(r, pairs, key)
		}
		t.pieces = append(t.pieces, p)
	}
	slices.SortStableFunc(t.pieces, func(a, b piece) int { return a.size - b.size })
	if spare.offset != 0 && spare.size < t.pieces[0].size/2 {
		t.pieces = slices.Insert(t.pieces, 0, spare)
	}
}

func (p *piece) add(s source) {
	p.sources = append(p.sources, s)
	p.size += s.Size()
}

func (p *piece) addKey(r *shardfmt.Reader, d *shardfmt.Dictionary, key string) {
	if i, ok := d.Find(r, key); ok {
		p.add(source{List: d.List(r, i)})
	}
}

// addWords adds the words that contain part, and that start or end with it on
// each side that is not open.
func (t *Iterator) addWords(r *shardfmt.Reader, index *shardfmt.Index, p *piece, part string, openStart, openEnd bool) {
	words := &index[shardfmt.Words]
	consider := func(i int) {
		word := words.At(r, i)
		if !strings.Contains(word, part) {
			return
		}
		starts, ends := strings.HasPrefix(word, part), strings.HasSuffix(word, part)
		if !ends && !openEnd {
			return
		}
		// In a word that holds the part twice, the occurrence that counts is the
		// one at the closed side or, if both are open, the one at the start.
		if len(word) > len(part) {
			starts, ends = starts && openEnd, !openEnd
		}
		lost := flagIf(!starts, shardfmt.StartsAtBoundary) | flagIf(!ends, shardfmt.EndsAtBoundary)
		p.add(source{List: words.List(r, i), lost: lost})
	}
	switch {
	case !openStart && !openEnd:
		p.addKey(r, words, part)
	case !openStart:
		first, end := words.WithPrefix(r, part)
		for i := first; i < end; i++ {
			consider(i)
		}
	default:
		list := rarestGram(r, &index[shardfmt.WordGrams], []rune(part))
		for window, ok := list.Window(); ok; window, ok = list.Window() {
			t.scratch.docs = list.AppendDocs(t.scratch.docs[:0], docset.Full)
			for _, i := range t.scratch.docs {
				consider(window<<docset.Shift | int(i))
			}
			list.Seek(window + 1)
		}
	}
}

// rarestGram returns a short list of words that includes all that contain part.
func rarestGram(r *shardfmt.Reader, grams *shardfmt.Dictionary, part []rune) (rarest shardfmt.List) {
	n := min(len(part), maxGram)
	for i := 0; i+n <= len(part); i++ {
		var list shardfmt.List
		if at, ok := grams.Find(r, string(part[i:i+n])); ok {
			list = grams.List(r, at)
		}
		if i == 0 || list.Size() < rarest.Size() {
			rarest = list
		}
	}
	return rarest
}
