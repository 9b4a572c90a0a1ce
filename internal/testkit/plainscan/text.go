package plainscan

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/schema"
)

// text is a folded text field that is not missing.
type text struct {
	runes []rune
	// marked is folding's own idea of the boundaries. It is believed only
	// between Japanese characters, where nothing else shows a removed space.
	marked []bool
	// weight is a fraction of the largest text weight.
	weight float64
}

func foldTexts(s *schema.Schema, d Document) []text {
	largest := 0.0
	for _, f := range s.Fields {
		if f.Type == schema.Text {
			largest = max(largest, f.Weight)
		}
	}
	var texts []text
	for i, f := range s.Fields {
		if f.Type == schema.Text && len(d.Values[i]) > 0 {
			var folded fold.Text
			folded.Set(d.Values[i][0].(string))
			texts = append(texts, text{folded.Runes, folded.Boundary, f.Weight / largest})
		}
	}
	return texts
}

// foldQuery folds each term, and drops those of which nothing is left. A field that
// equals whole is an exact match. That is empty if the query has an OR or an exclusion.
func foldQuery(query []Clause) (folded []Clause, whole string) {
	var typed []string
	plain := true
	for _, clause := range query {
		var kept Clause
		for _, term := range clause {
			if text := fold.String(term.Text); text != "" {
				kept = append(kept, Term{text, term.Exclude})
				typed = append(typed, term.Text)
				plain = plain && !term.Exclude && len(clause) == 1
			}
		}
		if kept != nil {
			folded = append(folded, kept)
		}
	}
	if !plain {
		return folded, ""
	}
	return folded, fold.String(strings.Join(typed, " "))
}

// textQuality returns the T of the ranking formula, and whether the document matches at all.
func textQuality(folded []Clause, texts []text) (float64, bool) {
	sum, counted := 0.0, 0.0
	for _, clause := range folded {
		best, holds := 0.0, false
		for _, term := range clause {
			quality, found := bestOccurrence([]rune(term.Text), texts)
			holds = holds || found != term.Exclude
			if !term.Exclude {
				best = max(best, quality)
			}
		}
		if !holds {
			return 0, false
		}
		sum += best
		counted += oneIf(slices.ContainsFunc(clause, func(t Term) bool { return !t.Exclude }))
	}
	if counted == 0 {
		return 1, true
	}
	return sum / counted, true
}

func bestOccurrence(term []rune, texts []text) (best float64, found bool) {
	for _, t := range texts {
		for start := 0; start+len(term) <= len(t.runes); start++ {
			end := start + len(term)
			if !slices.Equal(t.runes[start:end], term) {
				continue
			}
			quality := 0.3
			if t.boundary(start) && t.boundary(end) {
				quality = 1
			} else if t.boundary(start) || japanese(term[0]) {
				quality = 0.6
			}
			best = max(best, t.weight*quality)
			found = true
		}
	}
	return best, found
}

func (t text) boundary(i int) bool {
	if i == 0 || i == len(t.runes) {
		return true
	}
	before, after := t.runes[i-1], t.runes[i]
	for _, r := range []rune{before, after} {
		if !unicode.In(r, unicode.L, unicode.M, unicode.Nd) {
			return true
		}
	}
	return japanese(before) != japanese(after) || japanese(before) && t.marked[i]
}

func japanese(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r == 'ー' || r == '々'
}

func isExact(whole string, texts []text) bool {
	return whole != "" && slices.ContainsFunc(texts, func(t text) bool { return t.weight == 1 && string(t.runes) == whole })
}
