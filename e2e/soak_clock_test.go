//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	wrongClockProgram = "tsute-wrong-clock"
	clockVariable     = "SOAK_CLOCK_AHEAD"
)

// clockPackages are those that store times, or act on stored ones. The others keep
// the true time, which deadlines and S3's signatures need.
var clockPackages = []string{
	"internal/storage/catalog", "internal/ingest/export", "internal/jobs/job",
	"builder/compact", "builder/freshness", "builder/journal", "builder/pipeline", "builder/workspace", "builder/writer",
}

var clockShifter = strings.NewReplacer(
	"time.Now()", "time.Now().Add(clockAhead)",
	"time.Since(", "time.Now().Add(clockAhead).Sub(",
	"time.Until(", "-time.Now().Add(clockAhead).Sub(",
)

const clockSource = `package %s

import (
	"os"
	"time"
)

var clockAhead, _ = time.ParseDuration(os.Getenv(%q))
`

// buildWrongClockProgram builds tsute from edited copies of its sources, so that
// the product needs no setting for a wrong clock.
func buildWrongClockProgram(t *testing.T) {
	t.Helper()
	copies := t.TempDir()
	replaced := map[string]string{}
	replace := func(path, text string) {
		replaced[path] = filepath.Join(copies, fmt.Sprint(len(replaced)))
		must(t, os.WriteFile(replaced[path], []byte(text), 0o600))
	}
	for _, name := range clockPackages {
		dir, err := filepath.Abs(filepath.Join("..", name))
		must(t, err)
		sources, err := filepath.Glob(filepath.Join(dir, "*.go"))
		must(t, err)
		if len(sources) == 0 {
			t.Fatalf("there is no package %s", name)
		}
		for _, path := range sources {
			text, err := os.ReadFile(path)
			must(t, err)
			replace(path, clockShifter.Replace(string(text)))
		}
		replace(filepath.Join(dir, "soak_clock.go"), fmt.Sprintf(clockSource, filepath.Base(name), clockVariable))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replaced})
	must(t, err)
	overlayPath := filepath.Join(copies, "overlay.json")
	must(t, os.WriteFile(overlayPath, overlay, 0o600))
	build := exec.Command("go", "build", "-tags", "lambda.norpc", "-overlay", overlayPath, "-o", filepath.Join(programs, wrongClockProgram), "../cmd/tsute")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// withClock returns an actor whose commands have a clock that is ahead by so much.
func (a actor) withClock(ahead time.Duration) actor {
	if ahead != 0 {
		a.program = wrongClockProgram
		a.env = []string{fmt.Sprint(clockVariable, "=", ahead)}
	}
	return a
}
