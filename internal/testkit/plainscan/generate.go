package plainscan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// scripts holds few enough pieces that n-grams repeat and nearly match. Some
// vanish, expand or combine when folded.
var scripts = [][]string{
	{"a", "a", "a", "b", "b", "n", "an", "aaa", "abab", "A", "é", "ß", "Ｂ", "e\u0301", "1", "12", "\u00ad"},
	{"山", "山", "田", "田", "中", "山田", "髙", "高", "𠮷", "々", "か", "が", "カ", "ｶﾞ", "ー", "ああ", "\u3099"},
	{"+", "-", "'", ".", "🍣", "❤\ufe0f", "㈱", "・", "〇", "я", "й", "น้ำ", "한", "7", "\u200b"},
}

var asOf = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

// Generator makes up corpora and requests, the same ones for the same seed.
// They are dense in ties, missing values and near misses.
type Generator struct {
	*rand.Rand
	// aggregates draws facet queries and stats. They change no hit, and with a source of
	// their own they change nothing else that a seed gives, such as the digests of scores.
	aggregates *rand.Rand
}

// Size bounds a generated corpus.
type Size struct {
	Documents int
	// Words is the most words in an ordinary text, and LongTexts the number of
	// texts that have about a thousand instead.
	Words, LongTexts int
	// TextOnly leaves name fields and searchable keywords out of the schema.
	TextOnly bool
	// Weighted gives the edges weights, which is otherwise left to chance.
	Weighted bool
}

// NewGenerator returns the generator for a seed.
func NewGenerator(seed uint64) Generator {
	return Generator{rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))}
}

func pick[T any](g interface{ IntN(int) int }, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g Generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// Corpus makes up a schema, documents and edges.
func (g Generator) Corpus(size Size) (*Corpus, error) {
	s := g.schema()
	if !size.TextOnly {
		g.addNames(s)
	}
	g.addPlaces(s)
	c, err := NewCorpus(s)
	if err != nil {
		return nil, err
	}
	return g.Refill(c, size), nil
}

type object = map[string]any

func (g Generator) schema() object {
	fields := object{
		"region": object{"type": "keyword"},
		"tags":   object{"type": "keyword", "many": true},
		"age":    object{"type": "int"},
		"karma":  object{"type": "int", "hidden": g.oneIn(3)},
		"rating": object{"type": "float"},
		"active": object{"type": "bool"},
		"seen":   object{"type": "time", "hidden": g.oneIn(4)},
	}
	for i := range 1 + g.IntN(4) {
		fields[fmt.Sprint("text", i)] = object{"type": "text", "weight": pick(g, 1, 1, 3, 3, 2, 0.5, 10)}
	}
	some := func(choices ...object) []object {
		chosen, odds := []object{}, 1+g.IntN(5)
		for _, choice := range choices {
			if g.oneIn(odds) {
				choice["weight"] = pick(g, 1, 1, 0.3, 2)
				chosen = append(chosen, choice)
			}
		}
		return chosen
	}
	return object{
		"name": "people", "id": "id", "as_of": asOf, "fields": fields,
		"ranking": object{
			"weights": g.weights(),
			"signals": some(
				object{"field": "karma", "half": 500},
				object{"field": "rating", "half": 2.5},
				object{"field": schema.DegreeField, "half": 4},
				object{"field": "seen", "half_life": "30d"},
				object{"field": "region", "values": object{"tokyo": 1, "大阪": 0.5}},
				object{"field": "tags", "values": object{"tokyo": 0.2, "a": 0.9, "new york": 0.4}},
			),
			"boosts": some(object{"same": "region"}, object{"same": "tags"}, object{"same": "karma"}, object{"same": "active"}),
		},
		"graph": object{
			"directed":   g.oneIn(3),
			"alpha":      pick(g, 1, 1, 0, 7, 5000),
			"keep":       pick(g, []int{1000, 3000}, []int{1000, 3000}, []int{3, 8}, []int{20, 2}, []int{5}, []int{}),
			"max_fanout": pick(g, 2000, 2000, 12, 4),
		},
	}
}

func (g Generator) weights() map[string]float64 {
	weights := map[string]float64{}
	for _, name := range []string{"static", "graph", "exact"} {
		if g.oneIn(3) {
			weights[name] = pick(g, 0, 0, 0.1, 1, 3)
		}
	}
	if g.oneIn(3) {
		weights["text"] = pick(g, 0, 0, 0.5, 1)
	}
	return weights
}

// Refill returns a corpus with the schema of c, and new documents and edges.
func (g Generator) Refill(c *Corpus, size Size) *Corpus {
	c = &Corpus{SchemaFile: c.SchemaFile, Schema: c.Schema, Rule: c.Rule}
	// Some ids are left without a document, and some have several.
	people := size.Documents + size.Documents/8 + 2
	sparsity := make([]int, len(c.Schema.Fields))
	for i := range sparsity {
		sparsity[i] = pick(g, 0, 1, 1, 1, 1, 3, 3, 9, 10)
	}
	for n := range size.Documents {
		d := Document{ID: personID(n), Values: make([][]any, len(c.Schema.Fields))}
		if g.oneIn(25) {
			d.ID = personID(g.IntN(people))
		}
		for i, f := range c.Schema.Fields {
			switch {
			case f.Type == schema.Text && g.IntN(size.Documents) < size.LongTexts:
				d.Values[i] = []any{g.text(500 + g.IntN(1000))}
			case f.Type == schema.Text && !g.oneIn(6):
				d.Values[i] = []any{g.text(1 + g.IntN(size.Words))}
			case f.Type == schema.Name && !g.oneIn(6):
				d.Values[i] = []any{g.Name()}
			case !f.Type.IsText() && g.IntN(10) >= sparsity[i]:
				d.Values[i] = g.values(f)
			}
		}
		if n > 0 && g.oneIn(8) {
			d.Values = pick(g, c.Documents...).Values
		}
		c.Documents = append(c.Documents, d)
	}
	c.Edges = g.edges(people, !g.oneIn(3) || size.Weighted)
	return c
}

// personID gives ids whose bytewise order is not that of their numbers.
func personID(n int) string {
	return fmt.Sprint([]string{"", "00", "", "ü", "", "a,b ", "人"}[n%7], n/2)
}

func (g Generator) text(words int) string {
	var b strings.Builder
	for i := range words {
		if i > 0 || g.oneIn(20) {
			b.WriteString(pick(g, " ", " ", " ", " ", "", "", "\u3000", " \n"))
		}
		script := scripts[pick(g, 0, 0, 0, 1, 1, 1, 2)]
		for range 1 + g.IntN(4) {
			b.WriteString(pick(g, script...))
		}
	}
	return b.String()
}

func (g Generator) values(f schema.Field) []any {
	values := []any{g.value(f.Type)}
	for f.Many && g.oneIn(2) {
		if value := g.value(f.Type); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// value is mostly one of a few, and otherwise one of very many, so that columns
// of every width occur.
func (g Generator) value(kind schema.Type) any {
	rare := g.oneIn(4)
	switch {
	case kind == schema.Int && rare:
		return pick(g, g.Int64N(90_000)-20_000, g.Int64N(3000), pick[int64](g, math.MinInt64, math.MaxInt64, 1<<53+1))
	case kind == schema.Int:
		return pick[int64](g, -1, 0, 18, 30, 255, 256, 500)
	case kind == schema.Float && rare:
		return g.NormFloat64() * 10
	case kind == schema.Float:
		return pick(g, -2.5, 0, 0.1, 2.5, 4, 1e300)
	case kind == schema.Place:
		return g.place()
	case kind == schema.Bool:
		return g.oneIn(2)
	case kind == schema.Time && rare:
		return pick(g, asOf.Add(-time.Duration(g.Int64N(1e16))), time.Date(1+g.IntN(9999), 2, 3, 4, 5, 6, 0, time.UTC))
	case kind == schema.Time:
		return asOf.AddDate(0, 0, pick(g, 1, 0, -1, -30, -60))
	case rare:
		return fmt.Sprint("k", g.IntN(2000))
	}
	return pick(g, "tokyo", "tokyo", "Tokyo", "大阪", "new york", "a", "ab", `"\|,`)
}
