//go:build e2e

package e2e

import (
	"context"

	"github.com/tsute-search/tsute/internal/testkit/browsers"
)

// firstVisible waits for a visible element that matches, and returns an expression for it.
func (b *tab) firstVisible(selector string) string {
	b.t.Helper()
	b.expectVisible(selector, true)
	return all(selector) + ".find((e) => e.checkVisibility())"
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.clickTimes(selector, 1)
}

// clickTimes clicks the middle of an element, and the same point again whatever is there by then.
func (b *tab) clickTimes(selector string, times int) {
	b.t.Helper()
	middle := evaluate[[2]float64](b, `((e) => {
		e.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
		const { x, y, width, height } = e.getClientRects()[0];
		return [x + width / 2, y + height / 2];
	})(`+b.firstVisible(selector)+`)`)
	b.do(func(ctx context.Context) error { return b.page.Click(ctx, middle[0], middle[1], times) })
}

// press gives an element the focus, and types into it.
func (b *tab) press(selector, keys string) {
	b.t.Helper()
	b.run(b.firstVisible(selector) + ".focus()")
	b.keys(keys)
}

// keys types into whatever has the focus.
func (b *tab) keys(keys string, held ...browsers.Modifier) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Press(ctx, keys, held...) })
}

// choose picks the option that begins with a text. Typing it would not do, since a
// select starts again when two keys come a second apart.
func (b *tab) choose(selector, text string) {
	b.t.Helper()
	b.run(`((select, text) => {
		[...select.options].find((option) => option.text.startsWith(text)).selected = true;
		select.dispatchEvent(new Event("change", { bubbles: true }));
	})(` + b.firstVisible(selector) + script(`, %s)`, text))
}

// compose shows an IME's unfinished text in the element that has the focus.
func (b *tab) compose(draft string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Compose(ctx, draft) })
}

// pressForIME presses a key as a browser reports it while an IME is composing.
func (b *tab) pressForIME(key string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.PressForIME(ctx, key) })
}

// insert pastes text, or ends a composition with it.
func (b *tab) insert(text string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Insert(ctx, text) })
}
