//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

const (
	searchBox = "tsute-search:not([for]) >>> "
	boxInput  = searchBox + "input"
)

// smiths are in the order in which "me" finds them. Zoe has so many mutual friends that she comes before the friend Di.
var smiths = []string{"Zoe Smith", "Di Smith", "Yan Smith", "Mia Smith", "Sam Smith"}

// expectPart waits for the texts of a part. Rows that were found for earlier words do not count.
func (b *tab) expectPart(box, part string, texts ...string) {
	b.t.Helper()
	expect(b, each(box+`[part~="`+part+`"]:not([aria-busy] *)`, "textContent"), texts)
}

func (b *tab) expectMessage(box, text string) {
	b.t.Helper()
	b.expectPart(box, "message", text)
	b.expectVisible(box+`[part="message"]`, true)
	expect(b, each(box+`[role="status"]`, "textContent"), []string{text})
	b.expectPart(box, "option")
}

// retype replaces the words in the search box, in one edit.
func (b *tab) retype(words string) {
	b.t.Helper()
	b.run(b.firstVisible(boxInput) + ".focus()")
	b.run(b.firstVisible(boxInput) + ".select()")
	b.insert(words)
}

// expectActive checks the label of the option that the combobox refers to. It is empty for none.
func (b *tab) expectActive(label string) {
	b.t.Helper()
	expect(b, `((root) => {
		const option = root.getElementById(root.querySelector("input").getAttribute("aria-activedescendant"));
		const selected = root.querySelector('[aria-selected="true"]');
		return option !== selected ? "another option is selected" : option?.querySelector('[part="label"]').textContent ?? "";
	})(box.shadowRoot)`, label)
}

func TestSearchBox(t *testing.T) {
	site := startBoxSite(t)
	inEachBrowser(t, func(t *testing.T, br *browser) {
		b := br.open(t, site.url+"/blank")
		b.tolerated = `status of 40[01]|<tsute-search>:` // Chromium logs every refusal, and the element its cause
		for _, test := range []struct {
			name, path string
			run        func(*tab, *boxSite)
		}{
			{"hits", "/", testBoxHits},
			{"keys", "/", testBoxKeys},
			{"IME", "/", testBoxIME},
			{"late answers", "/", testBoxLateAnswers},
			{"early Enter", "/", testBoxEarlyEnter},
			{"page's shortcuts", "/", testBoxShortcuts},
			{"form", "/", testBoxInForm},
			{"right to left", "/", testBoxRightToLeft},
			{"mistakes", "/", testBoxMistakes},
			{"attributes", "/", testBoxAttributes},
			{"hostile data", "/", testBoxHostileData},
			{"viewers", "/", testBoxViewers},
			{"life cycle", "/blank", testBoxLifeCycle},
			{"mentions", "/", testMentions},
			{"mention keys", "/", testMentionKeys},
			{"another sign-in", "/", testMentionsAfterAnotherSignIn},
			{"React", "/react", testBoxInReact},
		} {
			t.Run(test.name, func(sub *testing.T) {
				b.t = sub
				defer func() { b.t = t }()
				site.visit(b, test.path)
				test.run(b, site)
			})
		}
	})
}

func TestSearchBoxLoadsOnAServer(t *testing.T) {
	const program = `import { TsuteSearch } from "../web/search-box.js"; console.log(TsuteSearch.observedAttributes.join("\n"))`
	output, err := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", program).Output()
	must(t, err)
	wantText(t, string(output), "token-url\n")
}

func TestSearchBoxGuideShowsTheReactExample(t *testing.T) {
	guide, err := os.ReadFile("../docs/guides/search-box.md")
	must(t, err)
	example, err := os.ReadFile("../example/search-box/app.tsx")
	must(t, err)
	wantText(t, string(guide), string(example))
}

func testBoxHits(b *tab, _ *boxSite) {
	b.click(boxInput)
	expect(b, `sent.toSorted()`, []string{"announce", "people", "search-token"})
	b.insert("smith")
	b.expectPart(searchBox, "label", smiths...)
	b.expectPart(searchBox, "match", "Smith", "Smith", "Smith", "Smith", "Smith")
	b.expectPart(searchBox, "detail", "Photography and jazz", "Nurse and runner", "Thirty years at sea, and now a baker")
	b.expectPart(searchBox, "connection", "2nd · 7 mutual friends: Ann, Bo, Cy and 4 more", "Friend", "2nd · 3 mutual friends: Ann, Bo and Cy")
	expect(b, `sent.filter((request) => request.startsWith("q="))`, []string{"q=smith"})
	expect(b, each(searchBox+`[role="status"]`, "textContent"), []string{"5 people"})
	expect(b, each(boxInput, "ariaExpanded"), []string{"true"})
	b.keys(kb.ArrowDown)
	b.checkAccessibility()
	b.setDark(true)
	b.run(`document.body.style.background = "Canvas"`) // axe takes a page with no background for white
	b.checkAccessibility()
	b.setDark(false)

	size := evaluate[[2]int](b, `[innerWidth, innerHeight]`)
	b.resize(320, 300)
	expect(b, each(searchBox+`[part="popup"]`, "getBoundingClientRect()")+
		`.every(({ left, right, bottom }) => left >= 0 && right <= innerWidth && bottom <= innerHeight)`, true)
	b.resize(size[0], size[1])

	b.retype("أحمد")
	expect(b, each(searchBox+`[part="label"]:dir(rtl)`, "textContent"), []string{"أحمد منصور"})

	// A hit that matched elsewhere than in its name shows where.
	b.retype("baker OR acme")
	b.expectPart(searchBox, "detail", "… sea, and now a baker", "Acme")
	b.retype("qqq")
	b.expectMessage(searchBox, "No one found.")
	expect(b, each(boxInput, "ariaExpanded"), []string{"false"})
	b.checkAccessibility()

	b.run(`document.querySelector("header").lang = "ja-JP"`)
	expect(b, each(boxInput, "placeholder"), []string{"人を検索"})
	b.retype("zoe")
	b.expectPart(searchBox, "connection", "2次 · 共通の友達7人：Ann、Bo、Cy、ほか4人")
	// Japanese may break between any two characters, but at no width is a name on two lines.
	expect(b, `Array.from({ length: 40 }, (_, i) => {
		box.style.setProperty("--tsute-popup-width", 160 + 5 * i + "px");
		return `+each(searchBox+"bdi", "getClientRects().length")+`.join();
	}).filter((lines) => lines !== "1,1,1,1")`, []string{})
	b.run(`box.style.removeProperty("--tsute-popup-width")`)
	b.run(`box.texts = { second: "2e", mutual: (count) => count + " amis", colon: " : ", comma: ", ", and: " et " }`)
	b.retype("yan")
	b.expectPart(searchBox, "connection", "2e · 3 amis : Ann, Bo et Cy")
}

func testBoxKeys(b *tab, site *boxSite) {
	b.press(boxInput, "smith")
	b.expectPart(searchBox, "label", smiths...)
	b.expectActive("")
	b.keys(kb.ArrowUp + kb.ArrowUp) // past "See all results"
	b.expectActive("Sam Smith")
	b.keys(kb.ArrowDown + kb.ArrowDown + kb.ArrowDown)
	b.expectActive("Di Smith")

	b.keys(kb.Escape)
	b.expectVisible(searchBox+`[part="popup"]`, false)
	b.expectActive("")
	expect(b, `box.value`, "smith")
	b.keys(kb.Escape)
	expect(b, `box.value`, "")
	b.keys(kb.ArrowDown)
	b.expectPart(searchBox, "degree", "Friend", "Friend", "Friend", "Friend", "Friend", "Friend")
	b.keys(kb.Tab)
	expect(b, `document.activeElement.id`, "comment")
	b.expectVisible(searchBox+`[part="popup"]`, false)

	b.run(`document.addEventListener("tsute-select", (event) => event.preventDefault(), { once: true })`)
	b.retype("zoe")
	b.expectPart(searchBox, "label", "Zoe Smith")
	b.click(searchBox + `[part="label"]`)
	expect(b, `[...events, box.value, location.pathname]`, []string{"tsute-select zoe", "zoe", "/"})
	b.click(boxInput)
	b.expectPart(searchBox, "label", "Zoe Smith")
	b.keys(kb.ArrowDown + kb.Enter)
	expect(b, `location.pathname`, "/people/zoe")

	site.visit(b, "/")
	b.press(boxInput, "a&b c"+kb.Enter)
	expect(b, `location.pathname + location.search`, "/search?q=a%26b%20c")
}

func testBoxIME(b *tab, _ *boxSite) {
	b.run(`box.removeAttribute("results-href"); box.removeAttribute("href")`)
	b.click(boxInput)
	b.compose("やまd")
	b.expectPart(searchBox, "label", "山田 花子")
	b.expectActive("山田 花子")
	for _, key := range []string{"ArrowDown", "Escape", "Enter"} {
		b.pressForIME(key)
	}
	b.compose("やまだ")
	expect(b, `answered.includes("やまだ")`, true)
	b.expectActive("山田 花子")

	// Safari ends the composition first, and then sends the Enter that ended it.
	b.insert("やまだ")
	b.run(b.firstVisible(boxInput) + `.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", keyCode: 229, isComposing: false }))`)
	expect(b, `[...events, box.value]`, []string{"やまだ"})
	b.keys(kb.Enter)
	expect(b, `[...events, box.value]`, []string{"tsute-select e", "山田 花子"})
}

func testBoxLateAnswers(b *tab, _ *boxSite) {
	b.run(`box.removeAttribute("results-href"); window.release = hold("yan")`)
	b.retype("zoe")
	b.expectActive("Zoe Smith")
	b.retype("yan")
	b.keys(kb.ArrowDown)
	b.expectActive("")
	b.expectMessage(searchBox, "Searching…")

	b.retype("sam")
	b.expectPart(searchBox, "label", "Sam Smith")
	b.run(`release(); new Promise((resolve) => setTimeout(resolve, 50))`)
	expect(b, `answered.at(-1)`, "yan")
	b.expectPart(searchBox, "label", "Sam Smith")

	b.run(`void hold("samx")`)
	b.keys("x" + kb.Enter)
	expect(b, `events`, []string{"tsute-submit samx"})

	b.retype("zoe")
	b.expectPart(searchBox, "label", "Zoe Smith")
	b.retype(strings.Repeat("too many words ", 11))
	b.expectMessage(searchBox, "Search is not available right now.")
	wantText(b.t, evaluate[string](b, `events.at(-1)`), "32")

	b.run(`import(document.scripts[0].src.replace("search-box", "client")).then(({ Client }) => {
		window.fetch = (url, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
		box.client = new Client({ timeout: 20 });
	})`)
	b.retype("zoe")
	b.expectMessage(searchBox, "Search did not answer. Check your connection and try again.")
}

func (b *tab) setBoxAttribute(name, value string) {
	b.t.Helper()
	b.run(script(`box.setAttribute(%s, %s)`, name, value))
}

// Each change of an attribute shows in the open list.
func testBoxAttributes(b *tab, site *boxSite) {
	b.retype("smith")
	b.expectPart(searchBox, "label", smiths...)
	b.setBoxAttribute("limit", "2")
	b.expectPart(searchBox, "label", smiths[:2]...)
	expect(b, each(searchBox+`[role="status"]`, "textContent"), []string{"2 of 5 people"})
	b.setBoxAttribute("detail-fields", "age, bio")
	b.expectPart(searchBox, "detail", "28 · Photography and jazz", "40 · Nurse and runner")
	b.setBoxAttribute("label-field", "handle")
	b.expectPart(searchBox, "label", "zoe", "di") // Zoe has no handle, so her id stands in
	b.expectPart(searchBox, "connection", "2nd · 7 mutual friends: ann and 6 more", "Friend")
	b.setBoxAttribute("filter", "age < 30 OR age > 90")
	b.expectPart(searchBox, "label", "zoe")
	b.setBoxAttribute("avatar-src", "/photo.svg?of={id}")
	expect(b, each(searchBox+"img", "src"), []string{site.url + "/photo.svg?of=zoe"})
	b.setBoxAttribute("search-in", "bio")
	b.expectMessage(searchBox, "No one found.")
	b.setBoxAttribute("detail-fields", "aeg")
	b.expectMessage(searchBox, "Search is not available right now.")
	wantText(b.t, evaluate[string](b, `events.at(-1)`), `tsute-error the index has no field "aeg"`)

	b.setBoxAttribute("label", "Find members")
	b.setBoxAttribute("placeholder", "Name")
	expect(b, each(boxInput, "ariaLabel + e.placeholder"), []string{"Find membersName"})
}

func testBoxHostileData(b *tab, site *boxSite) {
	const links = searchBox + `a:not([part~="all"])`
	b.setBoxAttribute("avatar-field", "photo")
	b.retype("mallory OR wes OR ann OR dot")
	expect(b, each(searchBox+`[part="label"]`, "textContent")+".sort()", []string{hostileName, "Ann", "Dot Dot", "Wes Hale"})
	expect(b, each(searchBox+"bdi", "textContent"), []string{hostileName})
	expect(b, each(searchBox+".injected", "outerHTML"), []string{})
	expect(b, each(searchBox+"img", "src + ' ' + e.naturalWidth"), []string{site.url + "/photo.svg 8"})
	expect(b, each(links, "pathname")+".sort()", []string{"/people/a", "/people/a%2Fb%3F%22%23%5C", "/people/wes"})

	b.retype("mallory")
	for _, template := range []string{"{handle}:alert(1)", " JavaScript:alert('{id}')", "/{age}/elsewhere.test"} {
		b.setBoxAttribute("href", template)
		b.expectPart(searchBox, "label", hostileName)
		expect(b, each(links, "href"), []string{})
	}
}

func testBoxViewers(b *tab, site *boxSite) {
	b.setBoxAttribute("token-url", "/short-token")
	b.retype("zoe")
	b.expectPart(searchBox, "degree", "2nd")
	first := site.lastShortToken()
	eventually(b.t, "the token expires", func() bool {
		return site.tsute.with(first).get("/v1/indexes/people").status == http.StatusUnauthorized
	})
	b.retype("ann")
	b.expectPart(searchBox, "degree", "Friend")
	expect(b, `events`, []string{})

	b.run(`document.cookie = "member=sam; path=/; samesite=lax"`)
	b.setBoxAttribute("token-url", "/search-token")
	expect(b, `box.value + box.shadowRoot.textContent`, "")
	b.retype("ann")
	b.expectPart(searchBox, "label", "Ann")
	b.expectPart(searchBox, "degree")

	// The viewer changes while the page waits in the back-forward cache.
	b.run(`document.cookie = "member=me; path=/; samesite=lax"; dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }))`)
	b.retype("cy")
	b.expectPart(searchBox, "degree", "Friend")

	b.run(`document.cookie = "member=; path=/; samesite=lax; max-age=0"; box.remove(); document.body.prepend(box)`)
	b.expectPart(searchBox, "label")
	b.retype("bo")
	b.expectMessage(searchBox, "Sign in to search.")

	b.run(`box.removeAttribute("token-url"); box.setAttribute("index", "clubs")`)
	b.retype("chess")
	b.expectPart(searchBox, "label", "Chess club")
	b.expectPart(searchBox, "detail", "Every Monday")
	b.keys(kb.Escape + kb.Escape + kb.ArrowDown)
	expect(b, `answered.at(-1)`, "")
	b.retype("club")
	b.expectPart(searchBox, "label", "Chess club")
	expect(b, `events.length`, 1)
}

// The element is inside another's shadow root here, and has its properties before it is defined.
func testBoxLifeCycle(b *tab, site *boxSite) {
	const inner = "div >>> " + searchBox
	b.run(script(`(async (baseURL, mine, sams) => {
		const { Client } = await import(baseURL + "/web/client.js");
		window.samsClient = new Client({ baseURL, token: sams });
		window.box = document.createElement("tsute-search");
		box.setAttribute("index", "people");
		Object.assign(box, { client: new Client({ baseURL, token: mine }), texts: { second: "Nearby" }, value: "zoe" });
		const outer = Object.assign(document.createElement("div"), { lang: "ja" });
		outer.attachShadow({ mode: "open" }).append(box);
		document.body.append(outer);
		await import(baseURL + "/web/search-box.js");
		await import(baseURL + "/web/search-box.js?again");
	})(%s, %s, %s)`, site.tsute.base, signJWT("me", patience*10), signJWT("sam", patience*10)))
	expect(b, each(inner+"input", "placeholder"), []string{"人を検索"})
	b.click(inner + "input")
	b.expectPart(inner, "degree", "Nearby")
	b.keys(kb.Enter)
	expect(b, `[...events, box.value]`, []string{"tsute-select zoe", "Zoe Smith"})

	b.click(inner + "input")
	b.expectPart(inner, "degree", "Nearby")
	b.run(`box.client = samsClient`)
	expect(b, `box.value + box.shadowRoot.textContent`, "")
	b.keys("zoe")
	b.expectPart(inner, "label", "Zoe Smith")
	b.expectPart(inner, "degree")
}

func testBoxInReact(b *tab, _ *boxSite) {
	b.press(boxInput, "zoe")
	b.expectPart(searchBox, "label", "Zoe Smith")
	b.keys(kb.Enter)
	b.press("#message", "Ask @yan")
	b.expectPart(mentionBox, "label", "Yan Smith")
	b.keys(kb.Tab)
	expect(b, each("p", "textContent"), []string{"To Zoe Smith: Ask @Yan Smith "})

	// The site's own client also gives up its token when Back restores the page.
	b.run(`document.cookie = "member=; path=/; samesite=lax; max-age=0"; dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }))`)
	b.retype("zoe")
	b.expectMessage(searchBox, "Sign in to search.")
}
