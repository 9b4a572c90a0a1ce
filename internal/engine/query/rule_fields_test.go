package query

import (
	"slices"
	"testing"
)

func TestRuleFields(t *testing.T) {
	const tenant, owner, private = 0, 1, 2
	for rule, want := range map[string][]int{
		"":                                nil,
		"_friend = true OR id = $viewer":  nil,
		"id = private":                    nil,
		"NOT private EXISTS":              {private},
		"owner = $viewer":                 {owner},
		"tenant NOT IN $claims.orgs":      {tenant},
		"owner 1 TO $claims.level":        {owner},
		"private = false OR private != t": {private},
		"private = false AND (_friend OR NOT tenant = $claims.org)": {tenant, private},
		"private = = false": {tenant, owner, private},
	} {
		if got := RuleFields(ruled(rule, true)); !slices.Equal(got, want) {
			t.Errorf("%q reads %v, want %v", rule, got, want)
		}
	}
}
