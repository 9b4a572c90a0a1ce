package main

import (
	"os"
	"strings"
	"testing"
)

// inFolderOfInputs makes a test work among copies of the files in testdata/inputs.
func inFolderOfInputs(t *testing.T) {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/inputs")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
}

// wantHits searches the only index of a store.
func wantHits(t *testing.T, store string, want int, request ...string) {
	t.Helper()
	out, _ := execute(t, 0, append([]string{"search", "--store", store, "--json"}, request...)...)
	if got := strings.Count(out, `"score":`); got != want {
		t.Errorf("%q found %d, want %d:\n%s", request, got, want, out)
	}
}

func TestInitOfAwkwardInputs(t *testing.T) {
	inFolderOfInputs(t)
	for _, c := range []struct {
		file  string
		lines []string
		query string
		hits  int
	}{
		{"two-ids.jsonl", []string{"\nid: id.registry\n"}, "Person", 10},
		{"typed-header.csv", []string{`name: {type: name, weight: 3, from: ["firstName:STRING", "lastName:STRING"]}`}, "Ana", 5},
		{"nested-name.jsonl", []string{"name: {type: name, weight: 3, from: [name.first, name.last]}"}, "Ana", 5},
		{"one-repeat.csv", []string{"\n" + `id: "Account address"  # repeated in 1 of the rows`}, "user5", 0},
		{"address.csv", []string{"# address_1_formatted:", "# address_1_street:"}, "Elm", 0},
	} {
		guess, _ := execute(t, 0, "init", "--docs", c.file)
		wantText(t, guess, c.lines...)
		putFile(t, "schema.yaml", guess)
		store := t.TempDir()
		execute(t, 0, "build", "--store", store, "--schema", "schema.yaml", "--docs", c.file)
		wantHits(t, store, c.hits, "--limit", "10", c.query)
	}
}

func TestTheIDIsAlsoAField(t *testing.T) {
	inFolderOfInputs(t)
	putFile(t, "schema.yaml", "name: a\nid: User Name\nfields: {user_name: {type: text}}")
	execute(t, 0, "build", "--store", "s", "--schema", "schema.yaml", "--docs", "id-is-a-field.csv")
	wantHits(t, "s", 1, "wren")

	// A field that has no value in an index does not get the id from its export.
	putFile(t, "both.csv", "User Name,user_name\nwren,\nkit,Kit Lee\n")
	execute(t, 0, "build", "--store", "s", "--schema", "schema.yaml", "--docs", "both.csv")
	execute(t, 0, "export", "--store", "s", "--to", "copy")
	execute(t, 0, "build", "--store", "restored", "--schema", "schema.yaml", "--docs", "copy")
	wantHits(t, "restored", 0, "wren")
	wantHits(t, "restored", 1, "lee")
}

func TestEdgeColumnsByPosition(t *testing.T) {
	inFolderOfInputs(t)
	putFile(t, "schema.yaml", "name: a\nfields: {name: {type: text}}")
	putFile(t, "docs.csv", "id,name\n1,Ann\n2,Bo\n3,Cy\n")
	putFile(t, "apart.csv", "x,9,1,2\ny,8,7,6\nz,7,6,3\n")
	for file, friends := range map[string]int{"edges-in-later-columns.csv": 2, "apart.csv": 1} {
		export := t.TempDir()
		execute(t, 0, "export", "--edges", file, "--edge-columns", "3,4", "--to", export)
		for _, edges := range []string{file, export} {
			store := t.TempDir()
			execute(t, 0, "build", "--store", store, "--schema", "schema.yaml", "--docs", "docs.csv", "--edges", edges, "--edge-columns", "3,4")
			wantHits(t, store, friends, "--viewer", "2", "--filter", "_friend = true")
		}
	}
}

func TestAMissingHeaderIsNamed(t *testing.T) {
	inFolderOfInputs(t)
	putFile(t, "schema.yaml", "name: a\nfields: {name: {type: text}}")
	for _, command := range [][]string{{"init"}, {"export", "--to", "copy"}, {"build", "--check", "--schema", "schema.yaml"}} {
		_, errs := execute(t, exitFailure, append(command, "--docs", "no-header.csv")...)
		wantText(t, errs, "a header seems to be missing", "--columns")
	}
	putFile(t, "distinct.csv", "Ann,ann@example.com\nBo,bo@example.com\n")
	_, errs := execute(t, 0, "init", "--docs", "distinct.csv")
	wantText(t, errs, "if that row is data", "--columns")
}
