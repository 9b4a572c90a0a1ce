package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// IsCountable reports whether a field of a type can be a facet.
func IsCountable(t schema.Type) bool {
	return t == schema.Keyword || t == schema.Int || t == schema.Bool
}

// HasStats reports whether a request can ask for the stats of a field of a type.
func HasStats(t schema.Type) bool {
	return t == schema.Int || t == schema.Float || t == schema.Time
}

func parseFacets(s *schema.Schema, names []string) ([]int, error) {
	return parseAggregated(s, names, IsCountable, "only keyword, int and bool values are counted")
}

func parseStats(s *schema.Schema, names []string) ([]int, error) {
	return parseAggregated(s, names, HasStats, "only int, float and time values have a least and a greatest")
}

// parseAggregated returns the distinct positions of the fields that are to be summed up
// over all matches. rule explains the refusal of one whose type does not fit.
func parseAggregated(s *schema.Schema, names []string, fits func(schema.Type) bool, rule string) ([]int, error) {
	var positions []int
	for _, name := range names {
		f, err := resolve(s, strings.TrimSpace(name), hopsField, mutualField)
		if err != nil {
			return nil, err
		}
		if !fits(f.Type) {
			return nil, fmt.Errorf("%q is a %s field; %s", f.Name, f.Type, rule)
		}
		if !slices.Contains(positions, f.position) {
			positions = append(positions, f.position)
		}
	}
	return positions, nil
}

// parseFacetQuery folds the text whole: it has no terms and no operators.
func parseFacetQuery(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	if n := utf8.RuneCountInString(text); n > search.MaxQueryChars {
		return "", search.Errorf(search.LimitExceeded, "facet_query has %d characters; the limit is %d", n, search.MaxQueryChars)
	}
	return fold.String(text), nil
}
