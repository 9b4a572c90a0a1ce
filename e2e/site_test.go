//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

const siteFolder = "../example/site"

// runningSite is what `make example` starts.
type runningSite struct {
	base string
	db   *pgx.Conn
}

// runSite runs the script of `make example`.
func runSite(t *testing.T, port string) *process {
	t.Helper()
	cmd := exec.Command(filepath.Join(siteFolder, "run"))
	// The script must not take up a user's own settings.
	cmd.Env = []string{"PORT=" + port, "PGPORT=1", "TSUTE_JWT_VIEWER_CLAIM=other"}
	p := supervise(t, cmd)
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		p.wait()
	})
	return p
}

// serversOf returns the ids of the processes that the script has started, and of theirs.
func serversOf(pid int) (pids []int) {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)) // it may have ended
	for field := range strings.FieldsSeq(string(children)) {
		child, _ := strconv.Atoi(field)
		pids = append(append(pids, child), serversOf(child)...)
	}
	return pids
}

func wantEnded(t *testing.T, pids []int) {
	t.Helper()
	if len(pids) == 0 {
		t.Error("the script had no processes")
	}
	for _, pid := range pids {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is still running", pid)
		}
	}
}

func TestExampleSite(t *testing.T) {
	p := runSite(t, "0")
	s := runningSite{base: p.await(&p.stdout, `Open (http://127\.0\.0\.1:\d+) `)}
	folder := p.await(&p.stdout, `Logs: +(\S+)/\*`)
	var err error
	s.db, err = pgx.Connect(t.Context(), p.await(&p.stdout, `psql '(.+)'`))
	must(t, err)

	t.Run("login", s.checkLogin)
	inEachBrowser(t, s.tour)

	// The test's own connection to the database is still open, as a user's psql may be.
	pids := serversOf(p.cmd.Process.Pid)
	p.signal(syscall.SIGINT).wantExit(0)
	wantEnded(t, pids)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is still there", folder)
	}
}

func TestExampleSiteOnAPortInUse(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	p := runSite(t, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	p.await(&p.stdout, "Starting tsute")
	pids := serversOf(p.cmd.Process.Pid)
	wantText(t, p.wantExit(1).stderr.String(), "The port is in use")
	wantEnded(t, pids)
}

// The site must run on the InstantSearch that the adapter is tested with.
func TestExampleSiteHasTheTestedInstantSearch(t *testing.T) {
	var project, site struct{ Dependencies, DevDependencies map[string]string }
	for path, manifest := range map[string]any{"../package.json": &project, siteFolder + "/package.json": &site} {
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(text, manifest))
	}
	if got, want := site.Dependencies["instantsearch.js"], project.DevDependencies["instantsearch.js"]; got != want {
		t.Errorf("the site has InstantSearch %q, and the tests have %q", got, want)
	}
}

// The site's CSP allows no script in a page, so its .js files hold all of its JavaScript.
func TestExampleSiteHasUnderTenLinesOfJavaScript(t *testing.T) {
	const longestLine = 132
	lines := 0
	must(t, filepath.WalkDir(siteFolder, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !regexp.MustCompile(`\.m?js$`).MatchString(path) {
			return err
		}
		text, err := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			if strings.TrimSpace(line) != "" {
				lines++
			}
			if len(line) > longestLine || strings.Count(line, ";") > 1 {
				t.Errorf("%s has too much in one line: %s", path, line)
			}
		}
		return err
	}))
	if lines == 0 || lines >= 10 {
		t.Errorf("the site has %d lines of JavaScript", lines)
	}
}

func (s runningSite) checkLogin(t *testing.T) {
	// want follows no redirect. The headers are names and values in turn.
	want := func(status int, method, path string, form url.Values, headers ...string) http.Header {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, s.base+path, strings.NewReader(form.Encode()))
		must(t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := http.DefaultTransport.RoundTrip(request)
		must(t, err)
		defer response.Body.Close()
		if response.StatusCode != status {
			t.Errorf("%s %s: status %d, want %d", method, path, response.StatusCode, status)
		}
		return response.Header
	}
	login := func(email, password string) url.Values { return url.Values{"email": {email}, "password": {password}} }

	want(http.StatusUnauthorized, "GET", "/search-token", nil)
	want(http.StatusUnauthorized, "GET", "/tsute/v1/indexes/people/search", nil)
	for _, path := range []string{"/", "/people/3", "/profile"} {
		wantText(t, want(http.StatusSeeOther, "GET", path, nil).Get("Location"), "/login")
	}
	// Bob has left the site.
	for _, form := range []url.Values{login("mia@example.com", "wrong"), login("nobody@example.com", "friends-first"), login("bob@example.com", "friends-first")} {
		if cookie := want(http.StatusOK, "POST", "/login", form).Get("Set-Cookie"); cookie != "" {
			t.Errorf("%v signs in", form)
		}
	}

	setCookie := want(http.StatusSeeOther, "POST", "/login", login("Mia@example.com", "friends-first")).Get("Set-Cookie")
	wantText(t, setCookie, "HttpOnly; SameSite=Lax")
	cookie, _, _ := strings.Cut(setCookie, ";")
	wantText(t, want(http.StatusOK, "GET", "/search-token", nil, "Cookie", cookie).Get("Cache-Control"), "no-store")
	wantText(t, want(http.StatusOK, "GET", "/", nil, "Cookie", cookie).Get("Content-Security-Policy"), "default-src 'self';")

	// To Mia, the member who left, the private one and the blocked one are like one who never was.
	want(http.StatusOK, "GET", "/people/3", nil, "Cookie", cookie)
	for _, id := range []string{"5", "7", "8", "999", "x"} {
		want(http.StatusNotFound, "GET", "/people/"+id, nil, "Cookie", cookie)
	}
	want(http.StatusBadRequest, "POST", "/profile", url.Values{"company": {"x"}}, "Cookie", cookie)
	want(http.StatusForbidden, "POST", "/profile", url.Values{"company": {"2"}}, "Cookie", cookie, "Sec-Fetch-Site", "cross-site")

	want(http.StatusSeeOther, "POST", "/logout", nil, "Cookie", cookie)
	want(http.StatusUnauthorized, "GET", "/search-token", nil, "Cookie", cookie)
}
