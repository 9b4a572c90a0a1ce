package textindex

import (
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// batch inverts up to a window's worth of consecutive documents in memory. It is
// used again for the next batch, which saves growing its logs.
type batch struct {
	schema     *schema.Schema
	textFields []int
	qualities  *rank.Qualities

	grams, pairs, words postingLog
	gramNumbers         numbering[gram]
	wordNumbers         numbering[string]
	// These spare most grams the look-up in gramNumbers. They hold the number plus one of
	// each single character and each two ASCII characters, or 0 if it has none yet.
	singles [1 << 16]uint32
	doubles [utf8.RuneSelf][utf8.RuneSelf]uint32

	// best holds, by a gram's number, its best grade in the current document.
	// graded lists the numbers for which that is not zero.
	best   []rank.Grade
	graded []uint32

	text   fold.Text
	tokens []token
	word   []byte
}

// add logs the postings of a document, which is numbered from the first of the batch.
func (b *batch) add(doc uint16, d *schema.Document) {
	for field, position := range b.textFields {
		for _, v := range d.Values[position] {
			b.text.Set(string(v))
			b.addField(doc, field)
		}
	}
	// A gram has one posting for the document, with a grade in place of a position.
	for _, number := range b.graded {
		b.grams.add(uint64(number), shardfmt.FieldStart(doc, 0)|shardfmt.Occurrence(b.best[number]))
		b.best[number] = 0
	}
	b.graded = b.graded[:0]
}

func (b *batch) addField(doc uint16, field int) {
	runes, boundary := b.text.Runes, b.text.Boundary
	b.tokens = appendTokens(b.tokens[:0], runes)
	place := shardfmt.FieldStart(doc, field)
	for _, t := range b.tokens {
		o := place |
			flagIf(boundary[t.start], shardfmt.StartsAtBoundary) |
			flagIf(boundary[t.end], shardfmt.EndsAtBoundary) |
			flagIf(t.paired && boundary[t.end+1], shardfmt.NextEndsAtBoundary) |
			flagIf(t.afterSpace, shardfmt.AfterSpace) |
			flagIf(t.end == len(runes), shardfmt.EndsField)
		place += shardfmt.NextPosition
		switch {
		case t.word:
			b.words.add(uint64(b.wordNumber(runes[t.start:t.end])), o)
		case t.paired:
			b.pairs.add(gramOf(runes[t.start], runes[t.end]), o)
		default:
			b.pairs.add(gramOf(runes[t.start]), o)
		}

		japanese := !t.word && fold.IsJapanese(runes[t.start])
		for i := t.start; i < t.end; i++ {
			b.grade(b.singleNumber(runes[i]), rank.NewGrade(field, boundary[i], boundary[i+1], japanese))
			if i+1 < t.end {
				b.grade(b.doubleNumber(runes[i], runes[i+1]), rank.NewGrade(field, boundary[i], boundary[i+2], false))
			}
		}
	}
}

func flagIf(set bool, flag shardfmt.Occurrence) shardfmt.Occurrence {
	if set {
		return flag
	}
	return 0
}

func (b *batch) wordNumber(word []rune) uint32 {
	b.word = b.word[:0]
	for _, r := range word {
		b.word = utf8.AppendRune(b.word, r)
	}
	if number, ok := b.wordNumbers.numbers[string(b.word)]; ok { // spares making the string
		return number
	}
	return b.wordNumbers.of(string(b.word))
}

func (b *batch) singleNumber(r rune) uint32 {
	if int(r) >= len(b.singles) {
		return b.gramNumbers.of(gramOf(1, r))
	}
	if b.singles[r] == 0 {
		b.singles[r] = b.gramNumbers.of(gramOf(1, r)) + 1
	}
	return b.singles[r] - 1
}

func (b *batch) doubleNumber(first, second rune) uint32 {
	if first|second >= utf8.RuneSelf {
		return b.gramNumbers.of(gramOf(2, first, second))
	}
	if b.doubles[first][second] == 0 {
		b.doubles[first][second] = b.gramNumbers.of(gramOf(2, first, second)) + 1
	}
	return b.doubles[first][second] - 1
}

// grade notes an occurrence of a gram in the current document.
func (b *batch) grade(number uint32, g rank.Grade) {
	if int(number) == len(b.best) {
		b.best = append(b.best, 0)
	}
	switch best := b.best[number]; {
	case best == 0:
		b.graded = append(b.graded, number)
		b.best[number] = g
	case b.qualities[g] > b.qualities[best]:
		b.best[number] = g
	}
}

// writeRuns empties the batch, whose first document is given, into a file. It
// returns where the runs of Grams and of Pairs end; that of Words comes last.
func (b *batch) writeRuns(f *scratch.File, first int) (gramsEnd, pairsEnd int) {
	grams, words := b.gramNumbers.finish(&b.grams), b.wordNumbers.finish(&b.words)
	clear(b.singles[:])
	clear(b.doubles[:])
	gramsEnd = b.grams.writeRun(f, first, func(i uint64, key []byte) []byte { return appendGram(grams[i], key) })
	pairsEnd = gramsEnd + b.pairs.writeRun(f, first, appendGram)
	b.words.writeRun(f, first, func(i uint64, key []byte) []byte { return append(key, words[i]...) })
	return gramsEnd, pairsEnd
}
