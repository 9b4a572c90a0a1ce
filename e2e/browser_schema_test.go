//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/wasmtest"
)

// buildFrom builds the index of people from a schema without its name, JSON documents and rows of edges.
func (s store) buildFrom(t *testing.T, schema, docs, edges string) {
	t.Helper()
	run(t, s.args("build", "--schema", tempFile(t, "schema.yaml", "name: people\n"+schema),
		"--docs", tempFile(t, "docs.json", docs), "--edges", tempFile(t, "edges.csv", "from,to\n"+edges))...)
}

func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestPageFollowsARebuild(t *testing.T) { inEachBrowser(t, testPageFollowsARebuild) }

func testPageFollowsARebuild(t *testing.T, br *browser) {
	const (
		schema = "id: id\nfields: {name: {type: text}}\n"
		docs   = `[{"id": "a", "name": "Ann Hale"}, {"id": "b", "name": %q}, {"id": "c", "name": "Cy Hale", "town": "Ely"}]`
		edges  = "a,b\nb,c\n"
	)
	s := store(t.TempDir())
	s.buildFrom(t, schema, fmt.Sprintf(docs, "Bo Hale"), edges)
	c := s.serve(t)
	// With alpha set, the scores shown come from the scorer in the page.
	b := br.openPage(t, c.base+"/?q=&viewer=a&everyone=1&alpha=1")
	b.expectScores(c.page(search.Request{Viewer: "a"}))
	mutualFriend := each(`[data-id="c"] .connection`, `textContent.split(": ")[1]`)
	expect(b, mutualFriend, []string{"Bo Hale"})
	b.expectVisible("#legend .part-closeness", true)
	b.expectVisible("#legend .part-boost", false)

	plugin := tempFile(t, "mutual.wasm", string(wasmtest.Example(t)))
	s.buildFrom(t, schema+fmt.Sprintf("ranking: {weights: {graph: 7}}\ngraph: {alpha: 1, scorer: %q}\n", plugin), fmt.Sprintf(docs, "Bea Hale"), edges)
	c.awaitGeneration(2)
	b.press("#q", "hale")
	b.expectScores(c.page(search.Request{Query: "hale", Viewer: "a"}))
	b.expectVisible(picture, true)
	expect(b, mutualFriend, []string{"Bea Hale"})
	expect(b, each("#graph-weight", "value"), []string{"7"})

	s.buildFrom(t, "id: id\nfields: {name: {type: text}, town: {type: keyword}}\n", fmt.Sprintf(docs, "Bo Hale"), edges)
	c.awaitGeneration(3)
	b.click("#compare")
	expect(b, each("#filters bdi", "textContent"), []string{"1st", "2nd", "Ely"})
	b.expectScores(c.page(search.Request{Query: "hale", Viewer: "a"}))
}

func TestPageWithAFieldCalledID(t *testing.T) { inEachBrowser(t, testPageWithAFieldCalledID) }

func testPageWithAFieldCalledID(t *testing.T, br *browser) {
	s := store(t.TempDir())
	// Each id is someone else's code, so a look-up by the field would find the wrong name.
	s.buildFrom(t, "id: code\nfields: {name: {type: text}, id: {type: int}}\n",
		`[{"code": "1", "id": 2, "name": "Ann Hale"}, {"code": "2", "id": 1, "name": "Bo Hale"}, {"code": "x", "id": 3, "name": "Cy Hale"}]`, "1,2\n2,x\n")
	b := br.openPage(t, s.serve(t).base+"/?q=&viewer=x")
	expect(b, `viewer.value`, "Cy Hale")
	expect(b, each(`[data-id="1"] .connection`, `textContent.split(": ")[1]`), []string{"Bo Hale"})

	b.click("#viewer")
	b.insert("1")
	b.press("#viewer", kb.Enter)
	expect(b, `viewer.value`, "Ann Hale")
}
