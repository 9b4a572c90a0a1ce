package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/api"
)

const example = "../../testdata/example/"

// execute runs a command line that must exit with code.
func execute(t *testing.T, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if got := run(t.Context(), args, &out, &errs); got != code {
		t.Fatalf("tsute %q exited with %d, want %d\n%s%s", args, got, code, &out, &errs)
	}
	return out.String(), errs.String()
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func buildArgs(store string, more ...string) []string {
	return append([]string{
		"build", "--store", store, "--schema", example + "schema.yaml", "--docs", example + "people.csv", "--edges", example + "friends.csv",
	}, more...)
}

func exampleStore(t *testing.T) string {
	t.Helper()
	store := t.TempDir()
	execute(t, 0, buildArgs(store)...)
	return store
}

func TestMisuse(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, message := range map[string]string{
		"serch":                                                "search",
		"search smith":                                         "--store STORE is required",
		"search --store s --veiwer 1":                          "the nearest is --viewer",
		"build --store s --index i":                            "the one that the schema names",
		"serve --store s --port 1":                             "as in --listen",
		"search --store s cats -dogs":                          "comes after --",
		"search --store s --limit ten":                         "limit must be a whole number",
		"search --store s --limit 1 --limit 2":                 "more than once",
		"search --store s --q a b":                             "more than once",
		"build --store s --schema y":                           "one of --docs, --edges and --blocks",
		"build --store s":                                      "--schema FILE is required",
		"build --store s --schema y --docs a b":                `unexpected argument "b"`,
		"build --store s --schema y --memory 512":              "--memory",
		"build --store s --schema y --shards -1":               "--shards",
		"build --store s --schema y --max-rejects 3":           "--rejects FILE",
		"build --store s --schema y --edge-columns a,b,c":      "two names",
		"serve --store s --listen 8210":                        "a host and a port",
		"search --store s --cache-size 512":                    "at least 1MB",
		"warm":                                                 "either --store or --function",
		"warm --store s --function f":                          "either --store or --function",
		"gc --store s --keep -1":                               "--keep",
		"rebuild --store s --transform=":                       "--transform is empty",
		"rebuild --store s --transform t --where=":             "--where is empty",
		"follow --store s --changes c --blocks-table=":         "--blocks-table is empty",
		"verify --store=":                                      "--store is empty",
		"build --schema y --docs d":                            "--store STORE is required",
		"build --store s --schema y --shards 513":              `--shards must be a whole number from 1 to 512, not "513"`,
		"rebuild --store s --transform t --shards 2":           "--transform and --shards cannot go together",
		"follow --store s --changes c --from-now --from-start": "cannot go together",
		"jobs --store s":                                       "list, watch, resume, cancel",
		"jobs watch --store s":                                 "`tsute jobs list` shows",
		"-v":                                                   "two dashes",
		"init --docs d --encoding klingon":                     "such as shift_jis",
		"init --docs postgres://app@127.0.0.1:1/app":           "--docs-query must say",
		"build --store s --schema y --docs d --edges-query q":  "needs the URL of a database",
		"demo --people 0":                                      "--people",
	} {
		stdout, stderr := execute(t, exitMisuse, strings.Fields(line)...)
		wantText(t, stderr, message, "--help")
		if stdout != "" {
			t.Errorf("%s printed %q", line, stdout)
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	stdout, _ := execute(t, 0, "--version")
	wantText(t, stdout, "tsute version", "index format")
	stdout, _ = execute(t, 0, "completion", "bash")
	wantText(t, stdout, "__start_tsute")
	stdout, _ = execute(t, 0, "__complete", "search", "--store", exampleStore(t), "--index", "")
	wantText(t, stdout, "people\n")
}

func TestBuildReportsWhatItLeftOut(t *testing.T) {
	store, dir := exampleStore(t), t.TempDir()
	more, rejects := filepath.Join(dir, "more.csv"), filepath.Join(dir, "rejects.jsonl")
	if err := os.WriteFile(more, []byte("id,name,age\n1,Again,3\n9,Nine,old\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, stderr := execute(t, exitFailure, buildArgs(store, "--docs", more)...)
	wantText(t, stderr, "more.csv", "age", "old")
	stdout, _ := execute(t, 0, buildArgs(store, "--docs", more, "--max-rejects", "1", "--rejects", rejects, "--shards", "2")...)
	wantText(t, stdout, "generation 2 of people", "6 documents in 2 shards", "1 row replaced", "1 row rejected and written to "+rejects)
}

func TestInterruptedBuildPublishesNothing(t *testing.T) {
	store := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var output strings.Builder
	if code := run(ctx, buildArgs(store), &output, &output); code != exitFailure {
		t.Errorf("exit code %d", code)
	}
	wantText(t, output.String(), "interrupted")
	_, stderr := execute(t, exitFailure, "search", "--store", store)
	wantText(t, stderr, "no index")
}

func TestSearchTable(t *testing.T) {
	args := []string{"search", "--store", exampleStore(t), "--viewer", "2", "--facets", "region", "--facet_limit", "1", "--limit", "1", "smith"}
	stdout, _ := execute(t, 0, args...)
	wantText(t, stdout, "2 matches", "5   Bob Smith  Cycling  osaka    52  1 mutual friend", "region  count\nlondon      1\n")
	_, cursor, _ := strings.Cut(stdout, "--cursor ")
	stdout, _ = execute(t, 0, append(args, "--highlight", "--explain", "--cursor", strings.TrimSpace(cursor))...)
	wantText(t, stdout, "Alice [Smith]", "score  static")
}

func TestSearchOfNames(t *testing.T) {
	store, dir := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"schema.yaml": "name: people\nfields:\n  name: {type: name, from: [given, family]}\n  skills: {type: keyword, many: true, searchable: true}\n",
		"people.csv":  "id,family,given,skills\n1,O'Brien,Michael,chess|sailing\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	execute(t, 0, "build", "--store", store, "--schema", filepath.Join(dir, "schema.yaml"), "--docs", filepath.Join(dir, "people.csv"))
	for args, want := range map[string]string{
		"--highlight micheal sail":       "[Michael] O'Brien  chess, [sail]ing",
		"--explain micheal":              "id  term     field  matched\n1   micheal  name   as typed, but for 1 slip\n",
		"--explain mich":                 "mich  name   as typed, in part\n",
		"--match strict micheal":         "0 matches",
		"--search-in name sail":          "0 matches",
		"--search_in skills,name sail o": "1 match",
	} {
		stdout, _ := execute(t, 0, append([]string{"search", "--store", store}, strings.Fields(args)...)...)
		wantText(t, stdout, want)
	}
}

func TestSearchNamesTheNearestIndex(t *testing.T) {
	_, stderr := execute(t, exitFailure, "search", "--store", exampleStore(t), "--index", "peple")
	wantText(t, stderr, `did you mean "people"`)
}

func TestSearchJSONIsTheHTTPBody(t *testing.T) {
	location := exampleStore(t)
	store, err := tsute.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	took := regexp.MustCompile(`"took_ms":[^,]+`)
	for query, code := range map[string]int{
		"q=山田&viewer=4&facets=region,age&highlight=true&explain=true&weights=graph:1": 0,
		"sort=age:desc&fields=name&offset=2&claims={}":                                0,
		"filter=agee=3": exitFailure,
		"limit=1001":    exitFailure,
		"limit=x":       exitMisuse,
	} {
		w := httptest.NewRecorder()
		store.Handler(tsute.WithEveryoneTrusted()).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v1/indexes/people/search?"+query, nil))
		args := []string{"search", "--store", location, "--json"}
		for pair := range strings.SplitSeq(query, "&") {
			args = append(args, "--"+pair)
		}
		stdout, _ := execute(t, code, args...)
		if got, want := took.ReplaceAllString(stdout, ""), took.ReplaceAllString(w.Body.String(), ""); got != want {
			t.Errorf("%s:\n got %swant %s", query, got, want)
		}
	}
}

func TestEveryParameterIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/http.md")
	if err != nil {
		t.Fatal(err)
	}
	help, _ := execute(t, 0, "search", "--help")
	for _, p := range api.SearchParams {
		wantText(t, string(manual), "| `"+p.Name+"` |")
		wantText(t, help, "--"+strings.ReplaceAll(p.Name, "_", "-")+" ")
	}
	_, aboutPaths, _ := strings.Cut(string(manual), "\n## Path\n")
	for _, p := range api.PathParams {
		wantText(t, aboutPaths, "`"+p.Name+"`")
	}
}

func TestLifeOfAnIndex(t *testing.T) {
	store := exampleStore(t)
	_, stderr := execute(t, exitFailure, "rollback", "--store", store)
	wantText(t, stderr, "no earlier generation")
	execute(t, 0, buildArgs(store, "--shards", "3")...)
	for _, step := range [][2]string{
		{"rollback", "Published generation 3 of people: rollback to 1, 6 documents"},
		{"generations", "\n3 (current)  "},
		{"gc --keep 0 --dry-run", "Would remove 0 generations"},
		{"gc --keep 0", "generation 2 stays: cursors"},
		{"verify", "Generation 3 of people is intact"},
		{"verify --generation 2", "Generation 2 of people is intact"},
	} {
		stdout, _ := execute(t, 0, append(strings.Fields(step[0]), "--store", store)...)
		wantText(t, stdout, step[1])
	}
}

func TestDemoOverwritesNothing(t *testing.T) {
	_, stderr := execute(t, exitFailure, "demo", "--listen", "127.0.0.1:0", "--out", exampleStore(t))
	wantText(t, stderr, "not empty")
}

func TestASwitchsValueIsNotSearchedForUnsaid(t *testing.T) {
	store := t.TempDir()
	execute(t, 0, buildArgs(store)...)
	_, errs := execute(t, 0, "search", "--store", store, "--highlight", "true", "smith")
	wantText(t, errs, "true is taken as a word")
}
