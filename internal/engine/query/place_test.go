package query

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// The positions of the places in mapped.
const (
	secret = iota
	home
	work
)

func mapped(rule string) *schema.Schema {
	return &schema.Schema{Visibility: rule, Fields: []schema.Field{
		{Name: "secret", Type: schema.Place, Hidden: true},
		{Name: "home", Type: schema.Place},
		{Name: "work", Type: schema.Place},
		{Name: "WITHIN", Type: schema.Keyword},
	}}
}

func circle(field int, metres, lat, lng float64) Within {
	return Within{field, geo.Circle{Center: geo.Point{Lat: lat, Lng: lng}, Radius: metres}}
}

func TestParseWithin(t *testing.T) {
	for text, want := range map[string]Filter{
		"home WITHIN 10km OF [35.68, 139.77]":  circle(home, 10_000, 35.68, 139.77),
		"work WITHIN 2 mi OF[-90,-180]":        circle(work, 3218.688, -90, -180),
		`home WITHIN "0.5 KM" OF ["1", 1e-07]`: circle(home, 500, 1, 1e-7),
		"NOT home WITHIN 0m OF [0, 0]":         Not{circle(home, 0, 0, 0)},
		"home EXISTS":                          within(home, Range{}),
		"WITHIN = OF":                          oneOf(3, "OF"),

		"home WITHIN 1m OF [1, 2] OR (work WITHIN 3m OF [4, 5])": Or{circle(home, 1, 1, 2), circle(work, 3, 4, 5)},
	} {
		if got, err := ParseFilter(mapped(""), text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestWithinErrors(t *testing.T) {
	for text, want := range map[string]string{
		"home = 1":                           `position 6: expected WITHIN or EXISTS after the place "home"`,
		"home within 1km of [1, 2]":          "position 6: expected WITHIN or EXISTS",
		"home NOT WITHIN 1km OF [1, 2]":      "position 6: expected WITHIN or EXISTS",
		"home WITHIN":                        "position 12: expected a distance",
		"home WITHIN 10 OF [1, 2]":           `position 13: "10" is not a distance`,
		"home WITHIN 10 miles OF [1, 2]":     `position 13: "10 miles" is not a distance`,
		"home WITHIN -1km OF [1, 2]":         `position 13: "-1km" is not a distance`,
		"home WITHIN 1km [1, 2]":             "position 17: expected OF",
		"home WITHIN 1km OF 1, 2":            "position 20: expected a latitude and a longitude in brackets",
		"home WITHIN 1km OF []":              "position 21: expected a latitude",
		"home WITHIN 1km OF [1]":             `position 22: expected "," and a longitude`,
		"home WITHIN 1km OF [1, 2, 3]":       `position 25: expected "]"`,
		"home WITHIN 1km OF [NaN, 2]":        `position 21: the latitude "NaN" is`,
		"home WITHIN 1km OF [139.77, 35.68]": "may be swapped",
		"home WITHIN 1km OF [1, 180.1]":      `position 24: the longitude "180.1" is out of range`,
		"home WITHIN $claims.r OF [1, 2]":    "is not a distance",
		"id WITHIN 1km OF [1, 2]":            `position 4: WITHIN needs a place, and "id" is of type keyword`,
	} {
		if _, err := ParseFilter(mapped(""), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestNear(t *testing.T) {
	for sort, want := range map[string]int{"": home, "_score": home, "work": work, "id work:desc home": work} {
		q, err := Compile(mapped(""), &search.Request{Near: []float64{1, 2}, Sort: strings.Fields(sort)})
		if err != nil || *q.Near != (Near{geo.Point{Lat: 1, Lng: 2}, want}) {
			t.Errorf("sort=%s: got %+v, %v", sort, q, err)
		}
	}
	for want, r := range map[string]search.Request{
		`a sort on the place "home" goes by distance`: {Sort: []string{"home"}},
		"must be two numbers":                         {Near: []float64{1, 2, 3}},
		"may be swapped":                              {Near: []float64{139.77, 35.68}},
		"a longitude is from":                         {Near: []float64{0, math.NaN()}},
		`facets: "home" is a place field`:             {Facets: []string{"home"}},
		`search_in: "home" is a place field`:          {SearchIn: []string{"home"}},
	} {
		if _, err := Compile(mapped(""), &r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAHiddenPlaceIsRefusedLikeAnAbsentOne(t *testing.T) {
	hidden, absent := &schema.Schema{Fields: mapped("").Fields[:home]}, new(schema.Schema)
	for _, r := range []search.Request{
		{Filter: "secret WITHIN 1km OF [1, 2]"},
		{Filter: "secret EXISTS"},
		{Filter: "secrte EXISTS"},
		{Sort: []string{"secret"}},
		{Sort: []string{"secret"}, Near: []float64{1, 2}},
		{Near: []float64{1, 2}},
		{Facets: []string{"secret"}},
	} {
		_, got := Compile(hidden, &r)
		if _, want := Compile(absent, &r); got == nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%+v: got %v, want %v", r, got, want)
		}
	}
}

func TestWithinInARule(t *testing.T) {
	s := mapped("NOT secret WITHIN 1km OF [1, 2] AND work WITHIN 2km OF [3, 4]")
	got, err := Rule(s, new(search.Request))
	if want := (And{Not{circle(secret, 1000, 1, 2)}, circle(work, 2000, 3, 4)}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if read, hiding := RuleFields(s), HidingFields(s); !slices.Equal(read, []int{secret, work}) || !slices.Equal(hiding, []string{"secret"}) {
		t.Errorf("the rule reads %v, and hides people by %v", read, hiding)
	}
	for _, rule := range []string{"home WITHIN $claims.r OF [1, 2]", "home WITHIN 1km OF $claims.at", "home WITHIN 1km OF [$claims.lat, 2]"} {
		if CheckRule(mapped(rule)) == nil {
			t.Errorf("%s is accepted", rule)
		}
	}
}

func TestCirclesHideAsMuch(t *testing.T) {
	const small, large, apart = "home WITHIN 1km OF [0, 179.99]", "home WITHIN 5km OF [0, -179.99]", "home WITHIN 4km OF [0, 0]"
	// Each rule hides all that the next does, and more.
	for _, chain := range [][]string{
		{small, "home WITHIN 2km OF [0, 179.99]", large, "home EXISTS", ""},
		{"NOT home EXISTS", "NOT " + large, "NOT " + small},
		{small + " AND work EXISTS", small, small + " OR " + apart},
	} {
		for i := 1; i < len(chain); i++ {
			strict, loose := mapped(chain[i-1]), mapped(chain[i])
			if !HidesAsMuch(strict, strict) || !HidesAsMuch(strict, loose) || HidesAsMuch(loose, strict) {
				t.Errorf("%q should be stricter than %q", chain[i-1], chain[i])
			}
		}
	}
	for _, other := range []string{apart, "NOT " + small, "NOT " + large, "NOT home EXISTS", strings.Replace(large, "home", "work", 1)} {
		if a, b := mapped(small), mapped(other); HidesAsMuch(a, b) || HidesAsMuch(b, a) {
			t.Errorf("neither of %q and %q follows from the other", small, other)
		}
	}
}
