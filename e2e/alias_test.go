//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestPageAndChangesThroughAnAlias(t *testing.T) {
	s := store(t.TempDir())
	docs := tempFile(t, "docs.csv", "id,name\na,Ann Hale\nb,Bo Hale\nc,Cy Hale\nd,Di Hale\n")
	for name, edges := range map[string]string{"v1": "b,d\nd,c\n", "v2": "b,a\n"} {
		schema := tempFile(t, "schema.yaml", "name: "+name+"\nid: id\nfields: {name: {type: text}}\n")
		run(t, s.args("build", "--schema", schema, "--docs", docs, "--edges", tempFile(t, "edges.csv", "from,to\n"+edges))...)
	}
	// Viewer b has place 6 of the hundred, and so is not with those who have no viewer.
	run(t, s.args("alias", "people", "v1=30", "v2=70")...)
	c := s.serve(t)
	// With alpha set, the scores shown come from the graph that the page has fetched.
	b := chromium.openPage(t, c.base+"/?q=&viewer=b&everyone=1&alpha=1")
	served := `summary.textContent.split(" · ")[1]`
	expect(b, served, "v1")
	b.expectScores(c.page(search.Request{Viewer: "b"}))

	applied := c.change(`{"op": "put", "doc": {"id": "e", "name": "Ed Hale"}}`)
	if applied.status != http.StatusOK || applied.Generation != "v1:2,v2:2" {
		t.Fatalf("the batch gave %+v", applied)
	}
	for viewer, want := range map[string]string{"b": "v1:2", "c": "v2:2"} {
		if got := c.post(search.Request{Query: "ed", Viewer: viewer, MinGeneration: applied.Generation}); got.Total != 1 || got.Generation != want {
			t.Errorf("viewer %s got %+v", viewer, got)
		}
	}

	run(t, s.args("alias", "people", "v2")...)
	eventually(t, "the switch is seen", func() bool { return c.search("viewer", "b").Generation == "v2:2" })
	b.press("#q", "hale")
	expect(b, served, "v2")
	b.expectScores(c.page(search.Request{Query: "hale", Viewer: "b"}))
}
