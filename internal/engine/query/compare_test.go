package query

import (
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

func TestWhichVersionHidesMore(t *testing.T) {
	yes, no := []schema.Value{schema.BoolValue(true)}, []schema.Value{schema.BoolValue(false)}
	red, both := []schema.Value{"red"}, []schema.Value{"blue", "red"}
	for _, c := range []struct {
		rule           string
		a, b           [][]schema.Value
		aHides, bHides bool
	}{
		{"", [][]schema.Value{nil, nil, yes}, [][]schema.Value{red, nil, no}, true, true},
		{"private != true OR _friend = true", [][]schema.Value{red, nil, nil}, [][]schema.Value{nil, nil, no}, true, true},
		{"private != true OR _friend = true", [][]schema.Value{nil, nil, yes}, [][]schema.Value{nil, nil, nil}, true, false},
		{"private = false", [][]schema.Value{nil, nil, nil}, [][]schema.Value{nil, nil, no}, true, false},
		{"tenant IN $claims.orgs", [][]schema.Value{red, nil, nil}, [][]schema.Value{both, nil, nil}, true, false},
		{"tenant NOT IN $claims.orgs", [][]schema.Value{red, nil, nil}, [][]schema.Value{both, nil, nil}, false, true},
		{"tenant = red AND private != true", [][]schema.Value{red, nil, yes}, [][]schema.Value{nil, nil, no}, false, false},
	} {
		comparer, a, b := NewComparer(ruled(c.rule, false)), &schema.Document{Values: c.a}, &schema.Document{Values: c.b}
		if aHides, bHides := comparer.HidesAsMuch(a, b), comparer.HidesAsMuch(b, a); aHides != c.aHides || bHides != c.bHides {
			t.Errorf("%+v: got %t and %t", c, aHides, bHides)
		}
	}
}
