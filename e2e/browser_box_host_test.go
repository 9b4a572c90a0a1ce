//go:build e2e

package e2e

import "github.com/chromedp/chromedp/kb"

// These parts of TestSearchBox show how the element gets on with the page around it.

func testBoxEarlyEnter(b *tab, _ *boxSite) {
	b.run(`box.removeAttribute("results-href"); box.removeAttribute("href"); window.release = hold("yan")`)
	b.retype("zoe")
	b.expectActive("Zoe Smith")
	b.retype("yan")
	b.keys(kb.Enter)
	b.run(`release()`)
	expect(b, `[...events, box.value]`, []string{"tsute-submit yan", "tsute-select yan", "Yan Smith"})

	// A further Enter only shows the list, since someone else of that name may come first.
	b.keys(kb.Enter)
	b.expectActive("Yan Smith")

	// To type on takes the Enter back.
	b.run(`events.length = 0; void hold("sa")`)
	b.retype("sa")
	b.keys(kb.Enter + "m")
	b.expectActive("Sam Smith")
	expect(b, `events`, []string{"tsute-submit sa"})
}

func testBoxShortcuts(b *tab, _ *boxSite) {
	b.run(`window.seen = [];
		for (const type of ["keydown", "keypress"]) addEventListener(type, ({ key }) => seen.push(type + " " + key))`)
	b.press(boxInput, "j"+kb.Backspace+kb.Escape)
	expect(b, `seen`, []string{"keydown Escape"})
}

func testBoxInForm(b *tab, _ *boxSite) {
	const sent = `[box.value, ...new FormData(form).getAll("to")]`
	b.run(`document.body.innerHTML = '<form id="form"><fieldset id="set"><label for="box">Send to</label>' +
			'<tsute-search id="box" name="to" index="people" token-url="/search-token" autofocus></tsute-search></fieldset></form>';
		window.box = document.querySelector("tsute-search"); undefined`)
	expect(b, `document.activeElement.id`, "box")
	b.run(`document.activeElement.blur()`)
	b.click("label")
	expect(b, each(boxInput, "ariaLabel"), []string{"Send to"})
	b.insert("zoe")
	b.expectActive("Zoe Smith")
	expect(b, sent, []string{"zoe", ""})
	b.keys(kb.Enter)
	expect(b, sent, []string{"Zoe Smith", "zoe"})

	b.keys(kb.Backspace)
	expect(b, sent, []string{"Zoe Smit", ""})
	b.expectActive("Zoe Smith")
	b.keys(kb.Enter)
	b.run(`form.reset()`)
	expect(b, sent, []string{"", ""})

	b.run(`set.disabled = true`)
	expect(b, each(boxInput, "disabled"), []bool{true})
}

// English keeps its order on a right-to-left page.
func testBoxRightToLeft(b *tab, _ *boxSite) {
	b.run(`document.dir = "rtl"`)
	b.retype("yan")
	b.expectPart(searchBox, "label", "Yan Smith")
	expect(b, each(searchBox+`:is([part="degree"], bdi)`, "getBoundingClientRect().left")+
		`.map((left, i, all) => i === 0 || left > all[i - 1])`, []bool{true, true, true, true})
	b.retype("qqq")
	expect(b, each(searchBox+`[part="message"]:dir(ltr)`, "textContent"), []string{"No one found."})
}

func testBoxMistakes(b *tab, _ *boxSite) {
	b.run(`comment.outerHTML = '<dialog id="modal"><textarea id="comment"></textarea></dialog>'; modal.showModal()`)
	b.click("#comment")
	b.run(`modal.close(); modal.outerHTML = '<div id="comment"><p contenteditable>Dear</p></div>'`)
	b.click("[contenteditable]")
	b.setBoxAttribute("results-href", "/search?q={q}")
	b.retype("zoe")
	expect(b, `[...new Set(events)]`, []string{
		"tsute-error the element must be in the same modal dialog as #comment, or its list cannot be clicked",
		`tsute-error for="comment" must name a textarea or a text input, not this <div>`,
		"tsute-error results-href may have {query}, but not {q}",
	})

	b.setBoxAttribute("base-url", "") // as in a bundle, so the site itself answers
	b.retype("zoe")
	expect(b, `events.at(-1)`,
		"tsute-error /v1/indexes/people answered with status 200, but not with tsute's JSON; check the base URL and any proxy")
}

// Someone else signs in on another tab, and the token that replaces an expired one is theirs.
func testMentionsAfterAnotherSignIn(b *tab, _ *boxSite) {
	b.rewrite("@mia")
	b.expectMessage(mentionBox, "No one found.")
	b.run(`document.cookie = "member=sam; path=/; samesite=lax";
		{
			const send = fetch;
			let expired;
			window.fetch = async (url, request) => {
				const token = new Headers(request.headers).get("Authorization");
				expired ??= token;
				return token === expired ? new Response("", { status: 401 }) : send(url, request);
			};
		}
		undefined`)
	b.rewrite("@mia")
	b.expectPart(mentionBox, "label", "Mia Smith")
}
