//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tsute-search/tsute/internal/testkit/browsers"
)

// browser is Chromium or Firefox. It starts when a test first opens a tab, and all tests share it.
type browser struct {
	name    string
	started func() (browsers.Browser, error)
}

var (
	chromium = newBrowser("chromium", browsers.StartChromium)
	firefox  = newBrowser("firefox", browsers.StartFirefox)
)

func newBrowser(name string, start func() (browsers.Browser, error)) *browser {
	return &browser{name: name, started: sync.OnceValues(func() (browsers.Browser, error) {
		running, err := start()
		if err == nil {
			atExit = append(atExit, running.Close)
		}
		return running, err
	})}
}

// inEachBrowser runs a test as the subtests chromium and firefox.
func inEachBrowser(t *testing.T, test func(t *testing.T, br *browser)) {
	for _, br := range []*browser{chromium, firefox} {
		t.Run(br.name, func(t *testing.T) { test(t, br) })
	}
}

// tab is a page with storage of its own. Whatever reaches its console as an error or
// a warning fails the test, as a breach of the CSP does.
//
// In the selectors that its methods take, "a >>> b" is b in the shadow root of a.
type tab struct {
	t    *testing.T
	page browsers.Tab
	// tolerated is a regular expression for part of a message that the test expects on the console.
	tolerated string
}

func (br *browser) open(t *testing.T, url string) *tab {
	t.Helper()
	running, err := br.started()
	must(t, err)
	b := &tab{t: t}
	b.do(func(ctx context.Context) (err error) {
		b.page, err = running.NewTab(ctx)
		return err
	})
	t.Cleanup(b.close)
	b.navigate(url)
	return b
}

func (b *tab) close() {
	b.do(func(ctx context.Context) error {
		problems, err := b.page.Close(ctx)
		for _, problem := range problems {
			if b.tolerated == "" || !regexp.MustCompile(b.tolerated).MatchString(problem) {
				b.t.Errorf("on the console: %s", problem)
			}
		}
		return err
	})
}

// do gives one step of the browser a deadline. The test's own context would not do, since it ends before the tab is closed.
func (b *tab) do(step func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	must(b.t, step(ctx))
}

func (b *tab) navigate(url string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Navigate(ctx, url) })
}

func (b *tab) reload() {
	b.t.Helper()
	b.do(b.page.Reload)
}

func (b *tab) resize(width, height int) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Resize(ctx, width, height) })
	expect(b, `innerWidth`, width)
}

func (b *tab) setDark(dark bool) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.SetDark(ctx, dark) })
	expect(b, `matchMedia("(prefers-color-scheme: dark)").matches`, dark)
}

// screenshot saves the viewport as a PNG.
func (b *tab) screenshot(path string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error {
		png, err := b.page.Screenshot(ctx)
		if err != nil {
			return err
		}
		return os.WriteFile(path, png, 0o600)
	})
}

// script fills in each %s with a value as JavaScript writes it.
func script(format string, values ...any) string {
	for i, v := range values {
		values[i], _ = json.Marshal(v) // tests pass only strings, numbers and lists
	}
	return fmt.Sprintf(format, values...)
}

// run runs statements, and waits if the last one gives a promise.
func (b *tab) run(statements string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Evaluate(ctx, statements, nil) })
}

func evaluate[T any](b *tab, expression string) (value T) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Evaluate(ctx, expression, &value) })
	return value
}

// expect waits until an expression has a value. It may throw until then, as it
// does while a page loads.
func expect[T any](b *tab, expression string, want T) {
	b.t.Helper()
	deadline := time.Now().Add(patience)
	b.do(func(ctx context.Context) error {
		for {
			var got T
			err := b.page.Evaluate(ctx, expression, &got)
			diff := cmp.Diff(want, got, cmpopts.EquateEmpty())
			if err == nil && diff == "" {
				return nil
			}
			// Giving up just before the context does keeps the last real value for the message.
			if time.Until(deadline) < time.Second {
				return errors.Join(fmt.Errorf("%s\n-want +got:\n%s", expression, diff), err)
			}
			time.Sleep(10 * time.Millisecond)
		}
	})
}

// all is an expression for the elements that match.
func all(selector string) string {
	return script(`%s.split(" >>> ").reduce((roots, part) => roots.flatMap((root) => [...(root.shadowRoot ?? root).querySelectorAll(part)]), [document])`, selector)
}

// each is an expression for a property of every element that matches.
func each(selector, property string) string {
	return all(selector) + ".map((e) => e." + property + ")"
}

func (b *tab) expectVisible(selector string, visible bool) {
	b.t.Helper()
	expect(b, each(selector, "checkVisibility()")+".includes(true)", visible)
}

// checkAccessibility waits until axe finds no fault with the page. One audit would not do, since
// hits are dimmed while a search is under way, and text that fades in has less contrast than it will have.
func (b *tab) checkAccessibility() {
	b.t.Helper()
	b.loadAxe()
	expect(b, violations, []string{})
}

func (b *tab) loadAxe() {
	b.t.Helper()
	if evaluate[bool](b, `"axe" in window`) {
		return
	}
	axe, err := os.ReadFile("../node_modules/axe-core/axe.min.js")
	must(b.t, err)
	b.run(string(axe))
}

// violations is an expression for what axe finds with the rules of WCAG 2.2 AA. Preloading would
// fetch the style sheets again, which only rules for audio and screen orientation need.
const violations = `axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], resultTypes: ["violations"], preload: false })
	.then(({ violations }) => violations.flatMap(({ id, nodes }) => nodes.map((node) => id + " at " + node.target + ": " + node.failureSummary)))`
