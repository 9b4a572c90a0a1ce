//go:build e2e

package e2e

import (
	"strings"

	"github.com/chromedp/chromedp/kb"
)

const (
	mentionBox   = "tsute-search[for] >>> "
	mentionPopup = mentionBox + `[part="popup"]`
	// activeMention is the name that a screen reader finds from the textarea.
	activeMention = `document.querySelector("#" + comment.getAttribute("aria-controls") + " #" +
		comment.getAttribute("aria-activedescendant") + "[role=option][aria-selected=true]").ariaLabel`
)

// rewrite replaces the text of the comment.
func (b *tab) rewrite(text string) {
	b.t.Helper()
	b.run(`comment.blur(); comment.value = ""; comment.focus()`)
	b.insert(text)
}

// expectNoMention shows by the Enter key that no list is open or on its way.
func (b *tab) expectNoMention(text string) {
	b.t.Helper()
	b.run(`sent.length = 0; new Promise((resolve) => setTimeout(resolve, 150))`) // the pause after typing is 100 ms
	expect(b, `sent.filter((request) => request.startsWith("q="))`, []string{})
	b.keys(kb.Enter)
	expect(b, `comment.value`, text+"\n")
}

func testMentions(b *tab, _ *boxSite) {
	b.rewrite("One line\nThanks to @")
	b.expectPart(mentionBox, "degree", "Friend", "Friend", "Friend", "Friend", "Friend", "Friend")
	b.keys("smith")
	b.expectPart(mentionBox, "label", "Zoe Smith", "Di Smith", "Yan Smith", "Sam Smith") // not the viewer
	b.keys(kb.ArrowDown)
	expect(b, activeMention, "Di Smith, Nurse and runner, Friend")
	b.keys(kb.ArrowUp)
	expect(b, activeMention, "Zoe Smith, Photography and jazz, 2nd · 7 mutual friends: Ann, Bo, Cy and 4 more")
	b.checkAccessibility()

	// The text is monospaced, so the @ is ten characters in, and the list begins under the second line.
	expect(b, `((popup) => {
		const pen = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: getComputedStyle(comment).fontSize + " monospace" });
		const { left, top } = comment.getBoundingClientRect(), line = comment.clientHeight / comment.rows;
		return [(popup.left - left) / pen.measureText("x").width, (popup.top - top) / line].map(Math.floor);
	})(`+each(mentionPopup, "getBoundingClientRect()")+`[0])`, []int{10, 2})

	b.keys(kb.Tab)
	expect(b, `[...events, comment.value]`, []string{"tsute-select zoe", "One line\nThanks to @Zoe Smith "})
	b.run(`document.execCommand("undo")`)
	expect(b, `comment.value`, "One line\nThanks to @smith")

	b.rewrite("@sam")
	b.keys(" sm")
	expect(b, `answered.at(-1)`, "sam sm")
	expect(b, activeMention+`.split(",")[0]`, "Sam Smith")
	b.keys(kb.Tab + "a")
	b.expectNoMention("@Sam Smith a")

	b.rewrite("@baker") // only in a biography
	b.expectMessage(mentionBox, "No one found.")
	for _, text := range []string{"ann@smith", "josé@smith", "example.com/@smith", "@ smith"} {
		b.rewrite(text)
		b.expectNoMention(text)
	}

	// A click picks while the IME still has its draft. Firefox's test IME then swallows keys until it next ends a draft.
	b.rewrite("こんにちは＠")
	b.compose("やまd")
	b.expectPart(mentionBox, "label", "山田 花子")
	b.pressForIME("Enter")
	expect(b, `comment.value`, "こんにちは＠やまd")
	b.click(`tsute-search[for] > [role="option"]`)
	expect(b, `[comment.value, document.activeElement.id]`, []string{"こんにちは@山田 花子 ", "comment"})
	b.compose("さん")
	b.insert("さん")
	b.keys("!")
	expect(b, `comment.value`, "こんにちは@山田 花子 さん!")
}

func testMentionKeys(b *tab, _ *boxSite) {
	b.run(`window.box = document.querySelector("tsute-search[for]"); comment.replaceWith(comment.cloneNode())`)
	b.run(`window.pageKeys = []; comment.addEventListener("keydown", ({ key }) => key.length > 1 && pageKeys.push(key))`)
	b.setBoxAttribute("mention", "@{handle}")
	b.rewrite("Ask  today")
	b.keys(strings.Repeat(kb.ArrowLeft, len(" today")) + "@di")
	expect(b, `comment.value`, "Ask @di today")
	b.expectPart(mentionBox, "label", "Di Smith")
	b.keys(kb.Tab + "now ")
	expect(b, `comment.value`, "Ask @di now today")

	// The Enter that picks neither reaches the page, which might send the message, nor begins a new line.
	b.rewrite("@ann")
	b.expectPart(mentionBox, "label", "Ann")
	b.run(`pageKeys.length = 0`)
	b.keys(kb.Enter)
	expect(b, `[...pageKeys, comment.value]`, []string{"@ann "})

	b.rewrite("@zo")
	b.expectPart(mentionBox, "label", "Zoe Smith")
	b.keys(kb.Escape + "e")
	b.expectNoMention("@zoe")

	// The page clears a message that was sent, and the next one has its @ in the same place.
	b.rewrite("@zo")
	b.keys(kb.Escape)
	b.run(`comment.value = ""`)
	b.keys("@zoe")
	b.expectPart(mentionBox, "label", "Zoe Smith")
	b.keys(kb.ArrowLeft)
	b.expectVisible(mentionPopup, false)

	b.run(`void hold("zoex")`)
	b.rewrite("@zoe")
	b.expectPart(mentionBox, "label", "Zoe Smith")
	b.keys("x" + kb.Enter)
	expect(b, `[...events, comment.value.trim()]`, []string{"tsute-select d", "tsute-select a", "@zoex"})

	b.run(`box.remove()`)
	expect(b, `comment.getAttributeNames()`, []string{"id", "rows", "cols"})
	b.run(`document.body.append(box)`)
	b.rewrite("@yan")
	b.expectPart(mentionBox, "label", "Yan Smith")
}
