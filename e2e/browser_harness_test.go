//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/testkit/browsers"
)

// The other browser tests mean nothing unless input arrives as real events, and faults are noticed.
func TestBrowsersGiveRealInputAndNoticeFaults(t *testing.T) {
	site := listen(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><html lang="en"><meta charset="utf-8"><title>Faults</title>
			<p id="faint" style="color: #ccc">Too faint to read</p>
			<div id="host"><template shadowrootmode="open"><input aria-label="first" style="height: 2em"><input aria-label="second" style="height: 2em"></template></div>`)
	})
	inEachBrowser(t, func(t *testing.T, br *browser) {
		b := br.open(t, site)
		b.run(`window.events = [];
			for (const type of ["dblclick", "compositionstart", "compositionend"]) addEventListener(type, (e) => events.push(type + " " + e.isTrusted));
			addEventListener("keydown", (e) => e.isComposing && events.push("composing " + e.key))`)
		b.clickTimes("#host >>> input:last-child", 2)
		b.compose("やま")
		b.pressForIME("Enter")
		b.insert("山")
		b.keys(kb.Tab, browsers.Shift)
		b.run(`addEventListener("keydown", (e) => e.key === "x" && e.preventDefault())`)
		b.keys("axb" + kb.Backspace)
		expect(b, each("#host >>> input", "value"), []string{"a", "山"})
		expect(b, `events.map((e) => e.replace(/(compositionend).*/, "$1"))`, []string{"dblclick true", "compositionstart true", "composing Enter", "compositionend"})
		b.setDark(true)
		b.setDark(false)
		b.resize(390, 844)
		b.screenshot(t.TempDir() + "/page.png")

		b.loadAxe()
		expect(b, violations+`.then((found) => found.map((v) => v.split(":")[0]))`, []string{"color-contrast at #faint"})
		// A fault that passes, as the dimming during a search does, is not held against the page.
		b.run(`void setTimeout(() => faint.removeAttribute("style"), 500)`)
		b.checkAccessibility()

		running, err := br.started()
		must(t, err)
		noisy, err := running.NewTab(t.Context())
		must(t, err)
		must(t, noisy.Navigate(t.Context(), site))
		must(t, noisy.Evaluate(t.Context(), `console.warn("a warning");
			setTimeout(() => { throw new Error("an exception"); });
			new Promise((resolve) => setTimeout(resolve))`, nil))
		problems, err := noisy.Close(t.Context())
		must(t, err)
		wantText(t, strings.Join(problems, "\n"), "a warning")
		wantText(t, strings.Join(problems, "\n"), "an exception")
	})
}
