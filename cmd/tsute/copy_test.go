package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCopyShowsProgressAndChecksOnAfterDamage(t *testing.T) {
	store := exampleStore(t)
	if err := os.WriteFile(filepath.Join(store, "_access.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	stdout, stderr := execute(t, exitFailure, "copy", "--store", store, "--to", t.TempDir())
	wantText(t, stderr, "copying people: ", "_access.json", "is damaged")
	wantText(t, stdout, "Copied generation 1 of people")
}
