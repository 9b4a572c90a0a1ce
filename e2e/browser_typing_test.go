//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// relay stands between the browser and a server, and notes the words of each search.
type relay struct {
	url string
	// asked and abandoned have words as their keys.
	asked, abandoned sync.Map
}

// proxy passes requests on to the server.
func proxy(t *testing.T, server client) http.Handler {
	target, err := url.Parse(server.base)
	must(t, err)
	// It sends no X-Forwarded-For, with which the server would ask for credentials.
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			// The server closes a request's body once the response begins. If the proxy then
			// looked for the body's end, it would fail and cut the response short.
			if r.Out.ContentLength > 0 {
				r.Out.Body = io.NopCloser(io.LimitReader(r.Out.Body, r.Out.ContentLength))
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

// listen serves a handler until the test ends, and returns its URL.
func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// searchesIn returns the searches of a request, and leaves its body to be read again.
func searchesIn(r *http.Request) []search.Request {
	body, _ := io.ReadAll(r.Body) // fails only if the browser has left
	r.Body = io.NopCloser(bytes.NewReader(body))
	var one search.Request
	if path.Base(r.URL.Path) == "search" && json.Unmarshal(body, &one) == nil {
		return []search.Request{one}
	}
	var several struct{ Searches []search.Request }
	_ = json.Unmarshal(body, &several) // any other request has none
	return several.Searches
}

// proxyTo returns the URL of a proxy that passes a request on to the server, unless answers has answered for one of its searches.
func proxyTo(t *testing.T, server client, answers func(http.ResponseWriter, *http.Request, search.Request) bool) string {
	next := proxy(t, server)
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		for _, asked := range searchesIn(r) {
			if answers(w, r, asked) {
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// newRelay holds back a search for slowWords for as long as the browser waits for it.
func newRelay(t *testing.T, server client, slowWords string) *relay {
	seen := new(relay)
	seen.url = proxyTo(t, server, func(_ http.ResponseWriter, r *http.Request, asked search.Request) bool {
		seen.asked.Store(asked.Query, true)
		if asked.Query == slowWords {
			<-r.Context().Done()
			seen.abandoned.Store(asked.Query, true)
		}
		return false
	})
	return seen
}

func holds(m *sync.Map, words string) func() bool {
	return func() bool {
		_, found := m.Load(words)
		return found
	}
}

func testTyping(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base+"/?q=")
	b.press("#q", "smith")
	b.expectHits(c.page(search.Request{Query: "smith"}))
	expect(b, "[...new Set("+each("#hits mark", "textContent.toLowerCase()")+")]", []string{"smith"})

	b.press("#q", "qx")
	b.expectVisible("#empty", true)
	b.expectVisible("#hits .hit", false)
	b.press("#q", kb.Backspace+kb.Backspace+kb.Backspace+kb.Backspace+kb.Backspace)
	b.expectHits(c.page(search.Request{Query: "sm"}))
}

func testForgivenNames(t *testing.T, br *browser, c client) {
	for typed, marked := range map[string]string{"micheal": "Michael", "yamada": "山田"} {
		b := br.openPage(t, c.base+"/?q=")
		b.press("#q", typed)
		b.expectHits(c.page(search.Request{Query: typed}))
		expect(b, each("#hits .hit:first-child h3 mark", "textContent"), []string{marked})
	}
}

func testIME(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base+"/?q=")
	b.expectHits(c.page(search.Request{}))
	b.run(`window.compositions = 0;
		addEventListener("compositionstart", () => compositions++)`)

	b.click("#q")
	for _, draft := range []string{"や", "やまｄ", "やまだ"} {
		b.compose(draft)
		b.expectHits(c.page(search.Request{Query: draft}))
		expect(b, `[q.value, new URLSearchParams(location.search).get("q")]`, []string{draft, draft})
	}
	expect(b, each("#hits .hit:first-child h3 mark", "textContent"), []string{"山田"})
	// Had showing the hits ended the composition, the next draft would have begun another.
	expect(b, `compositions`, 1)
	b.insert("山田")
	expect(b, `q.value`, "山田")
	b.expectHits(c.page(search.Request{Query: "山田"}))

	b.click("#viewer")
	b.compose("さとう")
	offered := c.page(search.Request{Query: "さとう"}).ids()[:8]
	const listed = `[...document.querySelectorAll("#viewers small")].map((e) => e.textContent.split(" ")[0])`
	expect(b, listed, offered)
	for _, key := range []string{"ArrowDown", "ArrowUp", "ArrowUp", "Enter", "Escape"} {
		b.pressForIME(key)
		expect(b, `[viewer.value, viewer.getAttribute("aria-activedescendant")]`, []string{"さとう", "viewer-0"})
	}
	b.insert("佐藤")
	b.press("#viewer", kb.Enter)
	viewer := c.page(search.Request{Query: "佐藤"}).Hits[0]
	expect(b, `new URLSearchParams(location.search).get("viewer")`, viewer.ID)
	b.expectHits(c.page(search.Request{Query: "山田", Viewer: viewer.ID}))
	expect(b, `compositions`, 2)
}

func testStaleReply(t *testing.T, br *browser, c client) {
	stale, fresh := c.page(search.Request{Query: "s"}), c.page(search.Request{Query: "sm"})
	wantOtherOrder(t, stale, fresh)
	relay := newRelay(t, c, "s")
	b := br.openPage(t, relay.url+"/?q=")
	b.press("#q", "s")
	eventually(t, "the slow search is sent", holds(&relay.asked, "s"))
	b.press("#q", "m")
	b.expectHits(fresh)

	eventually(t, "the browser gives up the slow search", holds(&relay.abandoned, "s"))
	b.expectHits(fresh)
	expect(b, `[notice.textContent, results.ariaBusy]`, []string{"", "false"})
}
