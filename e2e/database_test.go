//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// database is a real server that holds the rows of its dialect.
type database struct {
	*servers.Server
	dialect
	// clean has the blobs that the same rows give as JSON Lines.
	clean *cleanBlobs
}

type cleanBlobs struct{ people, crowd, lateCrowd []string }

func TestDatabases(t *testing.T) {
	startSeaweed(t)
	crowd, ties := cleanCrowd(crowdFirst)
	lateCrowd, _ := cleanCrowd(sinceMember)
	clean := &cleanBlobs{blobsOfText(t, cleanPeople, cleanFriends), blobsOfText(t, crowd, ties), blobsOfText(t, lateCrowd, ties)}
	for _, kind := range servers.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			server, err := servers.Start(t.Context(), kind)
			must(t, err)
			defer server.Close()
			d := database{server, dialects[kind], clean}
			must(t, d.Run(t.Context(), slices.Concat(d.people, d.values, d.crowd)...))
			t.Run("SameIndex", d.testSameIndex)
			t.Run("Values", d.testValues)
			t.Run("CutConnection", d.testCutConnection)
			t.Run("Passwords", d.testPasswords)
			t.Run("Mistakes", d.testMistakes)
			t.Run("Rate", d.testRate)
			t.Run("ExportByAnyKey", d.testExportByAnyKey)
			t.Run("ExportResumes", d.testExportResumes)
			t.Run("ExportSince", d.testExportSince)
			t.Run("OneSnapshot", d.testOneSnapshot)
			if kind == servers.Postgres {
				t.Run("Copy", d.testCopy)
				t.Run("BlocksUnderRowSecurity", d.testBlocksUnderRowSecurity)
			}
			t.Run("Follow", d.testFollow)
			if kind != servers.MongoDB {
				t.Run("FollowRule", d.testFollowRule)
			}
		})
	}
}

// start runs tsute with the password in its environment. Every run is checked
// for printing it.
func (d database) start(t *testing.T, args ...string) *process {
	t.Helper()
	p := startProgram(t, []string{d.Env()}, filepath.Join(programs, "tsute"), args...)
	t.Cleanup(func() { wantNoPassword(t, p.stdout.String()+p.stderr.String()) })
	return p
}

func wantNoPassword(t *testing.T, text string) {
	t.Helper()
	if start, _, _ := strings.Cut(servers.Password, "/"); strings.Contains(text, start) {
		t.Errorf("the password is in:\n%s", text)
	}
}

// tables returns the flags that read two whole tables.
func (d database) tables(url, docs, edges string) []string {
	return []string{"--docs", url, "--docs-query", d.all + docs, "--edges", url, "--edges-query", d.all + edges}
}

func (s store) buildPeople(t *testing.T, input ...string) []string {
	t.Helper()
	return s.args("build", append(input, "--schema", tempFile(t, "schema.yaml", peopleSchema))...)
}

// blobs returns the names of an index's blobs, which end in their checksums.
func (s store) blobs(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(string(s), "people", "blobs", "*"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no blobs in %s: %v", s, err)
	}
	for i, name := range names {
		names[i] = filepath.Base(name)
	}
	return names
}

func blobsOfFiles(t *testing.T, docs, edges string) []string {
	t.Helper()
	s := store(t.TempDir())
	run(t, s.buildPeople(t, "--docs", docs, "--edges", edges)...)
	return s.blobs(t)
}

func blobsOfText(t *testing.T, docs, edges string) []string {
	t.Helper()
	return blobsOfFiles(t, tempFile(t, "docs.jsonl", docs), tempFile(t, "edges.jsonl", edges))
}

func wantLines(t *testing.T, got, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func withParameter(url, parameter string) string {
	if strings.Contains(url, "?") {
		return url + "&" + parameter
	}
	return url + "?" + parameter
}

// interrupted returns the URL of a relay to the server. When the middle of the
// crowd first comes by, it calls interrupt, which says whether to go on or hang up.
func (d database) interrupted(t *testing.T, interrupt func() (goOn bool)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	goOn := sync.OnceValue(interrupt)
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", d.Address())
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(server, client) // either side may hang up
			server.Close()
		}()
		for buffer := make([]byte, 32<<10); err == nil; {
			var n int
			if n, err = server.Read(buffer); bytes.Contains(buffer[:n], []byte(crowdMiddle)) && !goOn() {
				return
			}
			_, _ = client.Write(buffer[:n]) // the copy notices a client that has gone
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return withParameter(strings.Replace(d.URL(), d.Address(), listener.Addr().String(), 1), d.plain)
}

func (d database) testSameIndex(t *testing.T) {
	s := store(t.TempDir())
	d.start(t, s.buildPeople(t, d.tables(d.URL(), "people", "friends")...)...).wantExit(0)
	wantLines(t, s.blobs(t), d.clean.people)
}

// testCopy reads what psql writes, in a time zone that is not UTC.
func (d database) testCopy(t *testing.T) {
	copyOut := func(query, options string) string {
		psql := startProgram(t, []string{d.Env(), "PGDATESTYLE=ISO", "PGCLIENTENCODING=UTF8"}, "psql", "--no-psqlrc", d.URL(),
			"--command", "COPY ("+query+") TO STDOUT "+options)
		return tempFile(t, "copy.csv", psql.wantExit(0).stdout.String())
	}
	docs := copyOut(`SELECT id, name, bio, home->>'city' AS "home.city", tags, age, score, active, joined, born,
		encode(token, 'hex') AS token FROM people`, "CSV HEADER")
	wantLines(t, blobsOfFiles(t, docs, copyOut("TABLE friends", "CSV")), d.clean.people)
}

// testValues also shows that a time which does not exist is a misfit like any other.
func (d database) testValues(t *testing.T) {
	input := []string{"--docs", d.URL(), "--docs-query", d.all + "oddities"}
	wantLines(t, d.exportedRows(t, input...), []string{d.valuesJSON})

	schema := tempFile(t, "schema.yaml", "name: odd\nfields: {never: {type: time}}")
	build := d.start(t, store(t.TempDir()).args("build", append(input, "--schema", schema)...)...)
	wantText(t, build.wantExit(1).stderr.String(), `"never"`)
}

func (d database) testCutConnection(t *testing.T) {
	s := store(t.TempDir())
	d.start(t, s.buildPeople(t, d.tables(d.URL(), "people", "friends")...)...).wantExit(0)
	manifest := filepath.Join(string(s), "people", "manifest.json")
	before, err := os.ReadFile(manifest)
	must(t, err)

	url := d.interrupted(t, func() bool { return false })
	build := d.start(t, s.buildPeople(t, append(d.tables(url, "crowd", "ties"), "--max-rejects", "9", "--rejects", filepath.Join(t.TempDir(), "rejects"))...)...)
	if said := build.wantExit(1).stderr.String(); !regexp.MustCompile(`failed after 1\d,\d{3} rows`).MatchString(said) {
		t.Errorf("the build said: %s", said)
	}
	if after, err := os.ReadFile(manifest); err != nil || !bytes.Equal(after, before) {
		t.Errorf("the manifest changed: %v", err)
	}
}

// testOneSnapshot deletes from both tables while the documents are being read.
func (d database) testOneSnapshot(t *testing.T) {
	thinned := func() string {
		done := make(chan error, 1)
		t.Cleanup(func() {
			if len(done) == 0 || <-done != nil {
				t.Error("no rows were deleted")
			}
		})
		return d.interrupted(t, func() bool {
			done <- d.Run(t.Context(), d.thinCrowd...)
			return true
		})
	}
	s := store(t.TempDir())
	d.start(t, s.buildPeople(t, d.tables(thinned(), "crowd", "ties")...)...).wantExit(0)
	wantLines(t, s.blobs(t), d.clean.crowd)

	must(t, d.Run(t.Context(), d.crowd...))
	to := t.TempDir()
	d.start(t, d.exportCrowd(thinned(), to)...).wantExit(0)
	wantLines(t, blobsOfFiles(t, to, to), d.clean.crowd)
}

func (d database) testPasswords(t *testing.T) {
	try := func(password, url string) *process {
		return startProgram(t, []string{d.Kind.PasswordVariable + "=" + password}, filepath.Join(programs, "tsute"),
			"init", "--docs", url, "--docs-query", d.all+"people")
	}
	guess := try("", d.URLWithPassword()).wantExit(0)
	wantText(t, guess.stdout.String(), "joined")
	wantNoPassword(t, guess.stdout.String()+guess.stderr.String())
	for _, p := range []*process{try("", d.URL()), try(servers.Password+"?", d.URL())} {
		said := p.wantExit(1).stderr.String()
		wantText(t, said, d.Kind.PasswordVariable)
		wantNoPassword(t, said)
	}
	if d.Kind == servers.MongoDB {
		try(servers.Password, withParameter(d.URL(), "authMechanism=SCRAM-SHA-256")).wantExit(0)
	}
}

// testMistakes reads at a rate that would take hours to reach the edges.
func (d database) testMistakes(t *testing.T) {
	misspelt := append(d.tables(d.URL(), "crowd", "tiez"), "--rate", "1")
	for _, args := range [][]string{store(t.TempDir()).buildPeople(t, misspelt...), append([]string{"export", "--to", t.TempDir()}, misspelt...)} {
		wantText(t, d.start(t, args...).wantExit(1).stderr.String(), "tiez")
	}
	if d.Kind == servers.MongoDB {
		return
	}
	for _, query := range []string{"DELETE FROM people RETURNING id", "SELECT 1 AS id; COMMIT; DELETE FROM people", "DROP TABLE people"} {
		d.start(t, store(t.TempDir()).buildPeople(t, "--docs", d.URL(), "--docs-query", query)...).wantExit(1)
	}
	d.testSameIndex(t)
}

// testRate has only a lower bound, which a slow machine cannot break.
func (d database) testRate(t *testing.T) {
	input := []string{"--docs", d.URL(), "--docs-query", d.all + "people", "--rate", "3"}
	for _, args := range [][]string{store(t.TempDir()).buildPeople(t, input...), append([]string{"export", "--to", t.TempDir(), "--docs-key", "id", "--chunk-rows", "1"}, input...)} {
		began := time.Now()
		if d.start(t, args...).wantExit(0); time.Since(began) < time.Second {
			t.Errorf("%s read four rows in %s", args[0], time.Since(began))
		}
	}
}
