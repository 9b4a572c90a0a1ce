package main

import (
	"path/filepath"
	"testing"
)

func TestEveryCommandRefusesEdgesRunTogether(t *testing.T) {
	dir := t.TempDir()
	joined := filepath.Join(dir, "joined.csv")
	appendLines(t, joined, "from,to", "1,2", "3,1"+"2,4")
	build := []string{"build", "--store", filepath.Join(dir, "store"), "--schema", example + "schema.yaml", "--docs", example + "people.csv"}
	for _, args := range [][]string{
		append(build, "--edges", joined),
		append(build, "--blocks", joined),
		append(build, "--edges", joined, "--check"),
		append(build, "--blocks", joined, "--check"),
		append(build, "--edges", joined, "--workers", "2"),
		append(build, "--blocks", joined, "--workers", "2"),
		{"export", "--edges", joined, "--to", filepath.Join(dir, "export")},
	} {
		out, errs := execute(t, 1, args...)
		wantText(t, out+errs, "joined.csv:3", "more cells")
	}
	out, _ := execute(t, 0, append(build, "--edges", joined, "--max-rejects", "1", "--rejects", filepath.Join(dir, "rejects"))...)
	wantText(t, out, "1 row rejected")
}
