package browsers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/chromedp/chromedp/kb"
)

type firefoxTab struct {
	browser *firefox
	// id is the tab's browsing context, and userContext holds its cookies and storage.
	id, userContext string
}

// call sends a command that is about this tab.
func (t *firefoxTab) call(ctx context.Context, method string, params object, result any) error {
	params["context"] = t.id
	return t.browser.call(ctx, method, params, result)
}

func (t *firefoxTab) Navigate(ctx context.Context, url string) error {
	return t.call(ctx, "browsingContext.navigate", object{"url": url, "wait": "complete"}, nil)
}

func (t *firefoxTab) Reload(ctx context.Context) error {
	return t.call(ctx, "browsingContext.reload", object{"wait": "complete"}, nil)
}

func (t *firefoxTab) Evaluate(ctx context.Context, script string, result any) error {
	return t.browser.evaluate(ctx, t.id, script, result)
}

// perform sends the actions of one device, which is "pointer" or "key".
func (t *firefoxTab) perform(ctx context.Context, device string, actions []object) error {
	if err := t.call(ctx, "input.performActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}}, nil); err != nil {
		return err
	}
	// This lets go of the modifiers, and keeps the next click from counting as part of a double one.
	return t.call(ctx, "input.releaseActions", object{}, nil)
}

func (t *firefoxTab) Click(ctx context.Context, x, y float64, times int) error {
	actions := []object{{"type": "pointerMove", "x": x, "y": y}}
	for range times {
		actions = append(actions, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	return t.perform(ctx, "pointer", actions)
}

// webDriverKeys translates the keys of package kb that print nothing.
var webDriverKeys = map[string]string{
	kb.Backspace: "\uE003", kb.Tab: "\uE004", kb.Enter: "\uE006", kb.Shift: "\uE008", kb.Control: "\uE009",
	kb.Escape: "\uE00C", kb.PageUp: "\uE00E", kb.PageDown: "\uE00F", kb.End: "\uE010", kb.Home: "\uE011",
	kb.ArrowLeft: "\uE012", kb.ArrowUp: "\uE013", kb.ArrowRight: "\uE014", kb.ArrowDown: "\uE015", kb.Delete: "\uE017",
}

func keyAction(kind, key string) object {
	return object{"type": kind, "value": cmp.Or(webDriverKeys[key], key)}
}

func (t *firefoxTab) Press(ctx context.Context, keys string, held ...Modifier) error {
	var actions []object
	for _, m := range held {
		actions = append(actions, keyAction("keyDown", string(m)))
	}
	for _, key := range keys {
		actions = append(actions, keyAction("keyDown", string(key)), keyAction("keyUp", string(key)))
	}
	return t.perform(ctx, "key", actions)
}

// inWindow calls a JavaScript function of one string in the browser's own window, with this tab in front.
func (t *firefoxTab) inWindow(ctx context.Context, function, argument string) error {
	if err := t.call(ctx, "browsingContext.activate", object{}, nil); err != nil {
		return err
	}
	quoted, _ := json.Marshal(argument) // a string always encodes
	return t.browser.evaluate(ctx, t.browser.window, fmt.Sprintf("(%s)(%s)", function, quoted), nil)
}

// asIME runs statements that have the text, and Firefox's own interface for input methods as ime.
func (t *firefoxTab) asIME(ctx context.Context, statements, text string) error {
	err := t.inWindow(ctx, `(text) => {
		window.ime ??= Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor);
		if (!ime.beginInputTransactionForTests(window)) throw new Error("another IME is composing");
		`+statements+`
	}`, text)
	if err != nil {
		return err
	}
	// The events reach the page's process in their own time, but before it next draws.
	return t.Evaluate(ctx, `new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))`, nil)
}

func (t *firefoxTab) Compose(ctx context.Context, draft string) error {
	return t.asIME(ctx, `
		ime.setPendingCompositionString(text);
		ime.appendClauseToPendingComposition(text.length, ime.ATTR_RAW_CLAUSE);
		ime.setCaretInPendingComposition(text.length);
		ime.flushPendingComposition();`, draft)
}

func (t *firefoxTab) PressForIME(ctx context.Context, key string) error {
	return t.asIME(ctx, `
		const key = new KeyboardEvent("", { key: text });
		ime.keydown(key, ime.KEY_NON_PRINTABLE_KEY);
		ime.keyup(key, ime.KEY_NON_PRINTABLE_KEY);`, key)
}

func (t *firefoxTab) Insert(ctx context.Context, text string) error {
	return t.asIME(ctx, `
		if (ime.hasComposition) ime.commitCompositionWith(text);
		else ime.insertTextWithKeyPress(text);`, text)
}

func (t *firefoxTab) Resize(ctx context.Context, width, height int) error {
	return t.call(ctx, "browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}}, nil)
}

func (t *firefoxTab) SetDark(ctx context.Context, dark bool) error {
	return t.inWindow(ctx, `(scheme) => { gBrowser.selectedBrowser.browsingContext.prefersColorSchemeOverride = scheme; }`, colorScheme(dark))
}

func (t *firefoxTab) Screenshot(ctx context.Context) ([]byte, error) {
	var shot struct{ Data []byte }
	err := t.call(ctx, "browsingContext.captureScreenshot", object{}, &shot)
	return shot.Data, err
}

func (t *firefoxTab) Close(ctx context.Context) ([]string, error) {
	if err := t.browser.call(ctx, "browser.removeUserContext", object{"userContext": t.userContext}, nil); err != nil {
		return nil, err
	}
	return t.browser.problemsOf(t.id), nil
}
