package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Package source tests buckets, exports and compression, by the rows that come out of them.
func TestFolderIsWalkedInOrder(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"b", "a/z", "a/y/x", "a.csv", "_SUCCESS", "a/_temporary/w", "a/.v"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for location, want := range map[string]string{"": "a.csv a/y/x a/z b", "a": "a/y/x a/z", "?": "a/y/x a/z b", "a/_*": "a/_temporary/w"} {
		found, err := Find(t.Context(), filepath.Join(root, location), "documents")
		var names []string
		for _, file := range found {
			names = append(names, filepath.ToSlash(file.Name[len(root)+1:]))
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", location, got, err, want)
		}
	}
}

func TestMistakenLocationsKeepTheirSecrets(t *testing.T) {
	for _, location := range []string{
		"https://me:hunter2@example.invalid/a.csv", "jdbc:postgresql://db/x?password=hunter2", "s3://me:hunter2@people/a.csv",
		"host=db password=hunter2", "me:hunter2@tcp(db)/x", "me:hunter2@tcp(db)/x?tls=true",
	} {
		if _, err := Find(t.Context(), location, "documents"); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", location, err)
		}
	}
}
