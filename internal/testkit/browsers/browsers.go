// Package browsers drives headless Chromium and Firefox through one interface,
// so that a test is written once and runs in both.
//
// Input goes through the browser's own event handling, as a person's would. No
// event is made up by a script in the page.
package browsers

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/chromedp/chromedp/kb"
)

// The size of a new tab's viewport, in CSS pixels.
const (
	defaultWidth  = 1400
	defaultHeight = 900
)

// Browser is a running browser.
type Browser interface {
	// NewTab opens a blank tab that shares no cookies, storage or cache with any other.
	NewTab(ctx context.Context) (Tab, error)
	Close()
}

// Tab is one page of a browser.
type Tab interface {
	// Navigate and Reload return once the page has loaded.
	Navigate(ctx context.Context, url string) error
	Reload(ctx context.Context) error
	// Evaluate runs a script and awaits its value. Unless result is nil, the value is decoded into it as JSON.
	Evaluate(ctx context.Context, script string, result any) error

	// Click clicks a point of the viewport. Two times make a double click.
	Click(ctx context.Context, x, y float64, times int) error
	// Press types each character of keys, with the modifiers held. Package kb names the keys that print nothing.
	Press(ctx context.Context, keys string, held ...Modifier) error
	// Compose shows an IME's unfinished text in the element that has the focus.
	Compose(ctx context.Context, draft string) error
	// PressForIME presses a key that the IME takes for itself, given by its name, such as "Enter".
	// Firefox does so only during a composition.
	PressForIME(ctx context.Context, key string) error
	// Insert ends a composition with the text. With none under way, it enters the text in one piece.
	Insert(ctx context.Context, text string) error

	Resize(ctx context.Context, width, height int) error
	// SetDark chooses what the media feature prefers-color-scheme says.
	SetDark(ctx context.Context, dark bool) error
	// Screenshot returns the viewport as a PNG.
	Screenshot(ctx context.Context) ([]byte, error)

	// Close closes the tab. It returns the errors, warnings and uncaught exceptions that reached its console.
	Close(ctx context.Context) (problems []string, err error)
}

// Modifier is a key that is held while another is pressed.
type Modifier string

// The modifiers.
const (
	Shift   Modifier = kb.Shift
	Control Modifier = kb.Control
)

func colorScheme(dark bool) string {
	if dark {
		return "dark"
	}
	return "light"
}

// decode reads a script's value. Undefined has no JSON, and is an error so that a misspelt property cannot pass for a zero.
func decode(value []byte, result any) error {
	if len(value) == 0 {
		return errors.New("the script's value is undefined")
	}
	return json.Unmarshal(value, result)
}
