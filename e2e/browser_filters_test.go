//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// buildRegister builds more people than the pages can list. The first six have ints that a float cannot tell apart.
func buildRegister(t *testing.T) store {
	t.Helper()
	var docs []map[string]any
	for i := range 10_050 {
		doc := map[string]any{"id": fmt.Sprint(i), "name": "Ann Hale", "age": 18 + i%60, "height": 1.5, "joined": "2026-01-02", "city": fmt.Sprintf("city %02d", i%60)}
		if i < 6 {
			doc["code"], doc["name"] = 1<<53+int64(i%3), "Bo Quill"
			doc["serial"] = 1<<62 + int64(i)
		}
		docs = append(docs, doc)
	}
	text, err := json.Marshal(docs)
	must(t, err)
	s := store(t.TempDir())
	s.buildFrom(t, `fields: {name: {type: text}, code: {type: int}, serial: {type: int}, age: {type: int},
  height: {type: float}, joined: {type: time}, city: {type: keyword}}`+"\n", string(text), "0,1\n")
	return s
}

func TestPageFilters(t *testing.T) {
	server := buildRegister(t).serve(t)
	tests := map[string]func(*tab, client){
		"long ints": testLongInts, "malformed ranges": testMalformedRanges, "finding a value": testFindingAValue,
		"the last page": testTheLastPage, "focus": testFocusSurvives,
	}
	inEachBrowser(t, func(t *testing.T, br *browser) {
		page := br.open(t, "about:blank").page
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				b := &tab{t: t, page: page}
				b.loadPage(server.base + "/?q=")
				b.expectTotal(10_050)
				test(b, client{t: t, base: server.base})
			})
		}
	})
}

func testLongInts(b *tab, _ client) {
	expect(b, each(`#filters [data-key^="=9007"]`, "parentElement.textContent"),
		[]string{"9007199254740992 2", "9007199254740993 2", "9007199254740994 2"})
	b.click(`[data-key="=9007199254740993"]`)
	b.expectIDs("1", "4")
	expect(b, each(`[data-id="1"] dd`, "textContent")+".slice(0, 2)", []string{"9007199254740993", "4611686018427387905"})
	expect(b, each(`[aria-label^="serial"]`, "placeholder"), []string{"from 4611686018427387905", "to 4611686018427387908"})

	b.click("#clear-filters")
	b.replaceText(`[aria-label="serial from"]`, "4611686018427387905.5")
	b.replaceText(`[aria-label="serial to"]`, "4.611686018427387907e18")
	b.expectIDs("2", "3")
}

func testMalformedRanges(b *tab, c client) {
	const from, to = `[aria-label="age from"]`, `[aria-label="age to"]`
	expect(b, each(from+", "+to, "placeholder"), []string{"from 18", "to 77"})
	expectProblem := func(field, text string) {
		b.t.Helper()
		expect(b, each(field, `ariaInvalid`), []string{"true"})
		b.expectText(".problem", text)
	}
	for text, problem := range map[string]string{"3-0": "not a number", "1,000": "not a number", "e": "not a number", "9223372036854775808": "too large"} {
		b.replaceText(from, text)
		expectProblem(from, "“"+text+"” is "+problem)
	}
	b.checkAccessibilityInBothSchemes()

	b.replaceText(from, "ー５")
	b.replaceText(to, "２０．５")
	b.expectTotal(c.page(search.Request{Filter: "age <= 20"}).Total)
	b.expectVisible(".problem:not(:empty)", false)
	b.replaceText(from, "30")
	b.expectText(".problem", "No value can lie between")

	b.click("#clear-filters")
	b.press(`[aria-label="joined from"]`, "11")
	b.click("#q")
	expectProblem(`[aria-label="joined from"]`, "incomplete")

	// The URL may hold anything, also for a field that has only a facet.
	b.navigate(c.base + "/?q=&min.joined=2026-02-30&max.height=1e999&min.code=3-0")
	b.expectTotal(10_050)
	expectProblem(`[aria-label="joined from"]`, "“2026-02-30” is not a date")
	expectProblem(`[aria-label="height to"]`, "“1e999” is too large")
	expectProblem(`[aria-label="code from"]`, "“3-0” is not a number")
}

func testFindingAValue(b *tab, c client) {
	const finder = `[aria-label="Find a value of city"]`
	listed := each("fieldset:has("+finder+") label", "textContent")
	front := newFaultyProxy(b.t, c)
	b.loadPage(front.url + "/?q=")
	b.press(finder, "TY 59")
	expect(b, listed, []string{"city 59 167"})
	b.click(`[data-key="=city 59"]`)
	b.expectHits(c.page(search.Request{Filter: `city = "city 59"`}))

	// The other values are counted without the tick, and follow the search.
	b.replaceText(finder, "03")
	expect(b, listed, []string{"city 03 168", "city 59 "})
	b.replaceText("#q", "quill")
	expect(b, listed, []string{"city 03 1", "city 59 "})
	b.replaceText(finder, "town")
	b.expectText(".facet-status", "No result")

	// Values that were found for an earlier text do not outlast a look-up that hangs, and Enter searches again.
	b.replaceText(finder, "03")
	expect(b, listed, []string{"city 03 1", "city 59 "})
	b.holdTimers()
	front.hang("search")
	b.replaceText(finder, "04")
	front.await(1)
	b.pass(5 * time.Second)
	expect(b, listed, []string{"city 59 "})
	b.expectText(".facet-status", "Searching…")
	b.keys(kb.Enter)
	expect(b, `results.ariaBusy`, "true")
	front.mend()
	expect(b, listed, []string{"city 04 1", "city 59 "})
}

func testTheLastPage(b *tab, c client) {
	b.expectText("#pager", "first 10,000 results")
	b.navigate(c.base + "/?q=&page=500")
	b.expectHits(c.page(search.Request{Offset: 10_000 - pageSize}))
	b.expectText("#pager", "first 10,000 results")
	expect(b, `next.disabled`, true)
	b.replaceText(`[aria-label="age from"]`, "30")
	b.expectText("#pager", "Page 1 of")
	b.expectVisible("#last-page", false)
}

func testFocusSurvives(b *tab, c client) {
	b.press(`[data-key="=city 01"]`, " ")
	b.press("#clear-filters", kb.Enter)
	b.expectFocus("#filters summary")

	b.navigate(c.base + "/?q=quill&viewer=0&weight=5&is.city=city+59")
	b.press("#empty button", kb.Enter)
	b.expectTotal(6)
	b.expectFocus("#results")
	b.press("#reset-tuning", kb.Enter)
	b.expectFocus("#tuning summary")

	// A value that no match has is listed only while it is ticked.
	b.navigate(c.base + "/?q=quill&is.city=city+59")
	b.expectVisible("#empty", true)
	b.press(`[data-key="=city 59"]`, " ")
	b.expectTotal(6)
	b.expectFocus("fieldset:has(.finder)")
}

func testDoubleClickOnNext(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base+"/?q=a")
	b.expectHits(c.page(search.Request{Query: "a"}))
	// The first click scrolls to the top. Wherever the second lands there, it finds a "Search as".
	b.run(`document.styleSheets[0].insertRule(".hit { position: relative }");
		document.styleSheets[0].insertRule(".hit .adopt { position: absolute; inset: -1px }")`)
	b.clickTimes("#next", 2)
	b.expectHits(c.page(search.Request{Query: "a", Offset: pageSize}))
	b.expectViewer("")
	b.expectFocus("#results")
}
