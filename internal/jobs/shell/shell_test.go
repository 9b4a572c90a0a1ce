package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAProgramThatHangsIsStopped(t *testing.T) {
	usual := maxTime
	t.Cleanup(func() { maxTime = usual })
	maxTime = time.Millisecond
	if _, err := Transform(t.Context(), "exec sleep 3600", nil); !errors.Is(err, errTooSlow) {
		t.Error(err)
	}
}

func TestWhatAProgramWritesIsBounded(t *testing.T) {
	if _, err := Transform(t.Context(), "yes | cat", nil); !errors.Is(err, errTooMuchOutput) {
		t.Errorf("one that writes for ever: %v", err)
	}
	_, err := Transform(t.Context(), "yes | head -n 100000 >&2; echo the cause >&2; exit 3", nil)
	if err == nil || !strings.HasSuffix(err.Error(), "the cause") || len(err.Error()) > 2*stderrBytes {
		t.Errorf("one that fails at length: %.2000v", err)
	}
}

func TestAStoppedProgramLeavesNoProcessBehind(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := exec.CommandContext(t.Context(), "mkfifo", pipe).Run(); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		_, _ = Transform(ctx, "true | (echo; sleep 60; echo still here) > '"+pipe+"'", nil)
	}()
	said, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer said.Close()
	if _, err := said.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	stop()
	if rest, err := io.ReadAll(said); len(rest) > 0 || err != nil {
		t.Errorf("the shell's child said %q, %v", rest, err)
	}
}
