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

// newRelay holds back a search for slowWords for as long as the browser waits for it.
func newRelay(t *testing.T, server client, slowWords string) *relay {
	target, err := url.Parse(server.base)
	must(t, err)
	// It sends no X-Forwarded-For, with which the server would ask for credentials.
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	seen := new(relay)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // fails only if the browser has left
		r.Body = io.NopCloser(bytes.NewReader(body))
		var asked search.Request
		if json.Unmarshal(body, &asked) == nil && asked.Query != "" {
			seen.asked.Store(asked.Query, true)
			if asked.Query == slowWords {
				<-r.Context().Done()
				seen.abandoned.Store(asked.Query, true)
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	seen.url = front.URL
	return seen
}

func holds(m *sync.Map, words string) func() bool {
	return func() bool {
		_, found := m.Load(words)
		return found
	}
}

func testTyping(t *testing.T, c client) {
	b := openPage(t, c.base+"/?q=")
	b.press("#q", "smith")
	b.expectHits(c.page(search.Request{Query: "smith"}))
	expect(b, "[...new Set("+each("#hits mark", "textContent.toLowerCase()")+")]", []string{"smith"})

	b.press("#q", "qx")
	b.expectVisible("#empty", true)
	b.expectVisible("#hits .hit", false)
	b.press("#q", kb.Backspace+kb.Backspace+kb.Backspace+kb.Backspace+kb.Backspace)
	b.expectHits(c.page(search.Request{Query: "sm"}))
}

func testIME(t *testing.T, c client) {
	relay := newRelay(t, c, "")
	b := openPage(t, relay.url+"/?q=")
	b.expectHits(c.page(search.Request{}))
	// Timers of one length fire in order, so a search that a draft set off is sent before this ends.
	const afterAnySearch = `import("/web/page/requests/latest.js")
		.then(({TYPING_PAUSE}) => new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE)))
		.then(() => fetch("/healthz")).then((response) => response.ok)`
	composeIn := func(selector string, drafts ...string) {
		b.click(selector)
		for _, draft := range drafts {
			b.compose(draft)
			expect(b, afterAnySearch, true)
			expect(b, each(selector, "value"), []string{draft})
			if holds(&relay.asked, draft)() {
				t.Errorf("the unfinished text %q was searched for", draft)
			}
		}
	}

	composeIn("#q", "ｔ", "た", "たなか", "田中")
	b.insert("田中")
	b.expectHits(c.page(search.Request{Query: "田中"}))

	composeIn("#viewer", "さ", "さとう")
	b.insert("佐藤")
	b.press("#viewer", kb.Enter)
	viewer := c.page(search.Request{Query: "佐藤"}).Hits[0]
	expect(b, `new URLSearchParams(location.search).get("viewer")`, viewer.ID)
	b.expectHits(c.page(search.Request{Query: "田中", Viewer: viewer.ID}))
}

func testStaleReply(t *testing.T, c client) {
	stale, fresh := c.page(search.Request{Query: "s"}), c.page(search.Request{Query: "sm"})
	wantOtherOrder(t, stale, fresh)
	relay := newRelay(t, c, "s")
	b := openPage(t, relay.url+"/?q=")
	b.press("#q", "s")
	eventually(t, "the slow search is sent", holds(&relay.asked, "s"))
	b.press("#q", "m")
	b.expectHits(fresh)

	eventually(t, "the browser gives up the slow search", holds(&relay.abandoned, "s"))
	b.expectHits(fresh)
	expect(b, `[notice.textContent, results.ariaBusy]`, []string{"", "false"})
}
