package query

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

func withRule(t *testing.T, rule string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse("schema.yaml", []byte("name: people\nfields: {private: {type: bool, hidden: true}, age: {type: int}, org: {type: keyword}, tags: {type: keyword, many: true}}"))
	if err != nil {
		t.Fatal(err)
	}
	s.Visibility = rule
	if err := CheckRule(s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestHidesAsMuch(t *testing.T) {
	// Each rule hides all that the next does, and more.
	for _, chain := range [][]string{
		{"org = $claims.org AND private = false", "org = $claims.org AND (private = false OR _friend OR id = $viewer)", "org = $claims.org", ""},
		{"private = false", "private != true"},
		{"age 20 TO 30", "age > 17", "age >= 17", "age EXISTS"},
		{"org = a", "org IN [a, b]", "org NOT IN [c, d]", "org != c"},
		{"NOT (age < 18 OR private = true)", "NOT private = true"},
		{"org IN $claims.orgs AND id != $viewer", "NOT id = $viewer"},
	} {
		for i := 1; i < len(chain); i++ {
			strict, loose := withRule(t, chain[i-1]), withRule(t, chain[i])
			if !HidesAsMuch(strict, strict) || !HidesAsMuch(strict, loose) || HidesAsMuch(loose, strict) {
				t.Errorf("%q should be stricter than %q", chain[i-1], chain[i])
			}
		}
	}
	for _, pair := range [][2]string{{"org = $claims.a", "org = $claims.b"}, {"org = $claims.a", `org = "$claims.a"`}, {"tags = a", "tags != b"}, {"_friend", "NOT _friend"}} {
		if a, b := withRule(t, pair[0]), withRule(t, pair[1]); HidesAsMuch(a, b) || HidesAsMuch(b, a) {
			t.Errorf("neither of %q follows from the other", pair)
		}
	}
}

// Random rules over one field are held to their truth for every value that matters.
func TestHidesAsMuchIsNeverWronglySure(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var random func(depth int) string
	random = func(depth int) string {
		if depth == 0 {
			return []string{"age = %d", "age != %d", "age < %d", "age >= %d", "age > %d", "age %d TO 4", "age NOT IN [%d, 2]", "NOT age <= %d"}[rng.IntN(8)]
		}
		return []string{"", "NOT "}[rng.IntN(2)] + "(" + random(depth-1) + []string{" AND ", " OR "}[rng.IntN(2)] + random(rng.IntN(depth)) + ")"
	}
	rule := func() *schema.Schema {
		text := regexp.MustCompile("%d").ReplaceAllStringFunc(random(rng.IntN(3)), func(string) string { return strconv.Itoa(2 * rng.IntN(3)) })
		return withRule(t, text)
	}
	shows := func(s *schema.Schema, v schema.Value) bool {
		f, err := Rule(s, new(search.Request))
		if err != nil {
			t.Fatal(err)
		}
		return MayMatch(f, s.FieldIndex("age"), v, v)
	}
	values := []schema.Value{""}
	for n := range int64(7) {
		values = append(values, schema.IntValue(n-1))
	}
	sure := 0
	for range 3000 {
		a, b := rule(), rule()
		if !HidesAsMuch(a, b) {
			continue
		}
		sure++
		for _, v := range values {
			if shows(a, v) && !shows(b, v) {
				t.Fatalf("%q shows %q, which %q hides", a.Visibility, v, b.Visibility)
			}
		}
	}
	if sure < 300 {
		t.Errorf("only %d pairs were tried", sure)
	}
}

func TestHidingFields(t *testing.T) {
	s := withRule(t, "org = $claims.org AND private != true AND NOT (age EXISTS AND NOT tags = a) AND id != $viewer")
	if got := HidingFields(s); !slices.Equal(got, []string{"private", "age"}) {
		t.Errorf("got %q", got)
	}
}
