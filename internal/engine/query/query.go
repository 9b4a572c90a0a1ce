// Package query turns the text of a request (its words, filter, sort, facets,
// stats and weights) into typed values, checked against a schema. Its errors are
// *search.Error.
//
// A schema's visibility rule is written in the language of filters, so it is parsed
// here too (rule.go). implies.go decides whether one rule is as strict as another,
// and prune.go whether a filter can match anything in a partition.
package query

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Query says which documents a request matches, in what order, and what is
// counted over them.
type Query struct {
	Text Text
	// Fields has a bit for each of the schema's SearchedFields that the terms are looked
	// for in, and Names for those of them in which they are forgiven.
	Fields, Names uint64
	// Filter is nil when there is none.
	Filter Filter
	// Sort has at least one key, and no field twice.
	Sort []SortKey
	// Near is nil unless the request measures distances.
	Near *Near
	// Facets and Stats each hold distinct positions in the schema, HopsField or MutualField.
	Facets, Stats []int
	// FacetQuery is folded. If it is empty, facets list any value.
	FacetQuery string
	Weights    schema.Weights
}

// NeedsSecondDegree reports whether the filter, the sort, a facet or the stats read _hops or _mutual.
func (q *Query) NeedsSecondDegree() bool {
	return filtersBySecondDegree(q.Filter) ||
		slices.ContainsFunc(q.Facets, OfSecondDegree) ||
		slices.ContainsFunc(q.Stats, OfSecondDegree) ||
		slices.ContainsFunc(q.Sort, func(key SortKey) bool { return OfSecondDegree(key.Field) })
}

// SortKey orders hits by one field.
type SortKey struct {
	// Field is a position in the schema, or that of a built-in field.
	Field      int
	Descending bool
}

// Compile checks a request against a schema.
func Compile(s *schema.Schema, r *search.Request) (*Query, error) {
	var q Query
	var err error
	if q.Text, err = ParseText(r.Query); err != nil {
		return nil, err
	}
	if q.Fields, err = parseSearchIn(s, r.SearchIn); err != nil {
		return nil, search.Errorf(search.BadRequest, "search_in: %w", err)
	}
	switch r.Match {
	case "", search.Forgiving:
		q.Names = q.Fields & s.NameFields()
	case search.Strict:
	default:
		return nil, search.Errorf(search.BadRequest, "match is %s or %s, not %q", search.Forgiving, search.Strict, clip(r.Match))
	}
	if q.Filter, err = ParseFilter(s, r.Filter); err != nil {
		return nil, err
	}
	if q.Sort, err = parseSort(s, r.Sort); err != nil {
		return nil, search.Errorf(search.BadRequest, "sort: %w", err)
	}
	if len(q.Sort) > search.MaxSortKeys {
		return nil, search.Errorf(search.LimitExceeded, "sort has %d keys; the limit is %d", len(q.Sort), search.MaxSortKeys)
	}
	if q.Near, err = parseNear(s, r.Near, q.Sort); err != nil {
		return nil, search.Errorf(search.BadRequest, "near: %w", err)
	}
	if q.Facets, err = parseFacets(s, r.Facets); err != nil {
		return nil, search.Errorf(search.BadRequest, "facets: %w", err)
	}
	if q.FacetQuery, err = parseFacetQuery(r.FacetQuery); err != nil {
		return nil, err
	}
	if q.Stats, err = parseStats(s, r.Stats); err != nil {
		return nil, search.Errorf(search.BadRequest, "stats: %w", err)
	}
	if q.Weights, err = override(s.Ranking.Weights, r.Weights); err != nil {
		return nil, search.Errorf(search.BadRequest, "weights: %w", err)
	}
	return &q, nil
}

// Projection returns the distinct positions in the schema of the named fields
// or, if fields is nil, of all that are not hidden. Naming the id, which every
// hit carries anyway, adds nothing. An error names the parameter.
func Projection(s *schema.Schema, parameter string, fields []string) ([]int, error) {
	positions := make([]int, 0, len(s.Fields))
	if fields == nil {
		for i, f := range s.Fields {
			if !f.Hidden {
				positions = append(positions, i)
			}
		}
	}
	for _, name := range fields {
		f, err := resolve(s, strings.TrimSpace(name), idField, ownIDField)
		if err != nil {
			return nil, search.Errorf(search.BadRequest, "%s: %w", parameter, err)
		}
		if f.position != IDField && !slices.Contains(positions, f.position) {
			positions = append(positions, f.position)
		}
	}
	return positions, nil
}

func parseSearchIn(s *schema.Schema, names []string) (fields uint64, err error) {
	if len(names) == 0 {
		return schema.AllSearchedFields, nil
	}
	searched := s.SearchedFields()
	for _, name := range names {
		f, err := resolve(s, strings.TrimSpace(name))
		if err != nil {
			return 0, err
		}
		if !f.IsSearched() {
			return 0, fmt.Errorf("%q is a %s field; q looks only in names, texts and searchable keywords", f.Name, f.Type)
		}
		fields |= 1 << slices.Index(searched, f.position)
	}
	if bits.OnesCount64(fields) == len(searched) {
		return schema.AllSearchedFields, nil
	}
	return fields, nil
}

func parseSort(s *schema.Schema, specs []string) ([]SortKey, error) {
	if len(specs) == 0 {
		return []SortKey{{Field: ScoreField, Descending: true}}, nil
	}
	var keys []SortKey
	for _, spec := range specs {
		key, err := parseSortKey(s, strings.TrimSpace(spec))
		if err != nil {
			return nil, err
		}
		// A field's second key could never break a tie.
		if !slices.ContainsFunc(keys, func(k SortKey) bool { return k.Field == key.Field }) {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// highestFirst are the built-in fields that descend unless a sort says otherwise.
var highestFirst = []string{scoreField.Name, closenessField.Name, mutualField.Name}

func parseSortKey(s *schema.Schema, spec string) (SortKey, error) {
	name, direction := spec, "asc"
	if i := strings.LastIndexByte(spec, ':'); i >= 0 {
		name, direction = spec[:i], spec[i+1:]
	} else if s.FieldIndex(spec) < 0 && slices.Contains(highestFirst, spec) {
		direction = "desc"
	}
	f, err := resolve(s, name, idField, ownIDField, scoreField, hopsField, mutualField, closenessField)
	switch {
	case err != nil && (strings.HasPrefix(name, "-") || strings.Contains(name, " ")):
		return SortKey{}, fmt.Errorf("%w (a direction comes after a colon, as in _score:desc)", err)
	case err != nil:
		return SortKey{}, err
	case f.Type.IsText():
		return SortKey{}, fmt.Errorf("%q is a %s field, which has no order", name, f.Type)
	case f.Many:
		return SortKey{}, fmt.Errorf("%q has many values; a sort needs a field of one", name)
	case direction != "asc" && direction != "desc":
		return SortKey{}, fmt.Errorf("the direction of %q is asc or desc, not %q", name, clip(direction))
	}
	return SortKey{Field: f.position, Descending: direction == "desc"}, nil
}

// weightNames are in the order in which override takes the weights.
var weightNames = []string{"exact", "graph", "static", "text"}

// override returns the schema's weights, with those of a request in their place.
func override(w schema.Weights, overrides map[string]float64) (schema.Weights, error) {
	if len(overrides) == 0 {
		return w, nil
	}
	known := 0
	for i, weight := range [...]*float64{&w.Exact, &w.Graph, &w.Static, &w.Text} {
		name := weightNames[i]
		value, given := overrides[name]
		switch {
		case !given:
			continue
		case value < 0 || math.IsNaN(value):
			return w, fmt.Errorf("%s is %v; it must be 0 or more", name, value)
		case name == "text" && value > 1:
			return w, fmt.Errorf("text is %v; it must be at most 1", value)
		}
		*weight = value
		known++
	}
	if known < len(overrides) {
		for _, name := range slices.Sorted(maps.Keys(overrides)) {
			if !slices.Contains(weightNames, name) {
				return w, unknown("weight", name, weightNames)
			}
		}
	}
	// Twice the sum, since the graph part of a score can be a little over 1.
	if math.IsInf(2*(w.Static+w.Graph+w.Exact), 0) {
		return w, errors.New("too large for a score to be a finite number")
	}
	return w, nil
}
