package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func appendLines(t *testing.T, path string, lines ...string) {
	t.Helper()
	before, _ := os.ReadFile(path) // it may be new
	if err := os.WriteFile(path, append(before, strings.Join(lines, "\n")+"\n"...), 0o600); err != nil {
		t.Fatal(err)
	}
}

func putZed(id string) string {
	return `{"op":"put","doc":{"id":"` + id + `","name":"Zed"}}`
}

func wantZeds(t *testing.T, store, total string) {
	t.Helper()
	out, _ := execute(t, 0, "search", "--store", store, "--json", "zed")
	wantText(t, out, `"total":`+total+",")
}

func TestApply(t *testing.T) {
	store, path := exampleStore(t), filepath.Join(t.TempDir(), "changes.jsonl")
	args := []string{"apply", "--store", store, "--changes", path}
	appendLines(t, path, putZed("a"), putZed("b"), `{"op":"delete","id":"a"}`)
	out, _ := execute(t, 0, args...)
	wantText(t, out, "generation 2 of people: 3 changes")
	out, _ = execute(t, 0, args...)
	wantText(t, out, "stays at generation 2")

	appendLines(t, path, putZed("c"), `{"op":"pot"}`)
	_, errs := execute(t, 1, args...)
	wantText(t, errs, "nothing was applied", "changes.jsonl:5:", `the nearest is "put"`)
	wantZeds(t, store, "1")
}

func TestFollowFile(t *testing.T) {
	dir := t.TempDir()
	store, log, letters := filepath.Join(dir, "store"), filepath.Join(dir, "changes.jsonl"), filepath.Join(dir, "dead.jsonl")
	follow := func(code int, more ...string) string {
		t.Helper()
		out, errs := execute(t, code, append([]string{"follow", "--store", store, "--changes", log, "--dead-letters", letters, "--until-caught-up"}, more...)...)
		return out + errs
	}
	wantText(t, follow(1), "no such file")
	appendLines(t, log, putZed("a"))
	wantText(t, follow(1), "with --schema")
	wantText(t, follow(0, "--schema", example+"schema.yaml", "--from-now"), "Applied 0 changes")

	appendLines(t, log, putZed("b"), putZed(""))
	wantText(t, follow(0, "--from-now"), "Applied 1 change ", "1 dead letter", "changes.jsonl:3:")
	wantText(t, follow(0), "Applied 0 changes")
	wantZeds(t, store, "1")

	written, _ := os.ReadFile(letters)
	appendLines(t, letters+".fixed", strings.Replace(string(written), `\"id\":\"\"`, `\"id\":\"c\"`, 1))
	execute(t, 0, "apply", "--store", store, "--changes", letters+".fixed")
	wantZeds(t, store, "2")

	if err := os.Remove(log); err != nil {
		t.Fatal(err)
	}
	appendLines(t, log, putZed("d"))
	wantText(t, follow(1), "no longer reaches back", "--start-over")
	follow(0, "--start-over")
	wantZeds(t, store, "3")
}

func TestFollowMisuse(t *testing.T) {
	store := exampleStore(t)
	for flags, message := range map[string]string{
		"--changes -":                                       "tsute apply",
		"--changes me:secret@tcp(db)/app":                   "mysql://",
		"--changes c --dead-letters ./c":                    "the log itself",
		"--changes c --snapshot":                            "tsute build",
		"--changes c --docs-table t":                        "for a database",
		"--changes c --from-now --from-start":               "cannot go together",
		"--changes postgres://127.0.0.1/app":                "--docs-table",
		"--changes postgres://127.0.0.1/app --docs-table t": "where to begin",
	} {
		_, errs := execute(t, 2, append([]string{"follow", "--store", store}, strings.Fields(flags)...)...)
		if wantText(t, errs, message); strings.Contains(errs, "secret") {
			t.Error(errs)
		}
	}
}
