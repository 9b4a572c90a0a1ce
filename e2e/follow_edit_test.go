//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// exampleSite is example/site in PostgreSQL, with copies of its files that a test may edit.
type exampleSite struct {
	database
	t                       *testing.T
	store                   store
	schema, source, letters string
	conn                    *pgx.Conn
}

func newExampleSite(t *testing.T) *exampleSite {
	t.Parallel()
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("..", "example", "site", name))
		must(t, err)
		return string(text)
	}
	server, err := servers.Start(t.Context(), servers.Postgres)
	must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	s := &exampleSite{
		database: database{Server: server}, t: t, store: store(t.TempDir()), letters: filepath.Join(t.TempDir(), "letters"),
		schema: tempFile(t, "schema.yaml", read("schema.yaml")), source: tempFile(t, "source.yaml", read("source.yaml")),
	}
	s.conn, err = pgx.Connect(t.Context(), s.URLWithPassword())
	must(t, err)
	s.write(read("postgres.sql"), "DELETE FROM users WHERE id > 1000") // the generated members
	s.write("ALTER TABLE users ADD town text", "UPDATE users SET town = 'Kyoto' WHERE id < 5")
	// A snapshot waits while the test holds this lock. The follower's other queries have a lock_timeout.
	s.edit(s.source, "u.private,", "u.private, CASE WHEN current_setting('lock_timeout') = '0' THEN pg_advisory_xact_lock_shared(1)::text END AS gate,")
	return s
}

func (s *exampleSite) write(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		_, err := s.conn.Exec(s.t.Context(), statement)
		must(s.t, err)
	}
}

func (s *exampleSite) holdSnapshots()    { s.write("SELECT pg_advisory_lock(1)") }
func (s *exampleSite) releaseSnapshots() { s.write("SELECT pg_advisory_unlock(1)") }

// awaitHeldSnapshot returns the server's process that waits for releaseSnapshots.
func (s *exampleSite) awaitHeldSnapshot(p *process) (pid string) {
	s.t.Helper()
	eventually(s.t, "a query waits", func() bool {
		return s.conn.QueryRow(s.t.Context(), "SELECT pid::text FROM pg_locks WHERE locktype = 'advisory' AND NOT granted").Scan(&pid) == nil || !p.running()
	})
	if pid == "" {
		s.t.Fatal("tsute exited without running its query")
	}
	return pid
}

// edit replaces some text in a file, and returns what undoes that.
func (s *exampleSite) edit(path, old, replacement string) (undo func()) {
	s.t.Helper()
	before, err := os.ReadFile(path)
	must(s.t, err)
	wantText(s.t, string(before), old)
	must(s.t, os.WriteFile(path, []byte(strings.Replace(string(before), old, replacement, 1)), 0o600))
	return func() { must(s.t, os.WriteFile(path, before, 0o600)) }
}

func (s *exampleSite) addTownToSchema(path string) (undo func()) {
	return s.edit(path, "fields:\n", "fields:\n  town: {type: text}\n")
}

func (s *exampleSite) addTownToSource() (undo func()) {
	return s.edit(s.source, "u.private,", "u.private, u.town,")
}

// launch starts follow or serve, with the flags that say what to follow left to the caller.
func (s *exampleSite) launch(command string, more ...string) *process {
	return s.start(s.t, s.store.args(command, append(more, "--changes", s.URL(), "--schema", s.schema, "--dead-letters", s.letters, "--interval", "20ms")...)...)
}

// catchUp follows the source file until it is caught up, and returns what was printed.
func (s *exampleSite) catchUp(code int, more ...string) string {
	s.t.Helper()
	p := s.launch("follow", append(more, "--source", s.source, "--until-caught-up")...).wantExit(code)
	return p.stdout.String() + p.stderr.String()
}

func (s *exampleSite) catchUpWithoutSnapshot(more ...string) {
	s.t.Helper()
	if output := s.catchUp(0, more...); strings.Contains(output, "Published") {
		s.t.Errorf("a snapshot was taken:\n%s", output)
	}
}

// finds reports whether a search gives some ids, in any order.
func (c client) finds(query string, ids ...string) bool {
	a := c.try("q", query)
	return a.status == http.StatusOK && slices.Equal(slices.Sorted(slices.Values(a.ids())), ids)
}

func (c client) awaitHits(query string, ids ...string) {
	c.t.Helper()
	eventually(c.t, query+" finds "+strings.Join(ids, " "), func() bool { return c.finds(query, ids...) })
}

func TestFollowerAppliesAnEdit(t *testing.T) {
	s := newExampleSite(t)
	s.catchUp(0, "--snapshot")
	c := s.store.serve(t)
	s.edit(s.schema, "name: people", "# our members\nname: 'people'")
	s.edit(s.source, "edges:", "# who knows whom\nedges:")
	s.catchUpWithoutSnapshot("--snapshot")

	undoSchema := s.addTownToSchema(s.schema)
	wantText(t, s.catchUp(1), "run again with --snapshot")
	undoSchema()
	undoSource := s.addTownToSource()
	wantText(t, s.catchUp(1), "source.yaml has changed")

	// A snapshot that is killed or refused leaves an index that answers, and that can be followed as before.
	s.addTownToSchema(s.schema)
	s.holdSnapshots()
	killed := s.launch("follow", "--snapshot", "--source", s.source)
	s.awaitHeldSnapshot(killed)
	c.awaitHits("acme", "1", "3", "42")
	killed.signal(syscall.SIGKILL).wait()
	s.releaseSnapshots()
	s.write("UPDATE users SET company_id = 2 WHERE id = 42")
	undoRule := s.edit(s.schema, "visibility:", "# visibility:")
	wantText(t, s.catchUp(1, "--snapshot"), "--allow-exposure")
	undoRule()
	undoSchema()
	undoSource()
	s.catchUpWithoutSnapshot("--snapshot")
	c.awaitHits("acme", "1", "3")

	s.addTownToSchema(s.schema)
	s.addTownToSource()
	wantText(t, s.catchUp(0, "--snapshot"), "taking a new snapshot, because")
	c.awaitHits("kyoto", "1", "3")
	s.write("UPDATE users SET town = 'Kyoto' WHERE id = 8")
	s.catchUpWithoutSnapshot("--snapshot")
	c.awaitHits("kyoto", "1", "3", "8")

	// The rollback returns to the schema without towns, and the unedited file leaves it so.
	run(t, s.store.args("rollback")...)
	s.write("UPDATE users SET company_id = 1 WHERE id = 8")
	wantText(t, s.catchUp(0, "--snapshot"), "keeps it")
	c.awaitHits("acme", "1", "3", "8")
	c.awaitHits("kyoto")
	s.catchUp(0, "--snapshot", "--start-over")
	c.awaitHits("kyoto", "1", "3", "8")
}

// A snapshot that is refused may already have told the server to log fewer tables.
func TestUndoingARefusedEditMissesNothing(t *testing.T) {
	s := newExampleSite(t)
	s.catchUp(0, "--snapshot")
	undoSource := s.edit(s.source, "blocks:\n  table: blocks\n  columns: [user_id, blocked_id]", "")
	undoRule := s.edit(s.schema, "visibility:", "# visibility:")
	wantText(t, s.catchUp(1, "--snapshot"), "no longer has blocks")
	s.write("INSERT INTO blocks VALUES (3, 42)")
	undoSource()
	undoRule()
	s.catchUp(0, "--snapshot")
	if found := s.store.serve(t).search("q", "alice", "viewer", "42").ids(); len(found) > 0 {
		t.Errorf("a block was missed, and %q were found", found)
	}
}

func TestFollowerGoesOnAfterAnUnloggedChange(t *testing.T) {
	s := newExampleSite(t)
	s.addTownToSource()
	s.catchUp(0, "--snapshot")
	c := s.store.serve(t)
	rebuilt := filepath.Join(t.TempDir(), "schema.yaml")
	undo := s.addTownToSchema(s.schema)
	must(t, os.Rename(s.schema, rebuilt))
	undo()
	run(t, s.store.args("rebuild", "--schema", rebuilt)...)

	s.write("TRUNCATE user_skills")
	wantText(t, s.catchUp(1), "run again with --snapshot")
	s.holdSnapshots()
	p := s.launch("follow", "--snapshot", "--source", s.source)
	s.write("SELECT pg_terminate_backend(" + s.awaitHeldSnapshot(p) + ")")
	p.await(&p.stderr, "trying again")
	s.releaseSnapshots()
	c.awaitHits("kyoto", "1", "3") // so the snapshot had the schema of the rebuild
	if skilled := c.search("filter", "skills EXISTS"); skilled.Total != 0 {
		t.Errorf("%q still have skills", skilled.ids())
	}
	s.write("UPDATE users SET town = NULL WHERE id = 1")
	c.awaitHits("kyoto", "3")

	s.write("TRUNCATE users CASCADE")
	wantText(t, p.wantExit(1).stderr.String(), "--allow-empty")
	c.awaitHits("kyoto", "3")
}

func TestASourceTakesThePlaceOfWholeTables(t *testing.T) {
	s := newExampleSite(t)
	s.write("DELETE FROM friendships", "DELETE FROM blocks")
	tables := []string{"--docs-table", "users", "--edges-table", "friendships", "--until-caught-up"}
	s.launch("follow", append(tables, "--snapshot")...).wantExit(0)
	wantText(t, s.launch("follow", append(tables, "--edge-columns", "friend_id,user_id")...).wantExit(1).stderr.String(), "the choice of columns has changed")

	switched := s.catchUp(0, "--snapshot")
	wantText(t, switched, "takes the place of")
	wantText(t, switched, "pg_drop_replication_slot('tsute_users_")
	if output := s.catchUp(0, "--snapshot"); strings.Contains(output, "takes the place of") {
		t.Errorf("the old position is still there:\n%s", output)
	}
	s.write("INSERT INTO friendships VALUES (42, 7, 'accepted', 3)", "INSERT INTO blocks VALUES (3, 42)")
	s.catchUpWithoutSnapshot()
	if got := s.store.serve(t).search("q", "alice OR carol", "viewer", "42").ids(); !slices.Equal(got, []string{"7"}) {
		t.Errorf("found %q", got)
	}

	// A build from the edited source can be vouched for.
	s.addTownToSource()
	build := s.store.args("build", "--schema", s.schema, "--source", s.source, "--docs", s.URL())
	wantText(t, s.start(t, append(build, "--check")...).wantExit(0).stdout.String(), "Blocks: 1 row")
	wantText(t, s.start(t, build...).wantExit(0).stdout.String(), "1 edge among")
	s.catchUpWithoutSnapshot("--start-over", "--from-now")
	s.catchUpWithoutSnapshot()
	wantText(t, s.start(t, "init", "--source", s.source, "--docs", s.URL()).wantExit(0).stdout.String(), "company:")
}

func TestASnapshotThatRejectsMostDocumentsIsRefused(t *testing.T) {
	s := newExampleSite(t)
	s.write("INSERT INTO users (id, name, town) SELECT i, 'Someone', 'Kyoto' FROM generate_series(100, 300) i")
	s.addTownToSource()
	s.edit(s.schema, "fields:\n", "fields:\n  town: {type: int}\n")
	wantText(t, s.catchUp(1, "--snapshot"), "most of the documents, 203,")
	wantText(t, s.catchUp(0, "--snapshot", "--allow-shrink"), "out of search; the first is")
}
