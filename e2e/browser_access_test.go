//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// signIn pastes a secret, since typing one takes hundreds of events.
func (b *tab) signIn(secret string) {
	b.t.Helper()
	b.click("#secret")
	b.insert(secret)
	b.press("#secret", kb.Enter)
}

func TestPageForEachKindOfCaller(t *testing.T) { inEachBrowser(t, testPageForEachKindOfCaller) }

func testPageForEachKindOfCaller(t *testing.T, br *browser) {
	t.Setenv("TSUTE_JWT_SECRET", jwtSecret)
	s := buildCrowd(t, "")
	key := strings.TrimSpace(run(t, s.args("keys", "create")...))
	anyone := start(t, s.args("serve", "--listen", "127.0.0.1:0", "--jwt-indexes", "*", "--jwt-issuer", "login", "--jwt-audience", "search")...).client()
	nobody, viewer := anyone.with(key).page(search.Request{Query: "a"}), anyone.with(key).page(search.Request{Query: "a", Viewer: "7"})
	wantOtherOrder(t, nobody, viewer)
	address := anyone.base + "/?q=a&viewer=7"
	const forKeysOnly = picture + ", #sliders, #hits .score, #compare"

	b := br.open(t, address)
	b.tolerated = "status of 401" // Chromium logs every refusal
	b.signIn("tsute_no_such")
	expect(b, `refusal.textContent.includes("unknown or has been revoked")`, true)
	b.expectVisible("#q", false)

	b.signIn(key)
	b.expectHits(viewer)
	b.expectVisible(picture, true)
	expect(b, `location.href`, address)

	b.click("#credentials")
	b.expectVisible("#secret", true)
	b.signIn(signJWT("7", time.Hour))
	b.expectHits(viewer)
	b.expectVisible(forKeysOnly, false)

	run(t, "public", "enable", "--store", string(s))
	b = br.open(t, address)
	b.expectHits(nobody)
	b.expectVisible(forKeysOnly+", #viewer, #secret", false)
}

func TestMarkupInDataStaysText(t *testing.T) { inEachBrowser(t, testMarkupInDataStaysText) }

func testMarkupInDataStaysText(t *testing.T, br *browser) {
	const (
		id   = `"><b class="injected">\`
		name = `<img class="injected" src="x" onerror="console.error(1)"> & <script>console.error(2)</script>`
		tag  = `</label><i class="injected">"`
	)
	docs, err := json.Marshal([]map[string]string{
		{"id": id, "name": name, "tag": tag}, {"id": "ann", "name": "Ann", "tag": tag}, {"id": "bo", "name": "Bo", "tag": "plain"},
	})
	must(t, err)
	quoted := `"` + strings.ReplaceAll(id, `"`, `""`) + `"`
	s := store(t.TempDir())
	s.buildFrom(t, "id: id\nfields: {name: {type: text}, tag: {type: keyword}}\n", string(docs), fmt.Sprintf("ann,%s\nbo,%[1]s\n", quoted))
	c := s.serve(t)

	b := br.openPage(t, c.base+"/?q=&viewer=ann&everyone=1")
	shows := func(selector, text string) {
		t.Helper()
		expect(b, each(selector, script(`textContent.includes(%s)`, text))+".includes(true)", true)
		expect(b, each(".injected", "outerHTML"), []string{})
	}
	for _, place := range []string{"#hits h3", "#hits .connection", ".network-label"} {
		shows(place, name)
	}
	b.click(".chain-toggle")
	shows(".chain .steps", name)
	shows(".network-label.in-chain", name)
	shows("#hits .facts", tag)
	shows("#filters label", tag)
	b.click(`#filters [data-key^="=<"]`)
	b.expectHits(c.page(search.Request{Viewer: "ann", Filter: "tag != plain"}))
	b.press("#q", "<img")
	shows("#hits mark", "<img")
	b.click("#viewer")
	shows("#viewers li", name)

	b.navigate(c.base + "/?" + url.Values{"q": {"<script>"}, "viewer": {id}}.Encode())
	shows("#hits-title", name)
	shows(".network-marks", name)
}

func TestAnotherSiteUsesTheModules(t *testing.T) { inEachBrowser(t, testAnotherSiteUsesTheModules) }

func testAnotherSiteUsesTheModules(t *testing.T, br *browser) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Another site</title>")
	}))
	t.Cleanup(site.Close)
	s := buildCrowd(t, "")
	key := strings.TrimSpace(run(t, s.args("keys", "create")...))
	c := start(t, s.args("serve", "--listen", "127.0.0.1:0", "--require-credentials", "--cors-origins", site.URL)...).client().with(key)
	want := c.page(search.Request{Viewer: "7", Filter: "id != 7", Explain: true}).Hits[0]

	b := br.open(t, site.URL)
	b.tolerated = "status of 400"
	got := evaluate[[]any](b, script(`(async (baseURL, token) => {
		const { Client } = await import(baseURL + "/web/client.js");
		const { closeness, computePool, FriendLists } = await import(baseURL + "/web/scorer.js");
		const module = await WebAssembly.compileStreaming(fetch(baseURL + "/scorer.wasm"));
		const client = new Client({ baseURL, token });
		const index = await client.index("people");
		const { hits: [best] } = await client.search("people", { viewer: "7", filter: "id != 7" });
		const { nodes: [viewer, hit] } = await client.nodes("people", { ids: ["7", best.id] });
		const lists = new FriendLists(client, index);
		const pool = await computePool(module, viewer, index.graph, (nodes, longest) => lists.get(nodes, longest));
		const error = await client.search("people", { filter: "age" }).catch((error) => error);
		return [best.id, closeness(pool.scores[pool.nodes.indexOf(hit)]), error.name, error.status, error.code];
	})(%s, %s)`, c.base, key))
	if diff := cmp.Diff([]any{want.ID, want.Explain.Closeness, "ApiError", 400.0, "bad_filter"}, got); diff != "" {
		t.Error(diff)
	}
}
