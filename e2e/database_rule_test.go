//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// testFollowRule is of the columns that decide who is shown, on a server that speaks SQL.
func (d database) testFollowRule(t *testing.T) {
	const fields = "name: people\nfields: {age: {type: int}, gone: {type: int, hidden: true}, seen: {type: time}}\n"
	m, s := members{d, t}, store(t.TempDir())
	plain := tempFile(t, "plain.yaml", fields)
	ruled := tempFile(t, "ruled.yaml", fields+"visibility: NOT gone EXISTS\n")
	letters := filepath.Join(t.TempDir(), "letters")
	follow := func(schema string, more ...string) *process {
		return d.start(t, s.args("follow", append(more, "--schema", schema, "--snapshot", "--changes", d.URL(),
			"--dead-letters", letters, "--docs-table", "ruled", "--interval", "0")...)...)
	}
	wantShown := func(want string) {
		t.Helper()
		var ids []string
		for _, hit := range s.serve(t).search("sort", "_id").Hits {
			ids = append(ids, hit.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Fatalf("%q are shown, want %q", got, want)
		}
	}

	m.write(m.create("ruled", "id int PRIMARY KEY, age text, went int"),
		"INSERT INTO ruled VALUES (1, '1', 1), (2, '2', NULL), (3, '3', NULL), (4, '4', NULL), (5, '5', NULL)")
	wantText(t, follow(ruled).wantExit(1).stderr.String(), `no column "gone"`)
	kept := tempFile(t, "kept.yaml", fields+"retention: {field: seen, keep: 1d}\n")
	wantText(t, follow(kept).wantExit(1).stderr.String(), `no column "seen"`)

	// The index gets its rule while the follower runs.
	m.write("ALTER TABLE ruled RENAME COLUMN went TO gone")
	follower := follow(plain)
	follower.await(&follower.stderr, "caught up")
	run(t, s.args("rebuild", "--schema", ruled)...)
	m.write("ALTER TABLE ruled RENAME COLUMN gone TO went", "UPDATE ruled SET age = '11' WHERE id = 1",
		"UPDATE ruled SET went = 1 WHERE id = 2", "UPDATE ruled SET age = 'old' WHERE id = 3", "DELETE FROM ruled WHERE id = 4")
	wantText(t, follower.wantExit(1).stderr.String(), `no column "gone"`)
	wantText(t, follow(ruled).wantExit(1).stderr.String(), `no column "gone"`)
	wantShown("2 3 4 5")

	m.write("ALTER TABLE ruled RENAME COLUMN went TO gone")
	follow(ruled, "--until-caught-up").wantExit(0)
	wantShown("5")

	// A new snapshot goes by its own schema, and not by the index's.
	m.write("ALTER TABLE ruled RENAME COLUMN gone TO went")
	moved := tempFile(t, "moved.yaml", strings.Replace(fields, "hidden:", "from: went, hidden:", 1)+"visibility: NOT gone EXISTS\n")
	follow(moved, "--start-over", "--until-caught-up").wantExit(0)
	wantShown("5")
}

func (d database) testBlocksUnderRowSecurity(t *testing.T) {
	m, s := members{d, t}, store(t.TempDir())
	m.write("CREATE TABLE secured (a int, b int)", "INSERT INTO secured VALUES (1, 2)", "ALTER TABLE secured ENABLE ROW LEVEL SECURITY",
		"CREATE ROLE limited LOGIN PASSWORD 'limited'", "GRANT SELECT ON secured TO limited")
	args := s.buildPeople(t, "--docs", tempFile(t, "docs.jsonl", cleanPeople), "--block-columns", "a,b",
		"--blocks", "postgres://limited:limited@"+d.Address()+"/app", "--blocks-query", "SELECT * FROM secured")
	wantText(t, start(t, args...).wantExit(1).stderr.String(), "row-level security")
	m.write("ALTER ROLE limited BYPASSRLS")
	wantText(t, start(t, args...).wantExit(0).stdout.String(), "1 block")
}
