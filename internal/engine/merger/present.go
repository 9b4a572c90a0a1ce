package merger

import (
	"fmt"
	"math"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// presenter turns the searchers' hits into the caller's.
type presenter struct {
	*call
	terms    []string        // those to highlight
	searched []int           // the schema's SearchedFields, if hits are highlighted or explained
	doc      schema.Document // reused for each hit
}

func (p *presenter) present(found *searcher.Hit) (search.Hit, error) {
	if found.Record != nil { // otherwise nothing of the document is shown
		if err := found.Record.Decode(&p.doc, p.Schema.Fields); err != nil {
			return search.Hit{}, err
		}
	}
	if math.IsNaN(found.Score) || math.IsInf(found.Score, 0) {
		return search.Hit{}, fmt.Errorf("the score of %q is %w: it is not a finite number", found.Key.ID, shardfmt.ErrCorrupt)
	}
	if slices.ContainsFunc(found.Names, func(m searcher.NameMatch) bool { return int(m.Match.First.Field) >= len(p.searched) }) {
		return search.Hit{}, fmt.Errorf("the index of %q is %w: a name is in a field that is not searched", found.Key.ID, shardfmt.ErrCorrupt)
	}
	hit := search.Hit{ID: found.Key.ID, Score: found.Score, Doc: project(p.Schema, &p.doc, p.fields)}
	hit.DistanceM = p.query.Near.DistanceTo(&p.doc)
	if p.request.Highlight {
		hit.Highlights = p.highlights(found.Names)
	}
	if p.request.Explain {
		parts := found.Parts
		hit.Explain = &search.Explanation{
			Static: parts.Static, Graph: parts.Graph, Text: parts.Text, Exact: parts.Exact, Boost: parts.Boost,
			Closeness: rank.Closeness(found.PoolScore), Names: p.explainNames(found.Names),
		}
	}
	return hit, nil
}

// project returns some fields of a document, as a caller gets them.
func project(s *schema.Schema, d *schema.Document, fields []int) map[string]any {
	doc := make(map[string]any, len(fields))
	for _, i := range fields {
		switch field, values := &s.Fields[i], d.Values[i]; {
		case len(values) == 0:
		case field.Many:
			keywords := make([]string, len(values))
			for j, v := range values {
				keywords[j] = string(v)
			}
			doc[field.Name] = keywords
		default:
			doc[field.Name] = field.Type.Decode(values[0])
		}
	}
	return doc
}

// explainNames describes a hit's matches in names.
func (p *presenter) explainNames(matches []searcher.NameMatch) (explained []search.NameMatch) {
	for _, m := range matches {
		field := p.Schema.Fields[p.searched[m.Match.First.Field]].Name
		explained = append(explained, search.NameMatch{Term: m.Term, Field: field, How: m.Match.Level.String(), Slips: int(m.Match.Slips), Whole: m.Match.Whole})
	}
	return explained
}

// facets decodes the values of the merged counts.
func (c *call) facets(reply *searcher.Reply) (map[string][]search.FacetCount, error) {
	if len(c.query.Facets) == 0 {
		return nil, nil
	}
	facets := make(map[string][]search.FacetCount, len(c.query.Facets))
	for i, position := range c.query.Facets {
		field := query.FieldAt(c.Schema, position)
		counts := make([]search.FacetCount, len(reply.Facets[i]))
		for j, count := range reply.Facets[i] {
			if !field.Type.Valid(count.Value) {
				return nil, errBadValue(field)
			}
			counts[j] = search.FacetCount{Value: field.Type.Decode(count.Value), Count: count.Count}
		}
		facets[field.Name] = counts
	}
	return facets, nil
}

// stats decodes the merged extremes. It leaves out the fields in which no match has a value.
func (c *call) stats(reply *searcher.Reply) (map[string]search.Stats, error) {
	if len(c.query.Stats) == 0 {
		return nil, nil
	}
	stats := make(map[string]search.Stats, len(c.query.Stats))
	for i, position := range c.query.Stats {
		field, extremes := query.FieldAt(c.Schema, position), reply.Stats[i]
		if extremes == (searcher.Extremes{}) {
			continue
		}
		if !field.Type.Valid(extremes.Min) || !field.Type.Valid(extremes.Max) {
			return nil, errBadValue(field)
		}
		stats[field.Name] = search.Stats{Min: field.Type.Decode(extremes.Min), Max: field.Type.Decode(extremes.Max)}
	}
	return stats, nil
}

func errBadValue(field *schema.Field) error {
	return fmt.Errorf("the column of %q is %w: a value is not of its type", field.Name, shardfmt.ErrCorrupt)
}
