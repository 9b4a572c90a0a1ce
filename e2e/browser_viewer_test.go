//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func (b *tab) expectViewer(id string) {
	b.t.Helper()
	expect(b, `new URLSearchParams(location.search).get("viewer") ?? ""`, id)
}

func (c client) nameOf(id string) string {
	c.t.Helper()
	return c.page(search.Request{Filter: "_id = " + id}).Hits[0].Doc["name"].(string)
}

func TestPageWhenPeopleAreDeletedOrUnknown(t *testing.T) {
	inEachBrowser(t, func(t *testing.T, br *browser) {
		s := store(t.TempDir())
		s.buildFrom(t, "fields: {name: {type: text}, age: {type: int}}\n", `[{"id": "a", "name": "Ann Hale", "age": 1},
			{"id": "b", "name": "Bo Hale", "age": 2}, {"id": "c", "name": "Cy Hale", "age": 3}, {"id": "d", "name": "Di Hale", "age": 4}]`, "a,b\nghost,d\n")
		c := s.serve(t)
		remove := func(id string) {
			t.Helper()
			if a := c.send(http.MethodPost, "/v1/indexes/people/changes", strings.NewReader(`{"op": "delete", "id": "`+id+`"}`)); a.status != http.StatusOK {
				t.Fatal(a.Error.Message)
			}
		}
		b := br.openPage(t, c.base+"/?q=hale&viewer=a&compare=1")
		expectUnknown := func(id string) {
			t.Helper()
			b.expectText("#unknown-viewer", "“"+id+"”")
			expect(b, `[document.getElementById("hits-title").textContent, viewer.value, viewer.ariaInvalid]`, []string{"Results", id, "true"})
			b.expectVisible("#baseline, #compare, #network, .chain-toggle", false)
		}
		b.expectIDs("a", "b", "c", "d")
		b.expectText("#hits-title", "Ranked for Ann Hale")

		// Enter searches again, in whichever field.
		remove("b")
		b.press("#q", kb.Enter)
		b.expectIDs("a", "c", "d")
		remove("c")
		b.press(`[aria-label="age from"]`, kb.Enter)
		b.expectIDs("a", "d")
		remove("a")
		b.press("#viewer", kb.Enter)
		b.expectIDs("d")
		expectUnknown("a")

		b.keys("Olvier Whte" + kb.Enter)
		expectUnknown("Olvier Whte")
		b.checkAccessibility()

		// Someone without a document is a viewer all the same, if they have friends.
		b.keys("ghost" + kb.Enter)
		b.expectText("#hits-title", "Ranked for ghost")
		expect(b, each("#unknown-viewer", "textContent"), []string{""})
	})
}

// None of these people has friends, so no time goes into drawing each viewer's network.
func TestPageViewerBox(t *testing.T) {
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: name}}\n", `[{"id": "1", "name": "Ann Hale"}, {"id": "7", "name": "Al Hale"},
		{"id": "25", "name": "Bo Hale"}, {"id": "42", "name": "Cy Hale"}]`, "x,y\n")
	server := s.serve(t)
	inEachBrowser(t, func(t *testing.T, br *browser) { testViewerBox(t, br, client{t: t, base: server.base}) })
}

func testViewerBox(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base+"/?q=a")

	// After a pick, the next key replaces the name.
	b.press("#viewer", "7"+kb.Enter)
	expect(b, `viewer.value`, c.nameOf("7"))
	b.keys("25")
	expect(b, `viewer.value`, "25")
	b.click("#viewers li")
	expect(b, `viewer.value`, c.nameOf("25"))

	b.insert("４２")
	b.keys(kb.Enter)
	b.expectViewer("42")

	// The list that opens on a click has only examples, which Enter does not pick unasked.
	b.click("#viewer")
	b.expectVisible("#viewers li", true)
	b.checkAccessibility()
	b.keys(kb.Enter)
	b.expectVisible("#viewers li", false)
	b.expectViewer("42")

	b.keys(kb.Backspace)
	b.expectVisible("#viewers li", true)
	b.keys(kb.Enter)
	b.expectViewer("")
	b.expectHits(c.page(search.Request{Query: "a"}))

	b.keys(kb.ArrowDown)
	b.expectVisible("#viewers li", true)
	b.keys(kb.ArrowDown + kb.Enter)
	b.expectViewer(c.page(search.Request{}).Hits[0].ID)
}

func testAnswersLeaveDraftsAlone(t *testing.T, br *browser, c client) {
	front := newFaultyProxy(t, c)
	b := br.openPage(t, front.url+"/?q=a")
	b.expectHits(c.page(search.Request{Query: "a"}))
	b.run(`window.ended = 0; addEventListener("compositionend", () => ended++)`)

	// Each answer brings a new viewer's name, while the field has a draft.
	for i, step := range []struct{ field, viewer, draft, query, filter string }{
		{"#viewer", "7", "さとう", "a", ""},
		{"#q", "8", "やまだ", "やまだ", ""},
		{`[aria-label="age from"]`, "9", "３０", "やまだ", "age >= 30"},
	} {
		front.hang("search")
		b.run(script(`{
			const url = new URL(location);
			url.searchParams.set("viewer", %s);
			history.replaceState(null, "", url);
			dispatchEvent(new PopStateEvent("popstate"));
		}`, step.viewer))
		front.await(1)
		b.run(`((field) => { field.focus(); field.select(); })(` + b.firstVisible(step.field) + `)`)
		b.compose(step.draft)
		front.mend()
		b.expectHits(c.page(search.Request{Query: step.query, Viewer: step.viewer, Filter: step.filter}))
		expect(b, `[document.activeElement.value, ended]`, []any{step.draft, float64(i)})
		b.insert(step.draft)
	}
}
