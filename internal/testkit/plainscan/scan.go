// Package plainscan is the oracle that tests compare the engine with: a search that
// reads every document and applies the formulas as written, with no index, no shards
// and no shortcuts. It also makes up corpora and requests, and compares answers.
//
// It shares with the engine the folding of text, the keys and spellings of names and the
// loading of a schema, but not the parsing of requests. Queries, filters, visibility rules and
// sort orders are trees (tree.go), which the scan evaluates and print.go writes out for the engine.
package plainscan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Scanner searches a corpus.
type Scanner struct {
	// Saw, if set, is told which of NameCases, and of the cases in seen.go, come up in what is checked.
	Saw func(way string)

	schema  *schema.Schema
	rule    Filter
	docs    map[string]*document
	friends graph
	// degrees is the graph that _degree counts in.
	degrees graph
	blocks  graph
	// now is set if this is a cursor's older generation.
	now *Scanner
}

type document struct {
	Document
	texts  []text
	names  []name
	static float64
}

// match is a document that a request finds.
type match struct {
	*document
	score float64
	parts search.Explanation
	grade grade
	keys  []key
}

// answer is everything that a request finds, before any paging.
type answer struct {
	query   *query
	sort    []SortKey
	weights schema.Weights
	viewer  viewer
	matches []*match
}

// New prepares to search a corpus whose schema sets as_of.
func New(c *Corpus) *Scanner {
	s := &Scanner{schema: c.Schema, rule: c.Rule, docs: map[string]*document{}, friends: newGraph(c.Edges, c.Schema.Graph.Directed), blocks: newGraph(Unweighted(c.Blocks), false)}
	s.degrees = s.friends
	if c.degreeEdges != nil {
		s.degrees = newGraph(c.degreeEdges, c.Schema.Graph.Directed)
	}
	// Of two rows with one id, the later wins.
	for _, d := range c.Documents {
		s.docs[d.ID] = s.newDocument(d)
	}
	return s
}

func (s *Scanner) newDocument(from Document) *document {
	d := &document{Document: from, static: s.static(from)}
	for i, f := range s.schema.Fields {
		for _, value := range d.Values[i] {
			if f.IsSearched() {
				d.texts = append(d.texts, newText(i, value.(string)))
			}
			if f.Type == schema.Name {
				d.names = append(d.names, newName(i, value.(string)))
			}
		}
	}
	return d
}

func (s *Scanner) scan(r Request) (*answer, error) {
	if text := r.Request; text.Query != "" || text.Filter != "" || text.Sort != nil {
		return nil, errors.New("the scan takes a query, a filter and a sort only as trees")
	}
	filter, err := s.bind(r.Filter, r)
	if err != nil {
		return nil, err
	}
	v, err := s.newViewer(r)
	if err != nil {
		return nil, err
	}
	a := &answer{query: newQuery(s.schema, r), sort: r.Sort, weights: s.weights(r), viewer: v}
	if len(a.sort) == 0 {
		a.sort = []SortKey{{"_score", true}}
	}
	for _, d := range s.docs {
		if !v.visible[d.ID] || !s.passes(filter, d, v) {
			continue
		}
		if g, ok := a.query.grade(d); ok {
			m := s.rank(a, d, g)
			for _, by := range a.sort {
				m.keys = append(m.keys, s.key(r, a, m, by.Field))
			}
			a.matches = append(a.matches, m)
		}
	}
	slices.SortFunc(a.matches, a.order)
	return a, nil
}

// values returns what a document has in a field of the schema, in "id", or in a field of the graph.
func (s *Scanner) values(d *document, field string, v viewer) []any {
	switch field {
	case "id":
		return []any{d.ID}
	case "_friend":
		return []any{s.friends.has(v.id, d.ID)}
	case hopsField:
		if hops := v.hops(d.ID); hops == 1 || hops == 2 {
			return []any{int64(hops)}
		}
		return nil
	case mutualField:
		return []any{int64(len(v.mutual[d.ID]))}
	case closenessField:
		return []any{v.closeness(d.ID)}
	}
	return d.Values[s.schema.FieldIndex(field)]
}

// project returns a document as a hit shows it.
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
		case f.Type == schema.Place:
			place := d.Values[i][0].(Place)
			doc[f.Name] = place[:]
		default:
			doc[f.Name] = d.Values[i][0]
		}
	}
	return doc
}

// Answer returns the total, hits, facets and stats of a request without a cursor, and no
// highlights. It picks one order for hits whose scores differ only by rounding, where Check allows any.
func (s *Scanner) Answer(r Request) (*search.Result, error) {
	a, err := s.scan(r)
	if err != nil {
		return nil, err
	}
	result := &search.Result{Index: s.schema.Name, Total: len(a.matches), Facets: s.facets(r, a), Stats: s.stats(r, a)}
	for _, m := range a.page(r) {
		hit := search.Hit{ID: m.ID, Score: m.score, Doc: s.project(m.Document, r.Fields), Graph: s.connection(a.viewer, m.ID, r.ViaFields)}
		hit.DistanceM = s.distanceM(r, m.document)
		if r.Explain {
			hit.Explain = &m.parts
			hit.Explain.Names = s.explainNames(a.query, m.document)
		}
		result.Hits = append(result.Hits, hit)
	}
	return result, nil
}

func (a *answer) page(r Request) []*match {
	rest := a.matches[min(r.Offset, len(a.matches)):]
	return rest[:min(*cmp.Or(r.Limit, new(defaultLimit)), len(rest))]
}
