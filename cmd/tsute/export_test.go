package main

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func TestExportThroughS3(t *testing.T) {
	backend := s3mem.New()
	if err := backend.CreateBucket("acme"); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	defer server.Close()
	storetest.UseEndpoint(t, server.URL)

	search := func(store string) string {
		out, _ := execute(t, 0, "search", "--store", store, "--cache", t.TempDir(), "--viewer", "1", "--json")
		var result struct{ Hits json.RawMessage }
		if err := json.Unmarshal([]byte(out), &result); err != nil {
			t.Fatal(err)
		}
		wantText(t, string(result.Hits), `"score"`)
		return string(result.Hits)
	}
	execute(t, 0, buildArgs("s3://acme/store")...)
	for to, from := range map[string][]string{
		"s3://acme/of-files": {"--docs", example + "people.csv", "--edges", example + "friends.csv"},
		"s3://acme/of-index": {"--store", "s3://acme/store", "--cache", t.TempDir()},
	} {
		args := append([]string{"export", "--to", to, "--chunk-rows", "3"}, from...)
		out, _ := execute(t, 0, args...)
		wantText(t, out, "Exported to "+to, "documents in", "edges in")
		_, errs := execute(t, exitFailure, args...)
		wantText(t, errs, "already holds a finished export")

		rebuilt := t.TempDir()
		execute(t, 0, "build", "--store", rebuilt, "--schema", example+"schema.yaml", "--docs", to, "--edges", to)
		if got, want := search(rebuilt), search("s3://acme/store"); got != want {
			t.Errorf("built from %s:\n%s\nwant:\n%s", to, got, want)
		}
	}
}

func TestExportMisuse(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, message := range map[string]string{
		"":                            "or --store",
		"--docs a --store s":          "--store and --docs cannot go together",
		"--docs a --edges-key k":      "needs --edges",
		"--docs a --workers 0":        "--workers",
		"--docs a --rate NaN":         "--rate",
		"--docs a --since 2026-03-01": "go together",
		"--docs a --since-field f --since yesterday":   "not a time",
		"--edges a --since-field f --since 2026-03-01": "selects documents",
	} {
		_, errs := execute(t, exitMisuse, strings.Fields("export --to out "+line)...)
		wantText(t, errs, message)
	}
}

func TestBlocksAreNotLeftInAnExport(t *testing.T) {
	const shipped, warning = "../../example/", "the export has blocks"
	store, export := t.TempDir(), t.TempDir()
	execute(t, 0, "build", "--store", store, "--schema", shipped+"schema.yaml", "--docs", shipped+"members.csv", "--blocks", shipped+"blocks.csv")
	execute(t, 0, "export", "--store", store, "--to", export)
	for _, c := range []struct {
		store string
		more  []string
		exit  int
	}{
		{t.TempDir(), nil, 1},
		{t.TempDir(), []string{"--workers", "1"}, 1},
		{t.TempDir(), []string{"--allow-exposure"}, 0},
		{t.TempDir(), []string{"--blocks", export}, 0},
		{store, nil, 0},
	} {
		_, errs := execute(t, c.exit, append([]string{"build", "--store", c.store, "--schema", shipped + "schema.yaml", "--docs", export}, c.more...)...)
		if strings.Contains(errs, "the export has blocks") != (c.exit == 1) {
			t.Errorf("%+v: it said %q", c, errs)
		}
	}
}
