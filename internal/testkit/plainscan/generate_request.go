package plainscan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Request makes up a valid request for a corpus that the generator made.
func (g Generator) Request(c *Corpus) Request {
	// Terms mostly come from one document, so that several can match at once.
	r := Request{Query: g.query(c, g.document(c)), Request: search.Request{Explain: g.oneIn(2), Highlight: g.oneIn(4)}}
	if !g.oneIn(3) {
		r.Viewer = g.viewer(c)
	}
	if g.oneIn(3) {
		r.Filter = g.tree(g.IntN(3), func() Filter { return g.comparison(c) })
	}
	if g.oneIn(3) {
		r.Weights = g.weights()
	}
	if !g.oneIn(4) {
		r.Limit = new(pick(g, 0, 1, 1, 2, 3, 5, 30, 200))
	}
	if g.oneIn(4) {
		r.Offset = pick(g, 1, 2, 7, 40, 900)
	}
	if g.oneIn(3) {
		keys := append(fieldNames(c, func(f schema.Field) bool { return !f.Type.IsText() && !f.Many && f.Type != schema.Place }), "id", "_score", "_score")
		for _, key := range g.few(keys) {
			r.Sort = append(r.Sort, SortKey{key, g.oneIn(2)})
		}
	}
	if g.oneIn(3) {
		r.Facets = g.few(fieldNames(c, func(f schema.Field) bool {
			return f.Type == schema.Keyword || f.Type == schema.Int || f.Type == schema.Bool
		}))
		r.FacetLimit = pick(g, nil, new(1), new(3), new(search.MaxFacetLimit))
	}
	if g.oneIn(5) {
		r.Fields = g.few(fieldNames(c, func(schema.Field) bool { return true }))[1:]
	}
	g.askForNames(c, &r)
	g.askTheGraph(c, &r)
	g.askTheMap(c, &r)
	Generator{Rand: g.aggregates}.askForAggregates(c, &r)
	return r
}

// askForAggregates gives some requests a facet query or stats.
func (g Generator) askForAggregates(c *Corpus, r *Request) {
	if len(r.Facets) > 0 && g.oneIn(3) {
		// It is a part of one facet's value, at times in capitals.
		runes := []rune(fmt.Sprint(g.literal(c, pick(g, r.Facets...))))
		runes = runes[g.IntN(len(runes)):]
		part := string(runes[:min(len(runes), pick(g, 1, 1, 2, 3, 9))])
		r.FacetQuery = pick(g, part, strings.ToUpper(part))
	}
	if g.oneIn(4) {
		ordered := fieldNames(c, func(f schema.Field) bool {
			return f.Type == schema.Int || f.Type == schema.Float || f.Type == schema.Time
		})
		r.Stats = g.few(append(ordered, hopsField, mutualField))
	}
}

func (g Generator) document(c *Corpus) Document {
	if len(c.Documents) == 0 {
		return Document{ID: "nobody", Values: make([][]any, len(c.Schema.Fields))}
	}
	return pick(g, c.Documents...)
}

func (g Generator) edge(c *Corpus) [2]string {
	if len(c.Edges) == 0 {
		return [2]string{"no", "one"}
	}
	return pick(g, c.Edges...).Ends()
}

func fieldNames(c *Corpus, fits func(schema.Field) bool) []string {
	var names []string
	for _, f := range c.Schema.Fields {
		if !f.Hidden && fits(f) {
			names = append(names, f.Name)
		}
	}
	return names
}

// few picks one to three different names.
func (g Generator) few(names []string) []string {
	var chosen []string
	for range 1 + g.IntN(3) {
		if name := pick(g, names...); !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	return chosen
}

func (g Generator) query(c *Corpus, d Document) (query []Clause) {
	if whole := g.textOf(c, d); g.oneIn(8) && len(whole) < 100 && len(strings.Fields(whole)) <= search.MaxQueryTerms {
		return pick(g, Terms(strings.Fields(whole)...), Terms(whole))
	}
	for range pick(g, 0, 1, 1, 1, 1, 2, 2, 3) {
		own, other := Term{Text: g.term(c, d)}, g.term(c, g.document(c))
		switch g.IntN(10) {
		case 0:
			query = append(query, Clause{{Text: other, Exclude: true}})
		case 1, 2:
			query = append(query, Clause{own, {Text: other, Exclude: g.oneIn(3)}})
		default:
			query = append(query, Clause{own})
		}
	}
	return query
}

func (g Generator) textOf(c *Corpus, d Document) string {
	name := pick(g, fieldNames(c, func(f schema.Field) bool { return f.Type.IsText() })...)
	if values := d.Values[c.Schema.FieldIndex(name)]; len(values) > 0 && !g.oneIn(10) {
		return values[0].(string)
	}
	return g.text(2)
}

func (g Generator) term(c *Corpus, d Document) string {
	text := g.textOf(c, d)
	if words := strings.Fields(text); len(words) > 0 && g.oneIn(4) {
		return pick(g, words...)
	}
	runes := []rune(pick(g, text, fold.String(text)+"a"))
	runes = runes[g.IntN(len(runes)):]
	runes = runes[:min(len(runes), pick(g, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7, 12, 40))]
	if g.oneIn(10) {
		// A near miss, which has most of the n-grams of a real text.
		runes[g.IntN(len(runes))] = pick(g, runes...)
	}
	return string(runes)
}

// tree makes up a filter that has so many levels of AND and OR above its leaves.
func (g Generator) tree(depth int, leaf func() Filter) Filter {
	var f Filter
	if depth == 0 {
		f = leaf()
	} else {
		f = pick(g, And, Or)(g.tree(depth-1, leaf), g.tree(g.IntN(depth), leaf))
		g.Shuffle(2, reflect.Swapper(f.Operands))
	}
	return pick(g, f, f, f, Not(f))
}

func (g Generator) comparison(c *Corpus) Filter {
	if g.oneIn(10) {
		return Where("_friend", "=", !g.oneIn(3))
	}
	name := pick(g, append(fieldNames(c, func(f schema.Field) bool { return !f.Type.IsText() }), "id")...)
	if _, isPlace := g.literal(c, name).(Place); isPlace {
		return pick(g, Within(name, g.circle(c, name)), Within(name, g.circle(c, name)), Where(name, "EXISTS"))
	}
	return g.compared(name, func() any { return g.literal(c, name) })
}

// compared makes up a comparison of a field, with any operator.
func (g Generator) compared(name string, value func() any) Filter {
	values := []any{value(), value(), value()}
	switch g.IntN(6) {
	case 0:
		return Where(name, "EXISTS")
	case 1:
		return Where(name, "IN", values[pick(g, 0, 0, 0, 1, 2, 3):]...)
	case 2:
		return Where(name, "TO", values[:2]...)
	}
	return Where(name, pick(g, "=", "=", "=", "<", "<=", ">", ">="), values[0])
}

// literal makes up a value of the named field, most often one that is in use.
func (g Generator) literal(c *Corpus, name string) any {
	d := g.document(c)
	if i := c.Schema.FieldIndex(name); i >= 0 {
		return pick(g, append([]any{g.value(c.Schema.Fields[i].Type)}, d.Values[i]...)...)
	}
	return pick(g, d.ID, d.ID, g.edge(c)[1], "5x")
}
