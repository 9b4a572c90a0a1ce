package api

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// Param is one parameter of a request of type R.
type Param[R any] struct {
	Name string
	// Help is a line for a usage message. A word in backquotes names the value.
	Help string
	// field points into a request. Its type decides how a value is written.
	field func(*R) any
}

// Params is the one list behind a GET's query, a POST's body and the flags of a command.
type Params[R any] []Param[R]

// SearchParams are those of a search.
var SearchParams = Params[search.Request]{
	{"q", "the `WORDS` to find", func(r *search.Request) any { return &r.Query }},
	{"match", "match name fields in this `WAY`: forgiving, or strict as text does (default: forgiving)", func(r *search.Request) any { return &r.Match }},
	{"search_in", "look for the words only in these `FIELDS`, such as name,reading", func(r *search.Request) any { return &r.SearchIn }},
	{"viewer", "rank by closeness to the person with this `ID`", func(r *search.Request) any { return (*id)(&r.Viewer) }},
	{"claims", "facts about the viewer for the visibility rule, as a `JSON` object", func(r *search.Request) any { return &r.Claims }},
	{"filter", "a `FILTER` on fields, such as 'age 18 TO 30 AND region = tokyo'", func(r *search.Request) any { return &r.Filter }},
	{"near", "measure distances from this `POINT`, such as 35.68,139.77", func(r *search.Request) any { return (*point)(&r.Near) }},
	{"sort", "order by these `KEYS`, such as age:asc,_score:desc", func(r *search.Request) any { return &r.Sort }},
	{"facets", "count the values of these `FIELDS`, such as region,gender", func(r *search.Request) any { return &r.Facets }},
	{"facet_limit", "list at most `N` values per facet (default: 20)", func(r *search.Request) any { return &r.FacetLimit }},
	{"facet_query", "list only the facet values that contain this `TEXT`", func(r *search.Request) any { return &r.FacetQuery }},
	{"stats", "give the least and greatest values of these `FIELDS`, such as age,joined", func(r *search.Request) any { return &r.Stats }},
	{"limit", "return at most `N` hits (default: 10)", func(r *search.Request) any { return &r.Limit }},
	{"offset", "skip the first `N` hits", func(r *search.Request) any { return &r.Offset }},
	{"fields", "return only these `FIELDS` of each hit", func(r *search.Request) any { return &r.Fields }},
	{"via_fields", "return these `FIELDS` of each hit's closest mutual friends", func(r *search.Request) any { return &r.ViaFields }},
	{"cursor", "continue from the page that gave this `CURSOR`", func(r *search.Request) any { return &r.Cursor }},
	{"weights", "override the schema's `WEIGHTS`, such as graph:0,text:0.5", func(r *search.Request) any { return &r.Weights }},
	{"highlight", "say which parts of each text matched", func(r *search.Request) any { return &r.Highlight }},
	{"explain", "give the parts of each score", func(r *search.Request) any { return &r.Explain }},
	{"allow_partial", "answer from what is reachable instead of failing", func(r *search.Request) any { return &r.AllowPartial }},
	{"min_generation", "answer from this `GENERATION` or a newer one", func(r *search.Request) any { return (*id)(&r.MinGeneration) }},
	{"unrestricted", "search past the visibility rule and blocks", func(r *search.Request) any { return &r.Unrestricted }},
}

// PathParams are those of a request for a path.
var PathParams = Params[search.PathRequest]{
	{"viewer", "start at the person with this `ID`", func(r *search.PathRequest) any { return (*id)(&r.Viewer) }},
	{"to", "end at the person with this `ID`", func(r *search.PathRequest) any { return (*id)(&r.To) }},
	{"claims", "facts about the viewer for the visibility rule, as a `JSON` object", func(r *search.PathRequest) any { return &r.Claims }},
	{"fields", "return only these `FIELDS` of each person", func(r *search.PathRequest) any { return &r.Fields }},
	{"min_generation", "answer from this `GENERATION` or a newer one", func(r *search.PathRequest) any { return (*id)(&r.MinGeneration) }},
	{"unrestricted", "go past the visibility rule and blocks", func(r *search.PathRequest) any { return &r.Unrestricted }},
}

func (params Params[R]) form(r *R) form {
	f := make(form, len(params))
	for _, p := range params {
		f[p.Name] = p.field(r)
	}
	return f
}

// IsSwitch reports whether the parameter is true or false.
func (p Param[R]) IsSwitch() bool {
	_, ok := p.field(new(R)).(*bool)
	return ok
}

// setText reads a value as it is written in a URL or on a command line.
func setText(name string, field any, text string) (err error) {
	if !utf8.ValidString(text) {
		return search.Errorf(search.BadRequest, "%s is not valid UTF-8", name)
	}
	text = strings.Clone(text) // as a substring in a cache, it would keep the whole URL in memory
	var want string
	switch field := field.(type) {
	case *string:
		*field = text
	case *id:
		*field = id(text)
	case *[]string:
		*field = splitList(text)
	case *int:
		want = "a whole number"
		*field, err = strconv.Atoi(text)
	case **int:
		want = "a whole number"
		*field = new(int)
		**field, err = strconv.Atoi(text)
	case *bool:
		want = "true or false"
		*field, err = strconv.ParseBool(text)
	case *map[string]float64:
		want = "a list of distinct names with numbers, such as graph:0,text:0.5"
		*field, err = parseWeights(text)
	case *point:
		want = "a latitude and a longitude, such as 35.68,139.77"
		*field, err = parsePoint(text)
	case *map[string]any:
		if text != "" {
			return setJSON(name, field, []byte(text))
		}
	}
	if err != nil {
		return search.Errorf(search.BadRequest, "%s must be %s, not %.60q", name, want, text)
	}
	return nil
}

// setJSON reads a value as it is written in a body. Null leaves it unset.
func setJSON(name string, field any, value []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber() // a claim may be a long id
	if json.Valid(value) && decoder.Decode(field) == nil {
		return nil
	}
	want := "a string"
	switch field.(type) {
	case *[]string, *idList:
		want = "an array of strings"
	case *[]json.RawMessage:
		want = "an array of objects"
	case *nodeList:
		want = "an array of node numbers"
	case *point:
		want = "an array of a latitude and a longitude, such as [35.68, 139.77]"
	case *int, **int:
		want = "a whole number"
	case *bool:
		want = "true or false"
	case *map[string]float64:
		want = "an object of numbers"
	case *map[string]any:
		want = "a JSON object"
	}
	return search.Errorf(search.BadRequest, "%s must be %s, not %.60s", name, want, value)
}

// id is a string that JSON may also give as a number, whose digits it keeps.
type id string

func (i *id) UnmarshalJSON(value []byte) error {
	if value[0] == '-' || '0' <= value[0] && value[0] <= '9' {
		*i = id(value)
		return nil
	}
	return json.Unmarshal(value, (*string)(i))
}

// point is a latitude and a longitude. The engine checks their ranges.
type point []float64

func (p *point) UnmarshalJSON(value []byte) error {
	err := unmarshalList(value, (*[]float64)(p), func(degrees float64) float64 { return degrees })
	if err == nil && *p != nil && len(*p) != 2 {
		return strconv.ErrSyntax
	}
	return err
}

// parsePoint takes an empty text for no point.
func parsePoint(text string) (point, error) {
	if text == "" {
		return nil, nil
	}
	first, second, _ := strings.Cut(text, ",")
	latitude, err := parseFinite(first)
	if err != nil {
		return nil, err
	}
	longitude, err := parseFinite(second)
	return point{latitude, longitude}, err
}

func parseFinite(text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, strconv.ErrSyntax
	}
	return number, nil
}

// splitList never returns nil, because an empty `fields` asks for no fields.
func splitList(text string) []string {
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseWeights(text string) (map[string]float64, error) {
	weights := map[string]float64{}
	for _, item := range splitList(text) {
		name, number, _ := strings.Cut(item, ":")
		name = strings.TrimSpace(name)
		weight, err := parseFinite(number)
		if err != nil {
			return nil, err
		}
		if _, repeated := weights[name]; repeated {
			return nil, strconv.ErrSyntax
		}
		weights[name] = weight
	}
	return weights, nil
}
