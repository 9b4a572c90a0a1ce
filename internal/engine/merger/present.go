package merger

import (
	"fmt"
	"math"

	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// maxHighlights keeps a hit with a huge, repetitive text within a page. Later
// matches in that hit stay plain text.
const maxHighlights = 10_000

// presenter turns the searchers' hits into the caller's.
type presenter struct {
	*call
	terms []string        // those to highlight
	doc   schema.Document // reused for each hit
}

func (p *presenter) present(found *searcher.Hit) (search.Hit, error) {
	if err := found.Record.Decode(&p.doc, p.Schema.Fields); err != nil {
		return search.Hit{}, err
	}
	if math.IsNaN(found.Score) || math.IsInf(found.Score, 0) {
		return search.Hit{}, fmt.Errorf("the score of %q is %w: it is not a finite number", found.Key.ID, shardfmt.ErrCorrupt)
	}
	hit := search.Hit{ID: found.Key.ID, Score: found.Score, Doc: make(map[string]any, len(p.fields))}
	for _, i := range p.fields {
		switch field, values := &p.Schema.Fields[i], p.doc.Values[i]; {
		case len(values) == 0:
		case field.Many:
			keywords := make([]string, len(values))
			for j, v := range values {
				keywords[j] = string(v)
			}
			hit.Doc[field.Name] = keywords
		default:
			hit.Doc[field.Name] = field.Type.Decode(values[0])
		}
	}
	if p.request.Highlight {
		hit.Highlights = p.highlights()
	}
	if p.request.Explain {
		parts := found.Parts
		hit.Explain = &search.Explanation{
			Static: parts.Static, Graph: parts.Graph, Text: parts.Text, Exact: parts.Exact, Boost: parts.Boost,
			Closeness: rank.Closeness(found.PoolScore),
		}
	}
	return hit, nil
}

func (p *presenter) highlights() map[string][]search.Span {
	highlights := map[string][]search.Span{}
	room := maxHighlights
	for i, field := range p.Schema.Fields {
		if field.Type != schema.Text || len(p.doc.Values[i]) == 0 {
			continue
		}
		text := string(p.doc.Values[i][0])
		matches := fold.Find(text, p.terms)
		matches = matches[:min(room, len(matches))]
		room -= len(matches)
		if len(matches) > 0 {
			highlights[field.Name] = spans(text, matches)
		}
	}
	return highlights
}

// spans cuts a text at the start and the end of each match.
func spans(text string, matches [][2]int) (spans []search.Span) {
	at := 0
	for _, m := range matches {
		if m[0] > at {
			spans = append(spans, search.Span{Text: text[at:m[0]]})
		}
		spans = append(spans, search.Span{Text: text[m[0]:m[1]], Match: true})
		at = m[1]
	}
	if at < len(text) {
		spans = append(spans, search.Span{Text: text[at:]})
	}
	return spans
}

// facets decodes the values of the merged counts.
func (c *call) facets(reply *searcher.Reply) (map[string][]search.FacetCount, error) {
	if len(c.query.Facets) == 0 {
		return nil, nil
	}
	facets := make(map[string][]search.FacetCount, len(c.query.Facets))
	for i, position := range c.query.Facets {
		field := &c.Schema.Fields[position]
		counts := make([]search.FacetCount, len(reply.Facets[i]))
		for j, count := range reply.Facets[i] {
			if !field.Type.Valid(count.Value) {
				return nil, fmt.Errorf("the column of %q is %w: a value is not of its type", field.Name, shardfmt.ErrCorrupt)
			}
			counts[j] = search.FacetCount{Value: field.Type.Decode(count.Value), Count: count.Count}
		}
		facets[field.Name] = counts
	}
	return facets, nil
}
