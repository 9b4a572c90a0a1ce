package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestVerifyNamesATruncatedPackOnce(t *testing.T) {
	store, changes := exampleStore(t), filepath.Join(t.TempDir(), "changes.jsonl")
	if err := os.WriteFile(changes, []byte(`{"op":"put","doc":{"id":"new","name":"Ann"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	execute(t, 0, "apply", "--store", store, "--changes", changes)
	packs, err := filepath.Glob(filepath.Join(store, "people", "blobs", "*-pack"))
	if err != nil || len(packs) != 1 {
		t.Fatalf("the packs are %q: %v", packs, err)
	}
	if err := os.Truncate(packs[0], 1); err != nil {
		t.Fatal(err)
	}
	_, stderr := execute(t, exitFailure, "verify", "--store", store)
	wantText(t, stderr, "4 bad blobs")
	if n := strings.Count(stderr, filepath.Base(packs[0])); n != 1 {
		t.Errorf("the pack is named %d times in:\n%s", n, stderr)
	}
}
