package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"name", "id", "as_of", "fields", "ranking", "graph", "half", "half_life", "地域"}
	for typed, want := range map[string]string{
		"feilds":                           "fields",
		"field":                            "fields",
		"rank":                             "ranking",
		"ID":                               "id",
		"halflife":                         "half_life",
		"asOf":                             "as_of",
		"地城":                               "地域",
		"graph" + strings.Repeat("x", 1e6): "graph",
	} {
		if got := Nearest(typed, known); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", typed, got, want)
		}
	}
	if got := Nearest("name", nil); got != "" {
		t.Errorf("Nearest with nothing known = %q", got)
	}
}
