// Package plainscan is what tests hold the engine against: a search that reads
// every document and applies the formulas as written, with no index, no shards
// and no shortcuts. It shares only folding and parsing with the engine. It also
// makes up corpora and requests, and compares answers.
package plainscan

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Scanner searches a corpus.
type Scanner struct {
	schema  *schema.Schema
	docs    []*document
	byID    map[string]*document
	friends graph
	settled graph
	blocks  graph
	// now is set if this is a cursor's older generation.
	now *Scanner
}

type document struct {
	Document
	texts  []text
	static float64
}

// match is a document that a request finds.
type match struct {
	*document
	score float64
	parts search.Explanation
}

// answer is everything that a request finds, before any paging.
type answer struct {
	query   *query.Query
	viewer  viewer
	matches []*match
}

// New prepares to search a corpus whose schema sets as_of.
func New(c *Corpus) *Scanner {
	s := &Scanner{schema: c.Schema, byID: map[string]*document{}, friends: newGraph(c.Edges, c.Schema.Graph.Directed), blocks: newGraph(c.Blocks, false)}
	if s.settled = s.friends; c.Settled != nil {
		s.settled = newGraph(c.Settled, c.Schema.Graph.Directed)
	}
	// Of two rows with one id, the later wins.
	for _, d := range slices.Backward(c.Documents) {
		if s.byID[d.ID] == nil {
			s.byID[d.ID] = &document{Document: d, texts: foldTexts(c.Schema, d), static: s.static(d)}
			s.docs = append(s.docs, s.byID[d.ID])
		}
	}
	return s
}

func (s *Scanner) scan(r search.Request) (*answer, error) {
	q, err := query.Compile(s.schema, &r)
	if err != nil {
		return nil, err
	}
	sees, err := s.sight(r)
	if err != nil {
		return nil, err
	}
	a := &answer{query: q, viewer: s.newViewer(r, sees)}
	for _, d := range s.docs {
		if !sees[d.ID] || !s.passes(q.Filter, d, r.Viewer) {
			continue
		}
		if quality, ok := textQuality(q.Text, d.texts); ok {
			a.matches = append(a.matches, s.rank(q, d, quality, a.viewer))
		}
	}
	slices.SortFunc(a.matches, func(x, y *match) int { return order(q.Sort, x, y) })
	return a, nil
}

func (d *Document) field(position int) []any {
	if position == query.IDField {
		return []any{d.ID}
	}
	return d.Values[position]
}

func (s *Scanner) passes(filter query.Filter, d *document, viewer string) bool {
	passes := func(f query.Filter) bool { return s.passes(f, d, viewer) }
	switch f := filter.(type) {
	case query.And:
		return !slices.ContainsFunc(f, func(f query.Filter) bool { return !passes(f) })
	case query.Or:
		return slices.ContainsFunc(f, passes)
	case query.Not:
		return !passes(f.Filter)
	case query.Friend:
		return s.friends[viewer][d.ID]
	case query.Match:
		kind := schema.Keyword
		if f.Field != query.IDField {
			kind = s.schema.Fields[f.Field].Type
		}
		return slices.ContainsFunc(d.field(f.Field), func(value any) bool {
			return slices.ContainsFunc(f.Ranges, func(r query.Range) bool { return within(r, kind, value) })
		})
	}
	return filter == nil
}

func within(r query.Range, kind schema.Type, value any) bool {
	if r.Min != "" {
		if c := compare(value, kind.Decode(r.Min)); c < 0 || c == 0 && r.MinOpen {
			return false
		}
	}
	if r.Max != "" {
		if c := compare(value, kind.Decode(r.Max)); c > 0 || c == 0 && r.MaxOpen {
			return false
		}
	}
	return true
}

func order(keys []query.SortKey, a, b *match) int {
	for _, key := range keys {
		c := cmp.Compare(a.score, b.score)
		if key.Field != query.ScoreField {
			x, y := a.field(key.Field), b.field(key.Field)
			if len(x) != len(y) {
				return len(y) - len(x) // a missing value is last in either direction
			}
			c = slices.CompareFunc(x, y, compare)
		}
		if key.Descending {
			c = -c
		}
		if c != 0 {
			return c
		}
	}
	return cmp.Compare(a.ID, b.ID)
}

func compare(a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case time.Time:
		return a.Compare(b.(time.Time))
	case bool:
		return cmp.Compare(oneIf(a), oneIf(b.(bool)))
	}
	return cmp.Compare(a.(string), b.(string))
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (a *answer) facet(field, limit int) []search.FacetCount {
	counts := map[any]int{}
	for _, m := range a.matches {
		for i, value := range m.Values[field] {
			if !slices.Contains(m.Values[field][:i], value) {
				counts[value]++
			}
		}
	}
	var facet []search.FacetCount
	for value, count := range counts {
		facet = append(facet, search.FacetCount{Value: value, Count: count})
	}
	slices.SortFunc(facet, func(x, y search.FacetCount) int { return cmp.Or(y.Count-x.Count, compare(x.Value, y.Value)) })
	return facet[:min(limit, len(facet))]
}

func (s *Scanner) project(d Document, fields []string) map[string]any {
	doc := map[string]any{}
	for i, f := range s.schema.Fields {
		switch {
		case len(d.Values[i]) == 0 || f.Hidden || fields != nil && !slices.Contains(fields, f.Name):
		case f.Many:
			var keywords []string
			for _, value := range d.Values[i] {
				keywords = append(keywords, value.(string))
			}
			doc[f.Name] = keywords
		default:
			doc[f.Name] = d.Values[i][0]
		}
	}
	return doc
}
