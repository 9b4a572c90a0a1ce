//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// faultyProxy passes requests on to a server, but for those whose path has the part that its fault names.
type faultyProxy struct {
	t     *testing.T
	url   string
	fault atomic.Pointer[proxyFault]
}

type proxyFault struct {
	part string
	// status and code make a refusal. Without them, a request hangs until the fault is over.
	status int
	code   search.Code
	over   chan struct{}
	met    atomic.Int32
}

func newFaultyProxy(t *testing.T, server client) *faultyProxy {
	p, next := &faultyProxy{t: t}, proxy(t, server)
	p.url = listen(t, func(w http.ResponseWriter, r *http.Request) {
		if f := p.fault.Load(); f != nil && strings.Contains(r.URL.Path, f.part) {
			f.met.Add(1)
			if f.status != 0 {
				w.Header().Set("Retry-After", "60") // too long for the client to try again
				http.Error(w, fmt.Sprintf(`{"error": {"code": %q, "message": "the cause in English"}}`, f.code), f.status)
				return
			}
			select {
			case <-f.over:
			case <-t.Context().Done():
			}
		}
		next.ServeHTTP(w, r)
	})
	return p
}

func (p *faultyProxy) hang(part string) {
	p.fault.Store(&proxyFault{part: part, over: make(chan struct{})})
}

func (p *faultyProxy) refuse(part string, status int, code search.Code) {
	p.fault.Store(&proxyFault{part: part, status: status, code: code, over: make(chan struct{})})
}

// await waits until so many requests have met the fault.
func (p *faultyProxy) await(requests int32) {
	p.t.Helper()
	eventually(p.t, "the request arrives", func() bool { return p.fault.Load().met.Load() >= requests })
}

// mend ends the fault, and lets the requests that hang go on.
func (p *faultyProxy) mend() {
	close(p.fault.Swap(nil).over)
}

// holdTimers stops the page's timers of a second or more from running out by themselves.
func (b *tab) holdTimers() {
	b.t.Helper()
	b.run(`{
		const [set, clear] = [setTimeout, clearTimeout];
		window.heldTimers = new Map();
		window.setTimeout = (action, delay, ...rest) => {
			if (!(delay >= 1000)) return set(action, delay, ...rest);
			const id = set(() => {});
			heldTimers.set(id, { action, delay });
			return id;
		};
		window.clearTimeout = (id) => heldTimers.delete(id) || clear(id);
	}`)
}

// pass runs the held timers that are no longer than this, of which there must be one.
func (b *tab) pass(d time.Duration) {
	b.t.Helper()
	expect(b, fmt.Sprintf(`[...heldTimers].filter(([, { delay }]) => delay <= %d).map(([id, { action }]) => {
		heldTimers.delete(id);
		action();
	}).length > 0`, d.Milliseconds()), true)
}

// expectText waits until an element shows a text, among others.
func (b *tab) expectText(selector, part string) {
	b.t.Helper()
	expect(b, all(selector)+script(`.filter((e) => e.checkVisibility()).map((e) => e.innerText).join().replace(/[^]*/, (text) => text.includes(%s) ? %s : text)`, part, part), part)
}

// replaceText types over all that a field holds.
func (b *tab) replaceText(selector, text string) {
	b.t.Helper()
	b.run(`((field) => { field.focus(); field.select(); })(` + b.firstVisible(selector) + `)`)
	b.insert(text)
}

func (b *tab) expectFocus(selector string) {
	b.t.Helper()
	expect(b, script(`document.activeElement.matches(%s) || document.activeElement.cloneNode().outerHTML`, selector), any(true))
}

const refusalsOnConsole = "Failed to load resource" // Chromium logs every refusal

func testHungSearch(t *testing.T, br *browser, c client) {
	front := newFaultyProxy(t, c)
	b := br.openPage(t, front.url+"/?q=a&viewer=7")
	b.expectVisible(picture, true)
	b.holdTimers()

	front.hang("search")
	b.replaceText("#q", "smith")
	front.await(1)
	b.pass(5 * time.Second)
	b.expectVisible("#hits .hit, #filters small, "+picture, false)
	b.expectText("#summary", "Searching…")
	b.pass(time.Minute)
	b.expectText("#notice", "took too long")
	b.checkAccessibility()

	b.replaceText("#viewer", "sato")
	front.await(2)
	b.pass(time.Minute)
	b.expectText("#viewers", "could not be looked up")

	front.mend()
	b.press("#notice button", kb.Enter)
	want := c.page(search.Request{Query: "smith", Viewer: "7"})
	b.expectHits(want)
	b.expectFocus("#results")

	// The list of viewers is withdrawn like the hits, and until then the arrow keys do not enter it.
	b.click("#viewer")
	b.expectVisible("#viewers small", true)
	front.hang("search")
	b.keys("25" + kb.ArrowDown + kb.Enter)
	front.await(1)
	b.pass(5 * time.Second)
	expect(b, each("#viewers li", "textContent"), []string{"Searching…"})
	b.expectViewer("7")
	front.mend()
	b.expectHits(c.page(search.Request{Query: "smith", Viewer: "25"}))

	front.hang("/path")
	b.press(".chain-toggle", kb.Enter)
	front.await(1)
	b.pass(time.Minute)
	b.expectText(".chain", "took too long")
}

func testHungFriends(t *testing.T, br *browser, c client) {
	front := newFaultyProxy(t, c)
	b := br.openPage(t, front.url+"/?q=a&alpha=100")
	b.expectHits(c.page(search.Request{Query: "a"}))
	b.holdTimers()

	front.hang("/friends")
	b.press("#viewer", "7"+kb.Enter)
	front.await(1)
	b.pass(time.Second)
	b.expectScores(c.page(search.Request{Query: "a", Viewer: "7"}))
	b.expectText("#no-alpha", "not applied yet")
	b.expectVisible("#reranked:not(:empty)", false)

	b.replaceText("#q", "smith")
	want := c.page(search.Request{Query: "smith", Viewer: "7"})
	b.expectTotal(want.Total)
	b.pass(time.Second)
	b.expectScores(want)
	b.pass(time.Minute)
	b.expectText("#no-alpha", "could not be applied")
	b.expectText(".network-status", "took too long")
	b.expectVisible("#reranked:not(:empty)", false)

	front.mend()
	b.press(".network-retry", kb.Enter)
	b.expectText("#reranked", "Re-ranked")
	b.expectVisible("#no-alpha:not(:empty)", false)
	b.expectFocus("#why")
}

func testHungLazyFile(t *testing.T, br *browser, c client) {
	front := newFaultyProxy(t, c)
	b := br.openPage(t, front.url+"/?q=a")
	b.holdTimers()
	front.hang(asset(t, "network"))
	b.press("#viewer", "7"+kb.Enter)
	b.expectHits(c.page(search.Request{Query: "a", Viewer: "7"}))
	front.await(1)

	// The first request hangs for good, and the next is answered.
	front.fault.Store(nil)
	b.pass(15 * time.Second)
	b.expectVisible(picture, true)
}

func testErrorsInBothLanguages(t *testing.T, br *browser, c client) {
	front := newFaultyProxy(t, c)
	englishWord := regexp.MustCompile(`[A-Za-z]{2}`)
	b := br.open(t, "about:blank")
	b.tolerated = refusalsOnConsole
	for _, language := range []string{"en", "ja"} {
		b.loadPage(front.url + "/?q=a&viewer=7&lang=" + language)
		b.expectVisible(picture, true)
		wantTranslated := func(selector string) {
			t.Helper()
			text := evaluate[string](b, b.firstVisible(selector)+".innerText")
			if englishWord.MatchString(text) != (language == "en") {
				t.Errorf("in %s, %s says %q", language, selector, text)
			}
		}

		front.refuse("/path", http.StatusServiceUnavailable, search.Unavailable)
		b.press(".chain-toggle", kb.Enter)
		expect(b, each(".chain", `textContent.endsWith("…")`), []bool{false})
		wantTranslated(".chain")
		front.refuse("/nodes", http.StatusServiceUnavailable, search.Unavailable)
		b.replaceText("#q", "smith")
		wantTranslated(`[data-state="failed"] .network-notice`)

		titles := map[string]search.Code{}
		for code, status := range map[search.Code]int{
			search.BadRequest: 400, search.BadFilter: 400, search.LimitExceeded: 413, search.Unauthorized: 401, search.NotFound: 404,
			search.CursorExpired: 410, search.Overloaded: 429, search.Internal: 500, search.Unavailable: 503,
		} {
			front.refuse("search", status, code)
			b.run(`notice.replaceChildren()`)
			b.press("#q", kb.Enter)
			wantTranslated(".notice")
			expect(b, each(`.notice [lang="en"]`, "textContent"), []string{"the cause in English"})
			title := evaluate[string](b, `notice.querySelector("strong").textContent`)
			if other, taken := titles[title]; taken {
				t.Errorf("%s and %s are both %q", code, other, title)
			}
			titles[title] = code
		}
		b.checkAccessibility()
		front.mend()
	}
}
