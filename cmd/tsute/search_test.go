package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSearchPrintsFacetQueryAndStats(t *testing.T) {
	stdout, _ := execute(t, 0, "search", "--store", exampleStore(t), "--limit", "0", "--facets", "region", "--facet-query", "LON", "--stats", "age,_hops", "smith")
	wantText(t, stdout, "2 matches", "region  count\nlondon      1\n\nfield  min  max\nage     28   52\n_hops\n")
}

func TestOnlyExtremeFloatsHaveAnExponent(t *testing.T) {
	for value, want := range map[float64]string{0: "0", -428.5: "-428.5", 12e9: "12000000000", -2.5e300: "-2.5e+300", 1e-300: "1e-300"} {
		if got := valueText(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnUnknownIDIsWarnedOf(t *testing.T) {
	store, changes := exampleStore(t), filepath.Join(t.TempDir(), "changes.jsonl")
	const odd = `a"b\ OR`
	lines := `{"op":"delete","id":"3"}
{"op":"put","doc":{"id":"a\"b\\ OR","name":"Odd"}}
{"op":"block","from":"4","to":"1"}`
	if err := os.WriteFile(changes, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	execute(t, 0, "apply", "--store", store, "--changes", changes)
	for _, c := range []struct {
		args    []string
		warning string
	}{
		{[]string{"search"}, ""},
		{[]string{"search", "--viewer", "1"}, ""},
		{[]string{"search", "--viewer", odd}, ""},
		{[]string{"search", "--viewer", "01"}, `--viewer: people has no document with the id "01"`},
		{[]string{"search", "--viewer", "3"}, `--viewer: people has no document with the id "3"`},
		{[]string{"search", "--viewer", odd + "!"}, "--viewer: people has no document"},
		{[]string{"search", "--viewer", strings.Repeat("9", 2000)}, "--viewer: people has no document"},
		{[]string{"path", "--viewer", "1", "--to", "4"}, ""},
		{[]string{"path", "--viewer", "3", "--to", "1"}, `--viewer: people has no document with the id "3"`},
		{[]string{"path", "--viewer", "1", "--to", "3"}, `--to: people has no document with the id "3"`},
	} {
		for _, format := range []string{"--json=false", "--json"} {
			stdout, stderr := execute(t, 0, append(c.args, "--store", store, format)...)
			if !strings.Contains(stderr, c.warning) || (stderr == "") != (c.warning == "") || stdout == "" || strings.Contains(stdout, "no document") {
				t.Errorf("%.40q %s: want the warning %q, got %q and the output %q", c.args, format, c.warning, stderr, stdout)
			}
		}
	}
}
