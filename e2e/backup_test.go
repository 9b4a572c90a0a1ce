//go:build e2e

package e2e

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func (s store) createKey(t *testing.T, flags ...string) string {
	t.Helper()
	return strings.TrimSpace(run(t, append([]string{"keys", "create", "--store", string(s)}, flags...)...))
}

// buildExampleWithBlocks builds the example, in which 42 blocks 8.
func (s store) buildExampleWithBlocks(t *testing.T) {
	t.Helper()
	run(t, s.args("build", "--schema", "../example/schema.yaml", "--docs", "../example/members.csv",
		"--edges", "../example/friendships.csv", "--blocks", "../example/blocks.csv")...)
}

func TestBackupOfABusyStore(t *testing.T) { testBackupOfABusyStore(t, store(t.TempDir())) }

// testBackupOfABusyStore makes backups under root while a server takes changes over HTTP and from
// a log, and while compactions and collections that spare nothing follow each other.
func testBackupOfABusyStore(t *testing.T, root store) {
	live := root + "/live"
	live.buildExampleWithBlocks(t)
	run(t, live.args("alias", "members", "people")...)
	key := live.createKey(t, "--index", "*", "--scope", "read,write")
	log, err := os.Create(filepath.Join(t.TempDir(), "log.jsonl"))
	must(t, err)
	defer log.Close()
	follow := []string{"--changes", log.Name(), "--interval", "10ms", "--dead-letters", log.Name() + "-dead"}
	server := start(t, append(live.args("serve", "--listen", "127.0.0.1:0"), follow...)...)
	writer, written := server.client().with(key), 0
	write := func() {
		put := func(region string) string {
			return fmt.Sprintf(`{"op": "put", "doc": {"id": "%s-%d", "region": %[1]q}}`, region, written)
		}
		_, err := fmt.Fprintln(log, put("followed"))
		must(t, err)
		if a := writer.change(put("posted")); a.status != http.StatusOK {
			t.Fatalf("a change got %+v", a)
		}
		written++
	}
	// A compaction may lose a race with the server's own.
	const tidy = `trap exit TERM; while :; do "$0" compact --store "$1"; "$0" gc --store "$1" --expire-cursors || exit; done`
	collector := startProgram(t, nil, "bash", "-c", tidy, filepath.Join(programs, "tsute"), string(live))
	collections := func() int { return strings.Count(collector.stdout.String(), "Removed") }

	posted := map[store]int{} // before each backup began
	for round := range 2 {
		for want := collections() + 2; collections() < want && collector.running(); {
			write()
		}
		backup := root + store(fmt.Sprint("/backup-", round))
		posted[backup] = written
		copying := start(t, live.args("copy", "--to", string(backup))...)
		for copying.running() {
			write()
		}
		copying.wantExit(0)
	}
	write()
	collector.signal(syscall.SIGTERM).wait()
	server.signal(syscall.SIGTERM).wantExit(0)

	for backup, atLeast := range posted {
		restored := backup + "-restored"
		run(t, backup.args("copy", "--to", string(restored))...)
		c := restored.serve(t)
		if a := c.try(); a.status != http.StatusUnauthorized {
			t.Errorf("a search without the key gets %d", a.status)
		}
		c = c.with(key)
		total := func(filter string, more ...string) int {
			return c.search(append(more, "filter", filter)...).Total
		}
		if got := total("region = posted"); got < atLeast {
			t.Errorf("%s has %d of the %d changes from before it", backup, got, atLeast)
		}
		if total("id = 8", "viewer", "42") != 0 || total("id = 8", "viewer", "1") != 1 {
			t.Errorf("%s lacks the block", backup)
		}
		if a := c.get("/v1/indexes/members/search?q=smith"); a.Total == 0 {
			t.Errorf("the alias gives %+v", a)
		}
		left := written - total("region = followed")
		follower := start(t, append(restored.args("follow", "--until-caught-up"), follow...)...).wantExit(0)
		wantText(t, follower.String(), fmt.Sprintf(" %d change", left))
		eventually(t, "the whole log is searchable", func() bool { return total("region = followed") == written })
	}
}

func TestABackupOfADamagedStoreFails(t *testing.T) {
	s := store(t.TempDir())
	s.buildExampleWithBlocks(t)
	blobs, err := filepath.Glob(string(s) + "/people/blobs/*")
	must(t, err)
	must(t, os.Remove(blobs[0]))
	wantText(t, start(t, s.args("copy", "--to", t.TempDir())...).wantExit(1).stderr.String(), "the copy of people is damaged")
}

// filesOf returns the contents of a store's files, but for its locks and jobs.
func filesOf(t *testing.T, files fs.FS) map[string]string {
	t.Helper()
	contents := map[string]string{}
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".lock") || strings.Contains(name, "/jobs/") {
			return err
		}
		data, err := fs.ReadFile(files, name)
		contents[name] = string(data)
		return err
	}))
	return contents
}

func TestUpgradeAndTheWayBack(t *testing.T) { testUpgradeAndTheWayBack(t, store(t.TempDir())) }

// testUpgradeAndTheWayBack takes the steps of docs/guides/backup.md on the store of format 1. The earlier
// release can open the restored store because that has exactly the bytes that it wrote.
func testUpgradeAndTheWayBack(t *testing.T, backup store) {
	archive, err := zip.OpenReader("../testdata/frozen/format-1/files.zip")
	must(t, err)
	defer archive.Close()
	frozen, err := fs.Sub(archive, "store")
	must(t, err)
	live, restored := store(t.TempDir()), store(t.TempDir())
	must(t, os.CopyFS(string(live), frozen))
	want := filesOf(t, frozen)
	differences := func(s store) []string {
		got := filesOf(t, os.DirFS(string(s)))
		names := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
		return slices.DeleteFunc(names, func(name string) bool { return got[name] == want[name] })
	}

	run(t, live.args("copy", "--to", string(backup))...)
	if changed := differences(live); len(changed) > 0 {
		t.Errorf("the backup changed %q in its source", changed)
	}

	const frozenKey = "tsute_frozentest_NOT-A-SECRET"
	search := func(c client, more ...string) answer {
		return c.with(frozenKey).search(append(more, "unrestricted", "true")...)
	}
	upgraded := live.serve(t)
	before := search(upgraded)
	deleted := upgraded.with(live.createKey(t, "--index", "people", "--scope", "write")).change(fmt.Sprintf(`{"op": "delete", "id": %q}`, before.Hits[0].ID))
	if after := search(upgraded, "min_generation", deleted.Generation); after.Total != before.Total-1 {
		t.Errorf("a delete after the upgrade gave %+v, and left %d of %d", deleted.Error, after.Total, before.Total)
	}

	run(t, backup.args("copy", "--to", string(restored))...)
	if changed := differences(restored); len(changed) > 0 {
		t.Errorf("the restored store differs in %q", changed)
	}
	if diff := cmp.Diff(before.ids(), search(restored.serve(t)).ids()); diff != "" {
		t.Errorf("the restored store gives other hits:\n%s", diff)
	}
}
