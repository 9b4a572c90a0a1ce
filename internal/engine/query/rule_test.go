package query

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

type claims = map[string]any

func ruled(rule string, hidden bool) *schema.Schema {
	return &schema.Schema{ID: "id", Visibility: rule, Fields: []schema.Field{
		{Name: "tenant", Type: schema.Keyword, Hidden: hidden}, {Name: "owner", Type: schema.Int}, {Name: "private", Type: schema.Bool},
	}}
}

func TestRuleBindsValues(t *testing.T) {
	for _, c := range []struct {
		rule, viewer string
		claims       claims
		same         string
	}{
		{"tenant = $claims.org", "", claims{"org": `a" OR id EXISTS OR id = "`}, `tenant = "a\" OR id EXISTS OR id = \""`},
		{"tenant = $claims.org", "7", claims{"org": "$viewer"}, "tenant = $viewer"},
		{"id = $claims.boss", "", claims{"boss": json.Number("9007199254740993")}, "id = 9007199254740993"},
		{"tenant NOT IN $claims.orgs", "", claims{"orgs": []string{"a", "b,c"}}, `tenant NOT IN [a, "b,c"]`},
		{"owner 1 TO $claims.app.level", "", claims{"app": map[string]int{"level": 3}}, "owner 1 TO 3"},
		{"private = $claims.https://example.com/staff", "", claims{"https://example.com/staff": false}, "private = false"},
		{`tenant IN ["$viewer", $viewer]`, "7", nil, "tenant IN [$viewer, 7]"},
		{"id = $viewer", "", nil, "id IN []"},
		{"owner = $viewer", "7", nil, "owner = 7"},
		{"owner = $viewer", "007", nil, "owner IN []"},
	} {
		got, err := Rule(ruled(c.rule, true), &search.Request{Viewer: c.viewer, Claims: c.claims})
		want, wantErr := ParseFilter(ruled("", false), c.same)
		if err := errors.Join(err, wantErr, CheckRule(ruled(c.rule, true))); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s with %v: got %+v, %v; want %+v", c.rule, c.claims, got, err, want)
		}
	}
}

func TestViewerIsTheIDWhateverItsFieldsType(t *testing.T) {
	self := Match{Field: IDField, Ranges: []Range{{Min: "007", Max: "007"}}}
	for _, typ := range []schema.Type{schema.Int, schema.Text, schema.Keyword} {
		for rule, want := range map[string]Filter{"id = $viewer": self, "id != $viewer": Not{self}, "id IN [$viewer]": self, "id NOT IN [$viewer]": Not{self}} {
			s := &schema.Schema{ID: "id", Visibility: rule, Fields: []schema.Field{{Name: "id", Type: typ}}}
			got, err := Rule(s, &search.Request{Viewer: "007"})
			if err := errors.Join(err, CheckRule(s)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s on %s: got %+v, %v", rule, typ, got, err)
			}
		}
	}
}

func TestUnfitClaimsAreForbidden(t *testing.T) {
	for rule, unfit := range map[string][]any{
		"id EXISTS OR tenant = $claims.x": {nil, "", true, json.Number("7"), []any{"a"}, []any{}, claims{}, strings.Repeat("a", 2000)},
		"tenant != $claims.x":             {nil, "", 7},
		"tenant NOT IN $claims.x":         {nil, "a", []any{}, []any{""}, []any{"a", nil}, []any{"a", 7}, []any{[]any{"a"}}},
		"owner >= $claims.x":              {"", "a", true, json.Number("1.5")},
		"private = $claims.x":             {"yes", json.Number("2")},
	} {
		for _, claim := range unfit {
			r := &search.Request{Claims: claims{"x": claim}}
			_, err := Rule(ruled(rule, true), r)
			if e, ok := errors.AsType[*search.Error](err); !ok || e.Code != search.Forbidden || !strings.Contains(e.Message, `"x"`) || strings.Contains(e.Message, "tenant") {
				t.Errorf("%s with %#v: got %v", rule, claim, err)
			}
			r.Unrestricted = true
			if f, err := Rule(ruled(rule, true), r); f != nil || err != nil {
				t.Errorf("%s, unrestricted: got %v, %v", rule, f, err)
			}
		}
	}
}

func TestFaultyRules(t *testing.T) {
	for rule, want := range map[string]string{
		" ":                      "expected a field",
		"tenent = $claims.org":   `position 1: unknown field "tenent"; did you mean "tenant"?`,
		"tenant = $claim.org":    `position 10: unknown variable "$claim.org"`,
		"tenant = $claims.":      "unknown variable",
		"tenant > $viewer":       "$viewer goes after =",
		"tenant IN $viewer":      "$viewer goes after =",
		"private = $viewer":      "cannot hold",
		"_hops = 1":              "a rule cannot use _hops",
		"NOT _mutual > 0":        "a rule cannot use _mutual",
		"owner = a":              "does not fit",
		"tenant = $claims.a and": "in capitals",
	} {
		if err := CheckRule(ruled(rule, true)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", rule, err, want)
		}
		// A caller learns nothing of a rule that got past the check.
		if _, err := Rule(ruled(rule, true), &search.Request{Claims: claims{"a": "a"}}); err == nil || strings.Contains(err.Error(), "position") {
			t.Errorf("%s: a search got %v", rule, err)
		}
	}
}
