package inspect

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

func TestCheck(t *testing.T) {
	s, err := schema.Parse("s", []byte("name: a\nfields: {name: {type: text}, age: {type: int}, born: {type: time}}"))
	if err != nil {
		t.Fatal(err)
	}
	docs := write(t, "a.csv", `id,name,age,born
1,Ann,-3,2001-01-01
2,Bo,old,0000-01-01
3,Cy,young,50000-01-01
1,Annie,400,
4,,7,
5,short
`)
	c := NewChecker(s)
	defer c.Close()
	if err := c.Read(t.Context(), []string{docs}, source.Options{}); err != nil {
		t.Fatal(err)
	}
	// Only the documents show that the first row is an edge.
	if err := c.Read(t.Context(), []string{write(t, "e.csv", "4,9\n1,1\n2,\n")}, source.Options{Kind: source.Edges}); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(c.Documents.Fit, c.Documents.Misfit, c.Repeated, c.Edges.Fit, c.Edges.Misfit, c.SelfLoops)
	for _, f := range c.Fields {
		got += fmt.Sprintln(f.Name, f.Missing, f.Least.Int(), f.Most.Int())
	}
	for _, cause := range c.Documents.Causes {
		got += fmt.Sprintf("%s:%d:%s x%d\n", cause.Field, cause.Line, cause.Value, cause.Count)
	}
	const want = `3 3 1 2 1 1
name 1 3 5
age 0 -3 400
born 2 978307200 978307200
age:3:old x2
born:3:0000-01-01 x1
born:4:50000-01-01 x1
:7: x1
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCausesAreBounded(t *testing.T) {
	var r Rows
	for i := range 2000 {
		_ = r.reject(&rowfmt.Error{Field: "a", Value: strings.Repeat("v", 1000), Cause: fmt.Errorf("cause %d", i)})
	}
	if len(r.Causes) != maxCausesPerField || r.Unlisted != 2000-maxCausesPerField || len(r.Causes[0].Value) > 100 {
		t.Errorf("kept %d causes, the first of %d bytes, and left out %d", len(r.Causes), len(r.Causes[0].Value), r.Unlisted)
	}
}

func TestIDSetAgreesWithMap(t *testing.T) {
	const added, span = 5000, 8000
	var set idSet
	defer set.close()
	want, dice := map[string]bool{}, rand.New(rand.NewPCG(1, 2))
	for range added {
		id := strconv.Itoa(dice.IntN(span))
		want[id] = true
		if err := set.add(id); err != nil {
			t.Fatal(err)
		}
	}
	if repeats, err := set.seal(t.Context()); err != nil || int(repeats) != added-len(want) {
		t.Fatalf("%d repeats, %v; want %d", repeats, err, added-len(want))
	}
	for i := range span {
		id := strconv.Itoa(i)
		if got, err := set.has(id); err != nil || got != want[id] {
			t.Fatalf("has(%s) = %v, %v", id, got, err)
		}
	}
}
