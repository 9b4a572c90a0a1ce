//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/community"
)

func (b *tab) expectIDs(ids ...string) {
	b.t.Helper()
	expect(b, each("#hits .hit", "dataset.id")+".sort()", ids)
}

// expectUnnamed looks at the text on show, and at what a screen reader would say of the picture.
func (b *tab) expectUnnamed(name string) {
	b.t.Helper()
	expect(b, script(`(document.body.innerText + network.innerHTML).includes(%s)`, name), false)
}

func TestPageNamesOnlyWhomTheViewerMaySee(t *testing.T) {
	inEachBrowser(t, testPageNamesOnlyWhomTheViewerMaySee)
}

func testPageNamesOnlyWhomTheViewerMaySee(t *testing.T, br *browser) {
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: text}, private: {type: bool}}\nvisibility: "+community.Rule+"\n", `[
		{"id": "a", "name": "Ann Hale", "private": false}, {"id": "b", "name": "Bo Quill", "private": true},
		{"id": "c", "name": "Cy Hale", "private": false}, {"id": "d", "name": "Di Hale", "private": false},
		{"id": "e", "name": "Ed Hale", "private": false}]`, "a,b\nb,c\na,d\nd,e\nc,d\n")
	run(t, s.args("apply", "--changes", tempFile(t, "changes.jsonl", `{"op":"block","from":"d","to":"a"}`))...)
	c := s.serve(t)

	b := br.openPage(t, c.base+"/?q=")
	expect(b, `rule.innerText.includes("_friend = true")`, true)
	b.expectVisible("#claims", false)
	b.expectIDs("a", "c", "d", "e")
	b.expectUnnamed("Quill")

	// Ann sees her private friend, but not Di, who has blocked her and so leads to nobody.
	b.press("#viewer", "ann"+kb.Enter)
	b.expectIDs("c")
	b.click("#everyone")
	b.expectIDs("a", "b", "c", "e")
	b.expectVisible(picture, true)
	expect(b, `summary.textContent.includes("4 results · 1 hidden")`, true)
	expect(b, each(`[data-id="c"] .connection`, "textContent"), []string{"2nd · 1 mutual friend: Bo Quill"})
	expect(b, `document.querySelector('[data-id="e"]').textContent.includes("2nd")`, false)
	b.click("#viewer")
	b.expectVisible("#viewers li", true)
	b.expectUnnamed("Di Hale")

	// Someone hidden can still be chosen by id.
	b.insert("d")
	expect(b, `viewers.lastChild.textContent.includes("as an id")`, true)
	b.click("#viewers li:last-child")
	b.expectIDs("c", "d", "e")
	expect(b, each(picture, `ariaLabel.includes("Di Hale")`), []bool{true})
	b.expectUnnamed("Ann Hale")
	b.expectUnnamed("Quill")

	b.navigate(c.base + "/?q=quill&viewer=d&lang=ja")
	expect(b, `[rule, empty].every((e) => e.innerText.includes("ブロック"))`, true)
}

func TestPageWhenTheRuleNeedsClaims(t *testing.T) { inEachBrowser(t, testPageWhenTheRuleNeedsClaims) }

func testPageWhenTheRuleNeedsClaims(t *testing.T, br *browser) {
	t.Setenv("TSUTE_JWT_SECRET", jwtSecret)
	t.Setenv("TSUTE_JWT_ISSUER", "login")
	t.Setenv("TSUTE_JWT_AUDIENCE", "search")
	t.Setenv("TSUTE_JWT_INDEXES", "*")
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: text}, team: {type: keyword}, org: {type: int, hidden: true}}\nvisibility: org = $claims.org\n",
		`[{"id": "a", "name": "Ann Hale", "org": 9007199254740993}, {"id": "b", "name": "Bo Hale", "org": 2}]`, "a,b\n")
	printed := func(args ...string) string { return strings.TrimSpace(run(t, args...)) }
	key := printed(s.args("keys", "create")...)
	run(t, "public", "enable", "--store", string(s))
	b := br.open(t, start(t, s.args("serve", "--listen", "127.0.0.1:0", "--require-credentials")...).client().base+"/?q=")
	b.tolerated = "status of 403"
	refused := func(advice string) {
		t.Helper()
		expect(b, script(`[%s, '"org"'].every((part) => notice.innerText.includes(part))`, advice), true)
		b.click("#notice button")
	}

	refused("shows nothing to the public")
	b.signIn(printed("token", "--viewer", "b"))
	refused("Your token lacks a claim")
	b.signIn(key)
	refused("Enter them above")
	expect(b, `document.activeElement.value`, `{"org":""}`)
	b.run(`claims.select()`)
	b.insert(`{"org": 9007199254740993`)
	expect(b, `claims.validationMessage.includes("JSON object")`, true)
	b.press("#claims", "}"+kb.Enter)
	b.expectIDs("a")

	// The claims in the URL are no use to a token, which brings its own.
	b.click("#credentials")
	refused("shows nothing to the public")
	b.signIn(printed("token", "--viewer", "b", "--claims", `{"org": 2}`))
	b.expectIDs("b")
	b.expectVisible("#rule", false)
}
