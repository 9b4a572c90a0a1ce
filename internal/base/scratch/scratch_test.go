package scratch

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestFileGivesBackItsBytesAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for _, n := range []int{0, 1, 100_000} {
		f, err := New()
		if err != nil {
			t.Fatal(err)
		}
		want := bytes.Repeat([]byte("abc"), n)
		_, _ = f.Write(want)
		if got, err := f.Map(); err != nil || !bytes.Equal(got, want) {
			t.Errorf("wrote %d bytes and mapped %d: %v", len(want), len(got), err)
		}
		if err := errors.Join(f.Close(), f.Close()); err != nil {
			t.Error(err)
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v: %v", left, err)
	}
}

func TestDirDeletesOnlyWhatKilledProcessesLeft(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	inUse, remove := Dir()
	left, foreign := filepath.Join(temp, dirPrefix+"killed"), filepath.Join(temp, "other")
	for _, dir := range []string{left, foreign} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	wantFiles := func(want ...string) {
		t.Helper()
		if got, err := filepath.Glob(filepath.Join(temp, "*")); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
	_, removeNext := Dir()
	removeNext()
	wantFiles(foreign, inUse, inUse+lockSuffix)
	remove()
	wantFiles(foreign)
}
