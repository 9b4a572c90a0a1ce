//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tsute-search/tsute/internal/testkit/manual"
)

// The notes that a comment above a block may give. Any other fails the test.
const (
	// notRun is followed by the reason.
	notRun = "not run: "
	// runsUntil is followed by what a command that does not end prints once it is
	// under way. It is stopped then or, if it ends in &, at the end of the page.
	runsUntil = "runs until: "
	// startsEveryPage marks the README's block that the other pages take as done.
	startsEveryPage = "every page starts here"
)

// TestManual types the shell blocks of each page into bash, in a new copy of the
// example. An sh block must succeed, and a console block must print what it shows.
// Pages take turns, because their servers listen on the default port.
func TestManual(t *testing.T) {
	pages, err := manual.Read("..")
	must(t, err)
	isStart := func(b manual.Block) bool { return b.Note == startsEveryPage }
	first := slices.IndexFunc(pages[0].Blocks, isStart)
	if first < 0 {
		t.Fatal("the README has no block where " + startsEveryPage)
	}
	services := startServices(t)
	for _, page := range pages {
		t.Run(page.Path, func(t *testing.T) {
			r := newReader(t, services)
			defer r.stopAll()
			if !slices.ContainsFunc(page.Blocks, isStart) {
				r.follow(pages[0].Path, pages[0].Blocks[first])
			}
			for _, b := range page.Blocks {
				r.follow(page.Path, b)
			}
			if page.Path == "docs/tutorial.md" {
				inEachBrowser(t, tryTutorialSearchBox)
			}
		})
	}
}

// tryTutorialSearchBox does what the tutorial's last step asks, while its servers still run.
func tryTutorialSearchBox(t *testing.T, br *browser) {
	b := br.open(t, "http://127.0.0.1:8000")
	b.tolerated = "404" // the page has no icon
	b.press("tsute-search >>> input", "smi")
	rows := `[...document.querySelector("tsute-search").shadowRoot.querySelectorAll("[role=option]")]`
	people := rows + `.map((row) => row.textContent.match(/Carol|Grace|Alice|Bob|Ken Sato/g)).join(" / ")`
	expect(b, people, "Carol / Grace / Alice,Ken Sato / Bob")
}

// reader is someone at a terminal.
type reader struct {
	t        *testing.T
	services *services
	// home has the settings of curl, and what one shell leaves to the next.
	home       string
	background []*process
}

var exampleFiles = []string{
	"blocks.csv", "changes.jsonl", "friendships.csv", "members.csv", "postgres.sql", "schema.yaml",
	"site/postgres.sql", "site/schema.yaml", "site/source.yaml",
}

// newReader begins in a checkout whose example is a copy, and whose other parts are links.
func newReader(t *testing.T, s *services) *reader {
	t.Helper()
	r, checkout := &reader{t: t, services: s, home: t.TempDir()}, t.TempDir()
	root, err := filepath.Abs("..")
	must(t, err)
	for _, name := range []string{"go.mod", "go.sum", "wasm"} {
		must(t, os.Symlink(filepath.Join(root, name), filepath.Join(checkout, name)))
	}
	must(t, os.MkdirAll(filepath.Join(checkout, "example", "site"), 0o700))
	for _, name := range exampleFiles {
		content, err := os.ReadFile(filepath.Join(root, "example", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(checkout, "example", name), content, 0o600))
	}
	must(t, os.WriteFile(filepath.Join(r.home, ".curlrc"), []byte("fail-with-body\nnoproxy = *\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(r.home, "state"), fmt.Appendf(nil, "cd %q\n", checkout), 0o600))
	return r
}

func (r *reader) follow(page string, b manual.Block) {
	r.t.Helper()
	place := fmt.Sprintf("%s:%d", page, b.Line)
	printed, endless := strings.CutPrefix(b.Note, runsUntil)
	switch {
	case b.Language == "js":
		startProgram(r.t, nil, "node", "--check", tempFile(r.t, "block.mjs", b.Text)).wantExit(0)
	case strings.HasPrefix(b.Note, notRun):
	case endless:
		r.startEndless(b.Text, printed)
	case b.Note != "" && b.Note != startsEveryPage:
		r.t.Fatalf("%s: the note %q means nothing", place, b.Note)
	default:
		for _, c := range b.Commands() {
			r.run(place, c)
		}
	}
}

func (r *reader) shell(script string) *process {
	r.t.Helper()
	env := append(r.services.env(), "CURL_HOME="+r.home, "STATE="+filepath.Join(r.home, "state"), "PATH="+programs+":"+os.Getenv("PATH"))
	return startProgram(r.t, env, "bash", "-c", `. "$STATE"; set -aeo pipefail; `+r.services.standIn(r.t, script))
}

func (r *reader) run(place string, c manual.Command) {
	r.t.Helper()
	p := r.shell(c.Text + "\n" + `{ export -p | grep -v ' TMPDIR='; declare -f; printf 'cd %q\n' "$PWD"; } >"$STATE"`)
	code, got := p.wait(), p.stdout.String()
	if _, message, ok := strings.Cut("\n"+p.stderr.String(), "\ntsute: "); ok {
		got += "tsute: " + message
	}
	switch {
	case c.Output == "" && code != 0:
		r.t.Fatalf("%s: exit code %d", place, code)
	case c.Output != "" && !asShown(c.Output).MatchString(strings.TrimSpace(got)):
		r.t.Errorf("%s shows:\n%s\nbut it prints:\n%s", place, c.Output, got)
	}
}

var timing = regexp.MustCompile(`in [\d\\.]+ ?m?s\b`)

// asShown matches an output in which … stands for anything, and a time for any other.
func asShown(output string) *regexp.Regexp {
	pattern := timing.ReplaceAllLiteralString(regexp.QuoteMeta(output), `in [\d.m]+ ?m?s`)
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(pattern, "…", ".*") + `$`)
}

// startEndless gives the command a process group, so that a signal reaches all of it.
func (r *reader) startEndless(command, printed string) {
	r.t.Helper()
	command, stays := strings.CutSuffix(strings.TrimSpace(command), "&")
	p := r.shell("set -m; trap 'kill -- -$!' TERM; { " + command + "\n} 2>&1 & wait")
	r.background = append(r.background, p)
	p.await(&p.stdout, regexp.QuoteMeta(printed))
	if !stays {
		p.signal(syscall.SIGTERM).wait()
	}
}

func (r *reader) stopAll() {
	for _, p := range r.background {
		_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		p.wait()
	}
}
