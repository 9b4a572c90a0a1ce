package browsers

import (
	"context"
	"iter"
	"slices"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

type chromium struct {
	ctx   context.Context
	close func()
}

// StartChromium starts the chromium on the PATH, and drives it through the DevTools protocol.
func StartChromium() (Browser, error) {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.DisableGPU, chromedp.Flag("accept-lang", "en"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(ctx)
	c := &chromium{ctx: ctx, close: func() {
		quit()
		stop()
	}}
	if err := chromedp.Do(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *chromium) Close() { c.close() }

func (c *chromium) NewTab(ctx context.Context) (Tab, error) {
	tabCtx, closeTab := chromedp.NewContext(c.ctx, chromedp.WithNewBrowserContext())
	if err := chromedp.Do(tabCtx); err != nil {
		closeTab()
		return nil, err
	}
	t := &chromiumTab{ctx: tabCtx, close: closeTab, console: chromedp.Console(tabCtx)}
	return t, t.Resize(ctx, defaultWidth, defaultHeight)
}

type chromiumTab struct {
	// ctx is how chromedp names the tab.
	ctx     context.Context
	close   func()
	console iter.Seq2[chromedp.ConsoleMessage, error]
}

// until returns a context that names the tab, and ends when the caller's does.
func (t *chromiumTab) until(caller context.Context) context.Context {
	ctx, cancel := context.WithCancel(t.ctx)
	context.AfterFunc(caller, cancel)
	return ctx
}

func (t *chromiumTab) Navigate(ctx context.Context, url string) error {
	return chromedp.Do(t.until(ctx), chromedp.Navigate(url))
}

func (t *chromiumTab) Reload(ctx context.Context) error {
	return chromedp.Do(t.until(ctx), chromedp.Reload())
}

func (t *chromiumTab) Evaluate(ctx context.Context, script string, result any) error {
	if result == nil {
		return chromedp.Do(t.until(ctx), chromedp.Evaluate[chromedp.Void](script, chromedp.EvalAwaitPromise))
	}
	value, err := chromedp.Run(t.until(ctx), chromedp.Evaluate[[]byte](script, chromedp.EvalAwaitPromise))
	if err != nil {
		return err
	}
	return decode(value, result)
}

func (t *chromiumTab) Click(ctx context.Context, x, y float64, times int) error {
	steps := []chromedp.Action[chromedp.Void]{chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y)}
	for i := range times {
		steps = append(steps, chromedp.MouseClickXY(x, y, chromedp.ClickCount(i+1)))
	}
	return chromedp.Do(t.until(ctx), steps...)
}

var chromiumModifiers = map[Modifier]chromedp.Modifier{Shift: chromedp.ModifierShift, Control: chromedp.ModifierCtrl}

func (t *chromiumTab) Press(ctx context.Context, keys string, held ...Modifier) error {
	for _, key := range keys {
		for _, event := range keyEvents(key, held) {
			if _, err := chromedp.Call(t.until(ctx), input.DispatchKeyEvent, *event); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyEvents returns a key's press and release. The press carries the key's text, as a real
// one does. chromedp would send the text separately, and a page could not prevent it.
func keyEvents(key rune, held []Modifier) []*input.DispatchKeyEventParams {
	events := kb.Encode(key)
	down, up := events[0], events[len(events)-1]
	if char := events[1]; char.Type == kb.KeyChar && !slices.Contains(held, Control) {
		down.Text = char.Text
		down.UnmodifiedText = char.UnmodifiedText
	}
	for _, m := range held {
		down.Modifiers |= int64(chromiumModifiers[m])
	}
	up.Modifiers = down.Modifiers
	return []*input.DispatchKeyEventParams{down, up}
}

func (t *chromiumTab) Compose(ctx context.Context, draft string) error {
	end := int64(len([]rune(draft)))
	_, err := chromedp.Call(t.until(ctx), input.ImeSetComposition, input.ImeSetCompositionParams{Text: draft, SelectionStart: end, SelectionEnd: end})
	return err
}

func (t *chromiumTab) PressForIME(ctx context.Context, key string) error {
	const processedByIME = 229
	_, err := chromedp.Call(t.until(ctx), input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "rawKeyDown", Key: key, WindowsVirtualKeyCode: processedByIME})
	return err
}

func (t *chromiumTab) Insert(ctx context.Context, text string) error {
	_, err := chromedp.Call(t.until(ctx), input.InsertText, input.InsertTextParams{Text: text})
	return err
}

func (t *chromiumTab) Resize(ctx context.Context, width, height int) error {
	return chromedp.Do(t.until(ctx), chromedp.EmulateViewport(int64(width), int64(height)))
}

func (t *chromiumTab) SetDark(ctx context.Context, dark bool) error {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colorScheme(dark)}}
	_, err := chromedp.Call(t.until(ctx), emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	return err
}

func (t *chromiumTab) Screenshot(ctx context.Context) ([]byte, error) {
	return chromedp.Run(t.until(ctx), chromedp.CaptureScreenshot())
}

func (t *chromiumTab) Close(ctx context.Context) (problems []string, err error) {
	defer t.close()
	// Messages arrive in order, so none is on its way once this one is here.
	const last = "the tab is closing"
	if err := t.Evaluate(ctx, `console.log("`+last+`")`, nil); err != nil {
		return nil, err
	}
	for m, err := range t.console {
		if err != nil {
			return nil, err
		}
		if m.Text == last {
			break
		}
		if m.IsException() || m.Type == chromedp.ConsoleError || m.Type == chromedp.ConsoleWarning {
			problems = append(problems, m.String())
		}
	}
	return problems, nil
}
