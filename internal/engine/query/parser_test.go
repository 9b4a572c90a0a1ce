package query

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// The positions of the fields in people.
const (
	name = iota
	age
	region
	tags
	height
	active
	since
	salary
	prefecture
)

var people = &schema.Schema{
	Fields: []schema.Field{
		{Name: "name", Type: schema.Text},
		{Name: "age", Type: schema.Int},
		{Name: "region", Type: schema.Keyword},
		{Name: "tags", Type: schema.Keyword, Many: true},
		{Name: "height", Type: schema.Float},
		{Name: "active", Type: schema.Bool},
		{Name: "since", Type: schema.Time},
		{Name: "salary", Type: schema.Int, Hidden: true},
		{Name: "都道府県", Type: schema.Keyword},
	},
	Ranking: schema.Ranking{Weights: schema.Weights{Static: 1, Graph: 2, Text: 1, Exact: 1}},
}

func oneOf(field int, values ...schema.Value) Match {
	m := Match{Field: field}
	for _, v := range values {
		m.Ranges = append(m.Ranges, Range{Min: v, Max: v})
	}
	return m
}

func within(field int, r Range) Match { return Match{field, []Range{r}} }

func TestParseFilter(t *testing.T) {
	n := schema.IntValue
	at := func(hour int) schema.Value { return schema.TimeValue(time.Date(2026, 1, 2, hour, 0, 0, 0, time.UTC)) }
	a, b, c := oneOf(age, n(1)), oneOf(age, n(2)), oneOf(age, n(3))
	for text, want := range map[string]Filter{
		" \t\u3000":     nil,
		"age=-5":        oneOf(age, n(-5)),
		`age = "31"`:    oneOf(age, n(31)),
		"age!=1":        Not{a},
		"age<1":         within(age, Range{Max: n(1), MaxOpen: true}),
		"age<=1":        within(age, Range{Max: n(1)}),
		"age>1":         within(age, Range{Min: n(1), MinOpen: true}),
		"age>=1":        within(age, Range{Min: n(1)}),
		"age -3 TO 30":  within(age, Range{Min: n(-3), Max: n(30)}),
		"age 30 TO 18":  oneOf(age),
		"age EXISTS":    within(age, Range{}),
		"age IN[2,1]":   oneOf(age, n(2), n(1)),
		"age NOT IN []": Not{oneOf(age)},

		"age=1 OR age=2 AND age=3":      Or{a, And{b, c}},
		"age=1 AND age=2 OR age=3":      Or{And{a, b}, c},
		"(age=1 OR age=2)AND(age=3)":    And{Or{a, b}, c},
		"NOT age=1 AND age=2 AND age=3": And{Not{a}, b, c},
		"NOT NOT(age=1 OR age=2)":       Not{Not{Or{a, b}}},

		"height > -1.5e2":                               within(height, Range{Min: schema.FloatValue(-150), MinOpen: true}),
		"active = t":                                    oneOf(active, schema.BoolValue(true)),
		"since = 2026-01-02":                            oneOf(since, at(0)),
		`since = "2026-01-02 03:00:00+00"`:              oneOf(since, at(3)),
		"since 2026-01-02 TO 2026-01-02T12:00:00+09:00": within(since, Range{Min: at(0), Max: at(3)}),

		"都道府県\u3000=\u3000東京都":                oneOf(prefecture, "東京都"),
		`"region" = Tokyo`:                    oneOf(region, "Tokyo"),
		`tags IN [c++, " a, b", O'Neil, hi!]`: oneOf(tags, "c++", " a, b", "O'Neil", "hi!"),
		`region = "a\"b\\c\d"`:                oneOf(region, `a"b\cd`),
		"region = OR OR region IN [IN, TO]":   Or{oneOf(region, "OR"), oneOf(region, "IN", "TO")},
		"region IN ['90s, ', kings’]":         oneOf(region, "'90s", "'", "kings’"),
		"id NOT IN [007, 7]":                  Not{oneOf(IDField, "007", "7")},

		`region = ""`:       oneOf(region),
		`region != ""`:      Not{oneOf(region)},
		`region <= ""`:      oneOf(region),
		`region > ""`:       within(region, Range{}),
		`region "" TO b`:    within(region, Range{Max: "b"}),
		`region a TO ""`:    oneOf(region),
		`region IN ["", a]`: oneOf(region, "a"),

		"_friend = true":        Friend{},
		"_friend = false":       Not{Friend{}},
		"_friend != true":       Not{Friend{}},
		"_friend > false":       Friend{},
		"_friend EXISTS":        within(IDField, Range{}),
		"_friend IN []":         oneOf(IDField),
		"age=1 AND NOT _friend": And{a, Not{Friend{}}},
		"(_friend) OR age=1":    Or{Friend{}, a},
	} {
		if got, err := ParseFilter(people, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("ParseFilter(%q) = %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestFilterErrors(t *testing.T) {
	for text, message := range map[string]string{
		"age = 1 AND regoin = x": `position 13: unknown field "regoin"; did you mean "region"?`,
		"都道府県 = 東京 OR age = 三":   `position 20: "三" does not fit the int field "age"`,
		"age < 1.5":              `position 7: "1.5" does not fit`,
		`age = ""`:               `position 7: "" does not fit`,
		"age IN [1, x]":          `position 12: "x" does not fit`,
		"age x TO 2":             `position 5: "x" does not fit`,
		"height = NaN":           `position 10: "NaN" does not fit`,
		"since > 2026-13-01":     `position 9: "2026-13-01" does not fit`,
		"_friend = yes":          `position 11: "yes" does not fit`,
		"name = x":               `position 1: "name" is a text field`,
		"_score > 1":             `position 1: "_score" cannot be used here`,
		"age":                    "position 4: expected =, !=",
		"age 1 2":                "position 5: expected =, !=",
		"age == 1":               `position 6: expected a value for "age", found "="`,
		"age 1 TO":               "position 9: expected a value",
		"age NOT EXISTS":         `position 9: expected IN, found "EXISTS"`,
		"age IN (1)":             `position 8: expected "["`,
		"age IN [1 2]":           `position 11: expected "," or "]"`,
		"age IN [1,]":            "position 11: expected a value",
		"age = 1 and age = 2":    `position 9: expected AND or OR, in capitals, found "and"`,
		"age = 1 AND":            "position 12: expected a field, found the end",
		"(age = 1":               `position 9: expected AND, OR or ")"`,
		"age = 1)":               "position 8: expected AND or OR",
		"()":                     "position 2: expected a field",
		`region = "a\"`:          "position 10: expected a value for \"region\", found a quote that is never closed",
		"region = 'tokyo'":       "position 10: values take straight double quotes",
		"region = “tokyo”":       "position 10: values take straight double quotes",
		"id IN [1, ‘2’]":         "position 11: values take straight double quotes",
		"region = new york":      `position 14: found "york" after the value "new"; put a value that has spaces in straight double quotes`,
		"region = 'new york'":    "position 15: found \"york'\" after the value",
		"region IN [a b]":        `position 14: found "b" after the value "a"`,
		"region = a or age = 2":  `position 12: expected AND or OR, in capitals, found "or"`,
		"\x1b[2J":                `unknown field "\x1b"`,
		strings.Repeat("x", 999): `"` + strings.Repeat("x", 64) + `…"`,
	} {
		_, err := ParseFilter(people, text)
		checkError(t, err, search.BadFilter, message)
	}
}

func TestFieldCalledID(t *testing.T) {
	s := &schema.Schema{Fields: []schema.Field{{Name: "id", Type: schema.Int}}}
	if got, err := ParseFilter(s, "id = 007"); err != nil || !reflect.DeepEqual(got, oneOf(0, schema.IntValue(7))) {
		t.Errorf("got %#v, %v", got, err)
	}
	q, err := Compile(s, &search.Request{Filter: "_id = 007", Sort: []string{"id", "_id:desc"}})
	if err != nil || !reflect.DeepEqual(q.Filter, oneOf(IDField, "007")) || !reflect.DeepEqual(q.Sort, []SortKey{{0, false}, {IDField, true}}) {
		t.Errorf("got %+v, %v", q, err)
	}
}

func TestFilterDepth(t *testing.T) {
	for _, deepest := range []string{
		strings.Repeat("(", 32) + "age=1" + strings.Repeat(")", 32),
		strings.Repeat("NOT ", 32) + "age!=1",
		strings.Repeat("NOT (", 16) + "age=1" + strings.Repeat(")", 16),
	} {
		if _, err := ParseFilter(people, deepest+" OR "+deepest); err != nil {
			t.Error(err)
		}
		_, err := ParseFilter(people, "NOT "+deepest)
		checkError(t, err, search.LimitExceeded, "limit of 32")
	}
}

const longestListLength = 32767

var longestList = "id IN [" + strings.Repeat("1234567,", longestListLength-1) + "12345678]"

func TestFilterSize(t *testing.T) {
	filter, err := ParseFilter(people, longestList)
	if m, _ := filter.(Match); err != nil || len(m.Ranges) != longestListLength {
		t.Errorf("got %d ranges, %v", len(m.Ranges), err)
	}
	_, err = ParseFilter(people, longestList+" ")
	checkError(t, err, search.LimitExceeded, "the limit is 256 KB")
}

func BenchmarkParseLongestList(b *testing.B) {
	b.SetBytes(int64(len(longestList)))
	for b.Loop() {
		if _, err := ParseFilter(people, longestList); err != nil {
			b.Fatal(err)
		}
	}
}
