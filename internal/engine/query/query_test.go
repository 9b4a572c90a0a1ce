package query

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestCompile(t *testing.T) {
	byScore := []SortKey{{ScoreField, true}}
	for _, c := range []struct {
		request search.Request
		want    Query
	}{
		{search.Request{}, Query{Fields: schema.AllSearchedFields, Sort: byScore, Weights: people.Ranking.Weights}},
		{search.Request{Sort: []string{"_score"}}, Query{Fields: schema.AllSearchedFields, Sort: byScore, Weights: people.Ranking.Weights}},
		{
			search.Request{
				Query:   "A",
				Filter:  "_friend",
				Sort:    []string{"age", " since:desc", "age:desc", "_score:asc", "id:desc"},
				Facets:  []string{"tags", " age", "active", "tags"},
				Weights: map[string]float64{"graph": 0, "text": 0.5},
			},
			Query{
				Text:    Text{Clauses: []Clause{{{Folded: "a", Typed: "A"}}}, Whole: "a"},
				Fields:  schema.AllSearchedFields,
				Filter:  Friend{},
				Sort:    []SortKey{{age, false}, {since, true}, {ScoreField, false}, {IDField, true}},
				Facets:  []int{tags, age, active},
				Weights: schema.Weights{Static: 1, Text: 0.5, Exact: 1},
			},
		},
	} {
		if got, err := Compile(people, &c.request); err != nil || !reflect.DeepEqual(*got, c.want) {
			t.Errorf("Compile(%+v) = %+v, %v; want %+v", c.request, got, err, c.want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for message, request := range map[string]search.Request{
		`sort: unknown field "score"; did you mean "_score"?`:  {Sort: []string{"score:desc"}},
		`"-age"; did you mean "age"? (a direction comes after`: {Sort: []string{"-age"}},
		`desc"; did you mean "age"? (a direction comes after`:  {Sort: []string{"age desc"}},
		`sort: "name" is a text field`:                         {Sort: []string{"name"}},
		`sort: "tags" has many values`:                         {Sort: []string{"tags"}},
		`is asc or desc, not "up"`:                             {Sort: []string{"age:up"}},
		`facets: unknown field "tag"; did you mean "tags"?`:    {Facets: []string{"tag"}},
		`facets: "height" is a float field`:                    {Facets: []string{"height"}},
		`stats: "tags" is a keyword field`:                     {Stats: []string{"tags"}},
		`stats: unknown field "ag"; did you mean "age"?`:       {Stats: []string{"ag"}},
		`"_closeness" cannot be used here; it is for sorts`:    {Facets: []string{"_closeness"}},
		`a sort or a facet can use _hops`:                      {Sort: []string{"_friend"}},
		`sort: unknown field "hops"; did you mean "_hops"?`:    {Sort: []string{"hops"}},
		`unknown weight "grap"; did you mean "graph"?`:         {Weights: map[string]float64{"grap": 1}},
		"weights: static is -1":                                {Weights: map[string]float64{"static": -1}},
		"weights: exact is NaN":                                {Weights: map[string]float64{"exact": math.NaN()}},
		"weights: text is 1.5":                                 {Weights: map[string]float64{"text": 1.5}},
		"weights: too large":                                   {Weights: map[string]float64{"graph": math.MaxFloat64}},
	} {
		_, err := Compile(people, &request)
		checkError(t, err, search.BadRequest, message)
	}
}

func TestAFilterOnANameSaysItsType(t *testing.T) {
	s := &schema.Schema{Fields: []schema.Field{{Name: "company", Type: schema.Name}}}
	_, err := Compile(s, &search.Request{Filter: "company = x"})
	if err == nil || !strings.Contains(err.Error(), `"company" is a name field`) {
		t.Errorf("got %v", err)
	}
}

func TestProjection(t *testing.T) {
	for _, c := range []struct {
		fields []string
		want   []int
	}{
		{nil, []int{name, age, region, tags, height, active, since, prefecture}},
		{[]string{}, nil},
		{[]string{"age", "id", "_id", "name", "age"}, []int{age, name}},
	} {
		if got, err := Projection(people, "fields", c.fields); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("Projection(%q) = %v, %v; want %v", c.fields, got, err, c.want)
		}
	}
}

func TestHiddenFieldLooksAbsent(t *testing.T) {
	without := &schema.Schema{Fields: slices.Delete(slices.Clone(people.Fields), salary, salary+1)}
	errorsFor := func(s *schema.Schema, field string) []error {
		_, filter := Compile(s, &search.Request{Filter: field + " = x"})
		_, sort := Compile(s, &search.Request{Sort: []string{field}})
		_, facets := Compile(s, &search.Request{Facets: []string{field}})
		_, stats := Compile(s, &search.Request{Stats: []string{field}})
		_, fields := Projection(s, "fields", []string{field})
		return []error{filter, sort, facets, stats, fields}
	}
	for _, field := range []string{"salary", "salari"} {
		hidden, absent := errorsFor(people, field), errorsFor(without, field)
		if slices.Contains(hidden, nil) || !reflect.DeepEqual(hidden, absent) {
			t.Errorf("hidden gives %v, absent %v", hidden, absent)
		}
	}
}

func TestRangeContains(t *testing.T) {
	for r, want := range map[Range]string{
		{}:                        "abcd",
		{Min: "b", Max: "c"}:      "bc",
		{Min: "b", MinOpen: true}: "cd",
		{Max: "c", MaxOpen: true}: "ab",
	} {
		var got string
		for _, v := range []schema.Value{"a", "b", "c", "d"} {
			if r.Contains(v) {
				got += string(v)
			}
		}
		if got != want {
			t.Errorf("%+v contains %q, want %q", r, got, want)
		}
	}
}

func TestAFieldOfTheSchemaHidesABuiltInOne(t *testing.T) {
	s := &schema.Schema{Fields: []schema.Field{{Name: "_mutual", Type: schema.Int}}}
	q, err := Compile(s, &search.Request{Filter: "_mutual = 2", Sort: []string{"_mutual", "_closeness"}, Facets: []string{"_mutual"}})
	if err != nil || q.NeedsSecondDegree() || !slices.Equal(q.Sort, []SortKey{{0, false}, {ClosenessField, true}}) {
		t.Errorf("got %+v, %v", q, err)
	}
}
