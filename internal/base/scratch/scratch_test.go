package scratch

import (
	"bytes"
	"errors"
	"os"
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
