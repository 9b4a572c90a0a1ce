package scratch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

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
