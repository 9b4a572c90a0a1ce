//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

func TestPageCredentials(t *testing.T) {
	t.Setenv("TSUTE_JWT_SECRET", jwtSecret)
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: text}}\n", `[{"id": "a", "name": "Ann Hale"}, {"id": "b", "name": "Bo Hale"}]`, "a,b\n")
	key := strings.TrimSpace(run(t, s.args("keys", "create")...))
	c := start(t, s.args("serve", "--listen", "127.0.0.1:0", "--jwt-indexes", "*", "--jwt-issuer", "login", "--jwt-audience", "search")...).client()

	inEachBrowser(t, func(t *testing.T, br *browser) {
		var expired atomic.Bool
		next := proxy(t, c)
		b := br.open(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
			if expired.Load() {
				r.Header.Set("Authorization", "Bearer "+signJWT("a", -time.Hour))
			}
			next.ServeHTTP(w, r)
		})+"/?q=")
		b.tolerated = "status of 401"

		// The form speaks to members, and can be left.
		b.expectText("#sign-in", "Paste the token")
		expect(b, `document.body.innerText.includes("tsute keys")`, false)
		b.signIn("ｔｏｋｅｎ")
		b.expectText("#refusal", "only ASCII")
		b.checkAccessibilityInBothSchemes()
		b.click("#cancel-sign-in")
		b.expectVisible("#sign-in", false)
		b.expectFocus("#notice button")
		b.keys(kb.Enter)
		b.signIn(signJWT("a", time.Hour))
		b.expectIDs("a", "b")

		// A token that expires leaves the keys where they were going.
		expired.Store(true)
		b.press("#q", "h")
		b.expectText("#notice", "may have expired")
		b.keys("ale")
		expect(b, `[q.value, secret.value]`, []string{"hale", ""})
		// Each refused search replaces the notice, and with it the button that is to be clicked.
		expect(b, `results.ariaBusy`, "false")
		b.expectVisible("#sign-in", false)
		b.click("#notice button")
		b.expectText("#refusal", "expired")
		b.keys("half a secret" + kb.Escape)
		b.expectVisible("#sign-in", false)
		expect(b, `secret.value`, "")

		b.click("#notice button")
		expired.Store(false)
		b.signIn(key)
		b.expectIDs("a", "b")

		// Another language is another document, so Back revives the first one if the browser has kept it.
		b.click("#language")
		b.expectText("#credentials", "キーを消去")
		b.click("#credentials")
		b.expectVisible("#secret", true)
		b.run(`history.back()`)
		b.expectText("#sign-in", "Paste the token")
		expect(b, `[sessionStorage.length, hits.children.length]`, []int{0, 0})

		// Both browsers have discarded the page instead, so this is what one that revives it would do.
		b.signIn(key)
		b.expectIDs("a", "b")
		b.run(`sessionStorage.clear(); dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }))`)
		b.expectText("#sign-in", "Paste the token")
	})
}
