//go:build e2e

package e2e

import (
	"flag"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience only ends a test that would otherwise hang.
var patience = 5 * time.Minute

// shownOutput is how many of a process's last bytes a failed test prints.
const shownOutput = 4000

// programs is the folder that holds tsute and the functions.
var programs string

// atExit ends what tests share, the last first.
var atExit []func()

func TestMain(m *testing.M) {
	flag.DurationVar(&patience, "patience", patience, "how long a test waits for anything; shorten it to see a failure sooner")
	dir, err := os.MkdirTemp("", "tsute-e2e-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	programs = dir
	build := exec.Command("go", "build", "-tags", "lambda.norpc", "-o", dir, "../cmd/tsute", "../functions/...")
	if output, err := build.CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	m.Run()
	for _, end := range slices.Backward(atExit) {
		end()
	}
}

// transcript is output that can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// process is a run of a program. It ends with its test at the latest.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	// temp is its own folder for temporary files.
	temp   string
	exited chan struct{}
}

func start(t *testing.T, args ...string) *process {
	t.Helper()
	return startReading(t, nil, args...)
}

// startReading lets tsute outlast the test's context, until its turn among the
// cleanups. A page that was opened later then never sees its server go.
func startReading(t *testing.T, stdin io.Reader, args ...string) *process {
	t.Helper()
	cmd := exec.Command(filepath.Join(programs, "tsute"), args...)
	cmd.Stdin = stdin
	return supervise(t, cmd)
}

func startProgram(t *testing.T, env []string, program string, args ...string) *process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = env
	return supervise(t, cmd)
}

func supervise(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := spawn(t, cmd, t.TempDir())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		<-p.exited
		if t.Failed() {
			t.Log(p)
		}
	})
	return p
}

// spawn starts a command, with its environment added to the test's.
func spawn(t *testing.T, cmd *exec.Cmd, temp string) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, temp: temp, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	cmd.Env = slices.Concat(os.Environ(), cmd.Env, []string{"TMPDIR=" + temp})
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(p.exited)
	}()
	return p
}

// String gives the command line and the last of the output.
func (p *process) String() string {
	output := p.stderr.String() + p.stdout.String()
	return filepath.Base(p.cmd.Path) + " " + strings.Join(p.cmd.Args[1:], " ") + "\n" + output[max(0, len(output)-shownOutput):]
}

// run runs a command that must succeed, and returns what it printed.
func run(t *testing.T, args ...string) string {
	t.Helper()
	return start(t, args...).wantExit(0).stdout.String()
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) wait() int {
	p.t.Helper()
	eventually(p.t, "tsute exits", func() bool { return !p.running() })
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) wantExit(code int) *process {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("exit code %d, want %d", got, code)
	}
	return p
}

func (p *process) signal(s os.Signal) *process {
	p.t.Helper()
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// await waits for pattern to be printed, and returns its last group.
func (p *process) await(output *transcript, pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	eventually(p.t, "tsute prints "+pattern, func() bool { return re.MatchString(output.String()) || !p.running() })
	match := re.FindStringSubmatch(output.String())
	if match == nil {
		p.t.Fatalf("tsute exited without printing %s", pattern)
	}
	return match[len(match)-1]
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantText(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("no %q in:\n%s", part, got)
	}
}
