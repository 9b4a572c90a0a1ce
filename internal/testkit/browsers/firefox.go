package browsers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// preferences add to those that Firefox takes when it is automated, which turn off its updates and telemetry.
const preferences = `
user_pref("intl.accept_languages", "en");
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
// Starting a process for each tab and origin takes most of a short test's time.
user_pref("fission.autostart", false);
user_pref("dom.ipc.processCount", 1);
user_pref("dom.ipc.keepProcessesAlive.web", 1);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

type firefox struct {
	*bidi
	cmd     *exec.Cmd
	profile string
	// window is the browsing context of the browser's own window, around the tabs.
	window string
}

// StartFirefox starts the firefox-esr on the PATH, and drives it through WebDriver BiDi.
func StartFirefox() (Browser, error) {
	profile, err := os.MkdirTemp("", "tsute-firefox-")
	if err != nil {
		return nil, err
	}
	f := &firefox{profile: profile}
	if err := f.start(context.Background()); err != nil {
		f.Close()
		return nil, fmt.Errorf("starting Firefox: %w", err)
	}
	return f, nil
}

func (f *firefox) start(ctx context.Context) error {
	if err := os.WriteFile(filepath.Join(f.profile, "user.js"), []byte(preferences), 0o600); err != nil {
		return err
	}
	// BiDi has no command for an IME. System access lets a script in the browser's own window act as one.
	cmd := exec.Command("firefox-esr", "--headless", "--no-remote", "--profile", f.profile,
		"--remote-debugging-port", "0", "--remote-allow-system-access", "about:blank")
	cmd.Env = append(os.Environ(), "HOME="+f.profile, "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	cmd.SysProcAttr = endWithParent()
	log, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	f.cmd = cmd
	address, err := awaitAddress(log)
	if err != nil {
		return err
	}
	if f.bidi, err = dialBiDi(ctx, address+"/session"); err != nil {
		return err
	}
	return f.startSession(ctx)
}

// awaitAddress reads Firefox's log until it says where it listens, and discards the rest.
func awaitAddress(log io.Reader) (string, error) {
	var printed strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); ok {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the browser
			return address, nil
		}
		printed.WriteString(lines.Text() + "\n")
	}
	return "", errors.New("it ended after printing:\n" + printed.String())
}

func (f *firefox) startSession(ctx context.Context) error {
	if err := f.call(ctx, "session.new", object{"capabilities": object{}}, nil); err != nil {
		return err
	}
	if err := f.call(ctx, "session.subscribe", object{"events": []string{"log.entryAdded"}}, nil); err != nil {
		return err
	}
	var tree struct{ Contexts []struct{ Context string } }
	if err := f.call(ctx, "browsingContext.getTree", object{"moz:scope": "chrome"}, &tree); err != nil {
		return err
	}
	if len(tree.Contexts) == 0 {
		return errors.New("it has no window")
	}
	f.window = tree.Contexts[0].Context
	return nil
}

func (f *firefox) Close() {
	if f.cmd != nil {
		_ = f.cmd.Process.Kill() // it may have ended
		_ = f.cmd.Wait()         // reports the kill
	}
	_ = os.RemoveAll(f.profile) // a temporary folder
}

func (f *firefox) NewTab(ctx context.Context) (Tab, error) {
	var user struct{ UserContext string }
	if err := f.call(ctx, "browser.createUserContext", object{}, &user); err != nil {
		return nil, err
	}
	var created struct{ Context string }
	if err := f.call(ctx, "browsingContext.create", object{"type": "tab", "userContext": user.UserContext}, &created); err != nil {
		return nil, err
	}
	t := &firefoxTab{browser: f, id: created.Context, userContext: user.UserContext}
	return t, t.Resize(ctx, defaultWidth, defaultHeight)
}
