package source

import (
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

func TestRejectedRowSaysWhomItIsAbout(t *testing.T) {
	s := &schema.Schema{ID: "id", Fields: []schema.Field{{Name: "age", Type: schema.Int}}}
	for content, want := range map[string]string{
		"age,ID\nold, 7\n":          "7",
		"id,age\n7,3,1\n":           "7",
		"id,age\n7,\xff\n":          "7",
		"age,id\n3,1,7\n":           "",
		"id,age\n1,1\n7":            "",
		`{"age":"old","id":7}`:      "7",
		`{"id":"7","age":`:          "7",
		`{"id":7,"id":8}`:           "7 8",
		`{"age":1,"boss":{"id":7}}`: "",
	} {
		var rejected []string
		o := Options{Reject: func(e *rowfmt.Error) error {
			rejected = append(rejected, strings.Join(e.IDs, " "))
			return nil
		}}
		err := ReadDocuments(t.Context(), []string{write(t, "rows", content)}, s, o, func(*schema.Document) error { return nil })
		if err != nil || len(rejected) != 1 || rejected[0] != want {
			t.Errorf("%q: got %q, %v; want %q", content, rejected, err, want)
		}
	}
}
