package textindex

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var testSchema = must(schema.Parse("schema.yaml", []byte(`name: people
fields:
  name:  {type: text, weight: 3}
  age:   {type: int}
  alias: {type: text, weight: 3}
  about: {type: text}
`)))

var qualities = rank.NewQualities(testSchema)

func scopeOf(index *shardfmt.Index, s *Scratch) *Scope {
	return &Scope{Index: index, Qualities: qualities, Fields: shardfmt.Everything.Always, Scratch: s}
}

// syllables are few, so that words repeat and hold one another.
var syllables = []string{"a", "an", "na", "b", "ob", "é", "я", "7", " ", " ", " ", "-", ".", "山", "田", "や", "ま", "𠮟", "😀"}

func randomText(dice *rand.Rand, length int) string {
	var text strings.Builder
	for range length {
		text.WriteString(syllables[dice.IntN(len(syllables))])
	}
	return text.String()
}

// profile is the three text fields of a document.
type profile [3]fold.Text

// corpus is an index of many documents that share a few profiles, so that reading
// the profiles is a quick way to the right answer.
type corpus struct {
	profiles  []profile
	profileOf []int // by document
	records   []shardfmt.Record
	blob      []byte
	ref       shardfmt.BlobRef
}

// sample spans three windows. The last ten profiles occur only in the third, so their
// lists have windows to skip, and the last of all has positions too large for a mark.
var sample = sync.OnceValue(func() *corpus {
	const profiles, rare = 400, 10
	dice := rand.New(rand.NewPCG(1, 1))
	c := &corpus{profiles: make([]profile, profiles)}
	var records []shardfmt.Record
	for i := range c.profiles {
		texts := [3]string{randomText(dice, 1+dice.IntN(4)), randomText(dice, dice.IntN(3)), randomText(dice, dice.IntN(14))}
		if i == profiles-1 {
			texts[2] = randomText(dice, 1200)
		}
		d := schema.Document{ID: "id", Values: make([][]schema.Value, 4)}
		for field, position := range []int{0, 2, 3} {
			c.profiles[i][field].Set(texts[field])
			if texts[field] != "" {
				d.Values[position] = []schema.Value{schema.Value(texts[field])}
			}
		}
		records = append(records, shardfmt.AppendRecord(nil, &d))
	}
	for doc := range 2*docset.Size + 1000 {
		i := dice.IntN(profiles - rare)
		if doc >= 2*docset.Size {
			i = doc % profiles
		}
		c.profileOf = append(c.profileOf, i)
		c.records = append(c.records, records[i])
	}
	c.blob, c.ref = write(c.records, 2)
	return c
})

func write(records []shardfmt.Record, workers int) ([]byte, shardfmt.BlobRef) {
	var blob bytes.Buffer
	ref := must(Write(context.Background(), &blob, testSchema, nil, records, workers, func(int) {}))
	return blob.Bytes(), ref
}

// read calls use with the corpus's index.
func (c *corpus) read(t testing.TB, use func(*shardfmt.Reader, *shardfmt.Index)) {
	index := must(shardfmt.OpenIndex(t.Context(), must(shardfmt.OpenBlob(t.Context(), "index", c.ref, c.blob, nil))))
	if err := shardfmt.Read(t.Context(), func(r *shardfmt.Reader) { use(r, index) }); err != nil {
		t.Fatal(err)
	}
}

func (c *corpus) windows() int { return docset.Windows(len(c.profileOf)) }

// inWindow returns the profiles of a window's documents.
func (c *corpus) inWindow(window int) []int {
	return c.profileOf[window*docset.Size : min(len(c.profileOf), (window+1)*docset.Size)]
}

// terms returns folded terms: mostly cuts of the corpus's text, which makes prefixes,
// infixes and phrases, and some that may occur nowhere.
func (c *corpus) terms(dice *rand.Rand, n int) (terms []string) {
	for len(terms) < n {
		runes := c.profiles[dice.IntN(len(c.profiles))][dice.IntN(3)].Runes
		if len(terms)%10 == 0 {
			runes = c.profiles[len(c.profiles)-1][2].Runes
		}
		text := randomText(dice, 1+dice.IntN(4))
		if len(runes) > 0 && dice.IntN(5) > 0 {
			start := dice.IntN(len(runes))
			text = string(runes[start:min(len(runes), start+1+dice.IntN(9))])
		}
		if term := fold.String(text); term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}

// quality tries a term at every place in the text, and scores it as docs/reference/ranking.md says.
func (p *profile) quality(term []rune) (best float64) {
	for field, share := range []float64{1, 1, 1.0 / 3} {
		text := &p[field]
		for i := 0; i+len(term) <= len(text.Runes); i++ {
			switch {
			case !slices.Equal(text.Runes[i:i+len(term)], term):
			case text.Boundary[i] && text.Boundary[i+len(term)]:
				best = max(best, share)
			case text.Boundary[i] || fold.IsJapanese(term[0]):
				best = max(best, share*0.6)
			default:
				best = max(best, share*0.3)
			}
		}
	}
	return best
}

func randomSet(dice *rand.Rand) *docset.Set {
	set := new(docset.Set)
	for i := range set {
		set[i] = dice.Uint64() & dice.Uint64()
	}
	return set
}

func newScratch() *Scratch { return &Scratch{Cancelled: func() bool { return false }} }

func TestIteratorAgreesWithReadingTheText(t *testing.T) {
	c := sample()
	dice := rand.New(rand.NewPCG(2, 2))
	scratch := newScratch()
	c.read(t, func(r *shardfmt.Reader, index *shardfmt.Index) {
		for _, term := range c.terms(dice, 500) {
			want := make([]float64, len(c.profiles))
			for i := range want {
				want[i] = c.profiles[i].quality([]rune(term))
			}
			if err := checkIterator(c, dice, scopeOf(index, scratch).Lookup(r, term), want); err != nil {
				t.Fatalf("%q: %v", term, err)
			}
		}
	})
}

// checkIterator holds every method of an iterator to the qualities of the profiles.
func checkIterator(c *corpus, dice *rand.Rand, it *Iterator, want []float64) error {
	total := 0
	for _, i := range c.profileOf {
		if want[i] > 0 {
			total++
		}
	}
	count, countKnown := it.Count()
	if countKnown && count != total {
		return fmt.Errorf("Count is %d, want %d", count, total)
	}
	if best := slices.Max(want); it.Ceiling() < best {
		return fmt.Errorf("Ceiling is %v, under %v", it.Ceiling(), best)
	}
	for window := range c.windows() {
		if window < c.windows()-1 && dice.IntN(3) == 0 {
			continue // a scan may skip windows
		}
		within := randomSet(dice)
		if window == c.windows()-1 {
			within = docset.Full // so as to miss no rare profile
		}
		least := []float64{0.15, 0.25, 0.31, 0.5, 1}[dice.IntN(5)]
		var matched, good docset.Set
		var grades, goodGrades Grades
		added := it.Match(window, within, &matched)
		ceiling := it.WindowCeiling(window)
		anyGood := it.MatchAtLeast(window, least, within, &good)
		it.Grade(window, least, within, &goodGrades)
		it.Grade(window, 0, within, &grades)
		count := 0
		for low, i := range c.inWindow(window) {
			doc := uint16(low)
			switch {
			case matched.Has(doc) && (want[i] == 0 || !added):
				return fmt.Errorf("window %d: Match returned %t and added %d, of quality %v", window, added, doc, want[i])
			case good.Has(doc) && (!anyGood || it.Graded() && want[i] == 0):
				return fmt.Errorf("window %d: MatchAtLeast returned %t and added %d, of quality %v", window, anyGood, doc, want[i])
			case want[i] > ceiling:
				return fmt.Errorf("window %d: %d has quality %v, over the ceiling of %v", window, doc, want[i], ceiling)
			case !within.Has(doc):
			case qualities[goodGrades[doc]] > want[i] || want[i] >= least && qualities[goodGrades[doc]] != want[i]:
				return fmt.Errorf("window %d: from %v up, %d has quality %v, want %v", window, least, doc, qualities[goodGrades[doc]], want[i])
			case want[i] > 0 && !matched.Has(doc):
				return fmt.Errorf("window %d: Match left out %d", window, doc)
			case want[i] >= least && !good.Has(doc):
				return fmt.Errorf("window %d: MatchAtLeast(%v) left out %d, of quality %v", window, least, doc, want[i])
			case qualities[grades[doc]] != want[i]:
				return fmt.Errorf("window %d: %d has quality %v, want %v", window, doc, qualities[grades[doc]], want[i])
			case want[i] > 0:
				count++
			}
		}
		if countKnown && it.CountWithin(window, within) != count {
			return fmt.Errorf("window %d: CountWithin is not %d", window, count)
		}
	}
	return nil
}

func TestWholeMatchesOnlyAllOfAHeaviestField(t *testing.T) {
	c := sample()
	terms := c.terms(rand.New(rand.NewPCG(3, 3)), 100)
	for i, p := range c.profiles[:200] {
		if text := p[i%3].Runes; len(text) > 0 {
			terms = append(terms, string(text))
		}
	}
	c.read(t, func(r *shardfmt.Reader, index *shardfmt.Index) {
		for _, term := range terms {
			it := scopeOf(index, newScratch()).LookupWhole(r, term, 0)
			runes := []rune(term)
			for window := range c.windows() {
				var matched docset.Set
				it.Match(window, docset.Full, &matched)
				for doc, i := range c.inWindow(window) {
					p := &c.profiles[i]
					if want := slices.Equal(p[0].Runes, runes) || slices.Equal(p[1].Runes, runes); matched.Has(uint16(doc)) != want {
						t.Fatalf("%q, window %d: document %d matching is not %t", term, window, doc, want)
					}
				}
			}
		}
	})
}

func TestBlobDoesNotDependOnTheNumberOfWorkers(t *testing.T) {
	if blob, _ := write(sample().records, 1); !bytes.Equal(blob, sample().blob) {
		t.Error("one worker and two wrote different blobs")
	}
}

func BenchmarkMatchAndGrade(b *testing.B) {
	c := sample()
	for _, term := range []struct{ name, text string }{
		{"gram", "an"}, {"infix", "nan"}, {"phrase", "a an"}, {"pair", "山田"}, {"pairs", "やま山"},
	} {
		b.Run(term.name, func(b *testing.B) {
			c.read(b, func(r *shardfmt.Reader, index *shardfmt.Index) {
				scratch := newScratch()
				var matched docset.Set
				var grades Grades
				for b.Loop() {
					it := scopeOf(index, scratch).Lookup(r, term.text)
					for window := range c.windows() {
						matched.Clear()
						it.Match(window, docset.Full, &matched)
						it.Grade(window, 0, &matched, &grades)
					}
				}
			})
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	records := sample().records[:20_000]
	for b.Loop() {
		write(records, 1)
	}
}
