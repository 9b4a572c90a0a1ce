//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// sinceMember joined at sinceTime exactly.
const (
	sinceMember = 28_800
	sinceTime   = "2026-01-21T09:00:00+09:00"
)

// exportCrowd returns a command line that reads some twenty ranges of each table.
func (d database) exportCrowd(url, to string, more ...string) []string {
	if d.Kind != servers.MongoDB {
		more = append(more, "--docs-key", "id", "--edges-key", "a")
	}
	return slices.Concat([]string{"export", "--to", to, "--chunk-rows", "1000"}, d.tables(url, "crowd", "ties"), more)
}

// exportedRows returns the documents of a new export, sorted.
func (d database) exportedRows(t *testing.T, input ...string) []string {
	t.Helper()
	to := t.TempDir()
	d.start(t, append([]string{"export", "--to", to}, input...)...).wantExit(0)
	chunks, err := filepath.Glob(filepath.Join(to, "docs-*"))
	must(t, err)
	var text []byte
	for _, chunk := range chunks {
		packed, err := os.ReadFile(chunk)
		must(t, err)
		text, err = zstd.DecodeTo(text, packed)
		must(t, err)
	}
	return slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(text)), "\n"))
}

// testExportByAnyKey divides by keys that repeat, are missing, need quoting, are
// of mixed types, or differ by less than a float can tell.
func (d database) testExportByAnyKey(t *testing.T) {
	input := []string{"--docs", d.URL(), "--docs-query", d.all + "people", "--chunk-rows", "1"}
	want := d.exportedRows(t, input...)
	if len(want) != strings.Count(cleanPeople, "\n") {
		t.Fatalf("exported %q", want)
	}
	for _, key := range []string{"id", "name", "age", "score", "active", "joined", "token"} {
		wantLines(t, d.exportedRows(t, append(input, "--docs-key", key)...), want)
	}
	misspelt := d.start(t, append([]string{"export", "--to", t.TempDir(), "--docs-key", "idd"}, input...)...)
	wantText(t, misspelt.wantExit(1).stderr.String(), "idd")
}

func (d database) testExportResumes(t *testing.T) {
	to, victim := inBucket(t), make(chan *process, 1)
	url := d.interrupted(t, func() bool {
		p := <-victim
		_ = p.cmd.Process.Kill() // its exit code tells
		<-p.exited
		return true
	})
	first := d.start(t, d.exportCrowd(url, string(to))...)
	victim <- first
	first.wantExit(-1)
	early := start(t, store(t.TempDir()).buildPeople(t, "--docs", string(to))...)
	wantText(t, early.wantExit(1).stderr.String(), "finish")

	second := d.start(t, d.exportCrowd(url, string(to), "--workers", "2")...).wantExit(0)
	wantText(t, second.stderr.String(), "resuming")
	// With as many rows as there are members, and all of them there, none is doubled.
	wantText(t, second.stdout.String(), "20,000 documents")
	wantText(t, second.stdout.String(), "20,000 edges")
	wantLines(t, blobsOfFiles(t, string(to), string(to)), d.clean.crowd)
	plan, _, err := to.open(t).Get(t.Context(), "tsute-export-plan.json")
	must(t, err)
	wantNoPassword(t, string(plan))
}

func (d database) testExportSince(t *testing.T) {
	to := t.TempDir()
	wrong := d.start(t, d.exportCrowd(d.URL(), to, "--since", sinceTime, "--since-field", "name")...)
	wantText(t, wrong.wantExit(1).stderr.String(), `"name" does not hold`)
	d.start(t, d.exportCrowd(d.URL(), to, "--since", sinceTime, "--since-field", "joined")...).wantExit(0)
	wantLines(t, blobsOfFiles(t, to, to), d.clean.lateCrowd)
}
