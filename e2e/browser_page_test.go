//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/search"
)

const (
	crowd    = 3000
	pageSize = 20
	picture  = `.network[data-state="ready"] canvas`
)

// buildCrowd builds the same community each time, with more lines in its schema.
func buildCrowd(t *testing.T, schema string) store {
	t.Helper()
	s, _ := buildCommunity(t, community.Options{People: crowd, Seed: 1}, schema)
	return s
}

func buildCommunity(t *testing.T, o community.Options, schema string) (store, community.Files) {
	t.Helper()
	files, err := community.Write(t.Context(), t.TempDir(), o)
	must(t, err)
	usual, err := os.ReadFile(files.Schema)
	must(t, err)
	must(t, os.WriteFile(files.Schema, append(usual, schema...), 0o600))
	s := store(t.TempDir())
	args := s.args("build", "--schema", files.Schema, "--docs", files.Docs, "--edges", files.Edges, "--shards", "2")
	if o.Weights {
		args = append(args, "--edge-weight", community.WeightColumn)
	}
	run(t, args...)
	return s, files
}

func (br *browser) openPage(t *testing.T, url string) *tab {
	t.Helper()
	b := br.open(t, url)
	b.awaitSuggestions()
	return b
}

// loadPage is openPage in a tab that is already open, which is quicker.
func (b *tab) loadPage(url string) {
	b.t.Helper()
	b.navigate(url)
	b.awaitSuggestions()
}

// awaitSuggestions waits for what comes last, and could move what a click is aimed at.
func (b *tab) awaitSuggestions() {
	b.t.Helper()
	b.expectVisible("#try-words button", true)
}

// page asks the API for what the page should show, which must be something.
func (c client) page(r search.Request) answer {
	c.t.Helper()
	r.Limit = new(pageSize)
	a := c.post(r)
	if len(a.Hits) == 0 {
		c.t.Fatalf("%+v finds nobody", r)
	}
	return a
}

func (b *tab) expectHits(want answer) {
	b.t.Helper()
	expect(b, each("#hits .hit", "dataset.id"), want.ids())
}

func (b *tab) expectScores(want answer) {
	b.t.Helper()
	var scores []string
	for _, hit := range want.Hits {
		scores = append(scores, fmt.Sprintf("%.2f", hit.Score))
	}
	b.expectHits(want)
	expect(b, each("#hits .score", "textContent"), scores)
}

func wantOtherOrder(t *testing.T, a, b answer) {
	t.Helper()
	if slices.Equal(a.ids(), b.ids()) {
		t.Fatalf("both searches give %q, so the page could show either", a.ids())
	}
}

func TestPage(t *testing.T) {
	server := buildCrowd(t, "").serve(t)
	tests := map[string]func(*testing.T, *browser, client){
		"first visit": testFirstVisit, "typing": testTyping, "forgiven names": testForgivenNames, "IME": testIME, "stale reply": testStaleReply,
		"filters and pages": testFiltersAndPages, "viewers": testViewers, "sliders": testSliders, "history": testHistory,
		"two visits": testTwoVisits, "one request a state": testOneRequestAState, "busy lazy files": testBusyLazyFiles, "upgrade": testUpgrade,
		"hung search": testHungSearch, "hung friends": testHungFriends, "hung lazy file": testHungLazyFile, "errors": testErrorsInBothLanguages,
		"drafts": testAnswersLeaveDraftsAlone, "arrows": testArrowsFollowTheSliders, "double click": testDoubleClickOnNext,
		"opening view": testOpeningView, "accessibility": testAccessibility,
	}
	inEachBrowser(t, func(t *testing.T, br *browser) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(t, br, client{t: t, base: server.base}) })
		}
	})
}

func testFirstVisit(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base)
	b.expectVisible(picture, true)
	viewer := evaluate[string](b, `new URLSearchParams(location.search).get("viewer")`)
	words := evaluate[[]string](b, each("#try-words button", "textContent"))
	expect(b, `q.value`, words[0])
	b.expectHits(c.page(search.Request{Viewer: viewer, Query: words[0]}))
	b.expectVisible("#baseline", true)
	expect(b, each("#baseline .hit", "dataset.id"), c.page(search.Request{Query: words[0]}).ids())

	b.click("#try-words button:last-child")
	b.expectHits(c.page(search.Request{Viewer: viewer, Query: words[len(words)-1]}))
	b.click("#language")
	expect(b, `document.querySelector("[for=q]").textContent`, "検索")
	b.expectVisible(picture, true)
}

func testFiltersAndPages(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base+"/?q=")
	everyone := c.page(search.Request{Facets: []string{"gender"}})
	b.expectHits(everyone)

	commonest := everyone.Facets["gender"][0]
	box := fmt.Sprintf(`#filters [data-key="=%s"]`, commonest.Value)
	expect(b, each(box+" ~ small", `textContent.replace(",", "")`), []string{fmt.Sprint(commonest.Count)})
	b.click(box)
	r := search.Request{Filter: fmt.Sprintf("gender = %q", commonest.Value)}
	b.expectHits(c.page(r))

	b.press(`[aria-label="age from"]`, "40")
	r.Filter += " AND age >= 40"
	b.expectHits(c.page(r))
	expect(b, `summary.firstChild.textContent.replace(",", "")`, fmt.Sprint(c.page(r).Total, " results"))

	b.click("#next")
	r.Offset = pageSize
	b.expectHits(c.page(r))
	b.click("#previous")
	r.Offset = 0
	b.expectHits(c.page(r))

	b.click("#next")
	b.choose("#sort", "age, desc")
	r.Sort = []string{"age:desc"}
	b.expectHits(c.page(r))
	b.click("#clear-filters")
	b.expectHits(c.page(search.Request{Sort: r.Sort}))
}

func testViewers(t *testing.T, br *browser, c client) {
	nobody, first := c.page(search.Request{Query: "a"}), c.page(search.Request{Query: "a", Viewer: "7"})
	second := c.page(search.Request{Query: "a", Viewer: "2500"})
	wantOtherOrder(t, nobody, first)
	wantOtherOrder(t, first, second)
	b := br.openPage(t, c.base+"/?q=a")
	b.expectHits(nobody)
	b.expectVisible(picture, false)

	b.press("#viewer", "7"+kb.Enter)
	b.expectHits(first)
	b.expectVisible(picture, true)
	b.click("#viewer")
	b.insert("2500")
	expect(b, `document.querySelector("#viewers small").textContent.split(" ")[0]`, "2500")
	b.click("#viewers li")
	b.expectHits(second)
	name := c.page(search.Request{Filter: "id = 2500"}).Hits[0].Doc["name"]
	expect(b, each(picture, script(`ariaLabel.includes(%s)`, name)), []bool{true})

	var hops []string
	for _, hit := range second.Hits {
		if hit.Graph != nil {
			hops = append(hops, []string{1: "1st", 2: "2nd", 3: "Wider circle"}[hit.Graph.Hops])
		}
	}
	expect(b, each("#hits .hops:is(.hop1, .hop2, .hop3)", "textContent"), hops)

	b.click("#compare")
	b.expectVisible("#baseline", true)
	expect(b, each("#baseline .hit", "dataset.id"), nobody.ids())
	b.expectHits(second)

	b.click("#no-viewer")
	b.expectHits(nobody)
	b.expectVisible("#baseline, "+picture, false)
}

// The sliders must give the loaded hits the scores that a server with those settings would.
func testSliders(t *testing.T, br *browser, c client) {
	r := search.Request{Query: "a", Viewer: "7"}
	loaded := c.page(r)
	b := br.openPage(t, c.base+"/?q=a&viewer=7")
	b.expectScores(loaded)
	b.expectVisible(picture, true)

	r.Filter = "id IN [" + strings.Join(loaded.ids(), ", ") + "]"
	highAlpha := buildCrowd(t, "graph: {alpha: 100}\n").serve(t)
	b.press("#alpha", kb.End)
	wantOtherOrder(t, loaded, highAlpha.page(r))
	b.expectScores(highAlpha.page(r))
	expect(b, `reranked.textContent.includes("20 hits only")`, true)

	for key, weight := range map[string]float64{kb.Home: 0, kb.End: 10} {
		b.press("#graph-weight", key)
		r.Weights = map[string]float64{"graph": weight}
		b.expectScores(highAlpha.page(r))
	}

	// The next search is drawn once, already in the sliders' order.
	b.holdTimers()
	b.run(`window.draws = 0;
		new MutationObserver((changes) => (draws += changes.length)).observe(hits, {childList: true})`)
	b.click("#compare")
	b.expectVisible("#baseline", true)
	b.expectScores(highAlpha.page(r))
	expect(b, `draws`, 1)

	b.click("#reset-tuning")
	b.expectScores(loaded)
	expect(b, `reranked.textContent`, "")
}

func testHistory(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base+"/?q=&viewer=7&everyone=1")
	start := c.page(search.Request{Viewer: "7"})
	b.expectHits(start)
	b.press("#q", "an")
	typed := c.page(search.Request{Query: "an", Viewer: "7"})
	b.expectHits(typed)
	b.press(`[aria-label="age from"]`, "25")
	r := search.Request{Query: "an", Viewer: "7", Filter: "age >= 25"}
	wantOtherOrder(t, typed, c.page(r))
	b.expectHits(c.page(r))
	b.click("#next")
	r.Offset = pageSize
	b.expectHits(c.page(r))

	const controls = `#q, [aria-label="age from"]`
	b.reload()
	b.expectHits(c.page(r))
	expect(b, each(controls, "value"), []string{"an", "25"})

	r.Offset = 0
	for _, step := range []struct {
		hits   answer
		values []string
	}{{c.page(r), []string{"an", "25"}}, {typed, []string{"an", ""}}, {start, []string{"", ""}}} {
		b.run(`history.back()`)
		expect(b, each(controls, "value"), step.values)
		b.expectHits(step.hits)
		expect(b, `new URLSearchParams(location.search).has("page")`, false)
	}
}
