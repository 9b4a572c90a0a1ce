//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/servers"
	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

var (
	sourceSeed         = flag.Uint64("source.seed", 1, "the first seed of TestSource")
	sourceSeeds        = flag.Uint64("source.seeds", 1, "how many seeds TestSource tries on each database")
	sourceTransactions = flag.Int64("source.transactions", 150, "the least number of transactions in each stage of TestSource")
)

// sourceKinds are the servers of TestSource. PostgreSQL keeps a slot through a failover from version 17 on.
var sourceKinds = []*servers.Kind{servers.Postgres18, servers.MariaDB, servers.MySQL, servers.MongoDB}

// TestSource follows a web application's database from a source file while it is being written.
// After each stage the index must equal what the bare tables come to, and at the end a fresh build too.
func TestSource(t *testing.T) {
	for _, kind := range sourceKinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			for i := range *sourceSeeds {
				seed := *sourceSeed + i
				t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newFollowedApp(t, kind, seed).test() })
			}
		})
	}
}

// followedApp is a web application, and the index that follows it.
type followedApp struct {
	*traffic
	primary, standby *servers.Server
	// endpoint is the address at which tsute finds the primary.
	endpoint *webapp.Relay

	store                                 store
	schema, source, password, deadLetters string
	follower                              *process
	searches                              client
	// snapshot is the generation of the last snapshot that was due.
	snapshot uint64
}

// markerID is that of a user whom only the test changes.
const markerID = int64(1)

func newFollowedApp(t *testing.T, kind *servers.Kind, seed uint64) *followedApp {
	app := webapp.For(kind)
	a := &followedApp{
		traffic: &traffic{t: t, app: app, rng: rand.New(rand.NewPCG(seed, 0))},
		store:   store(t.TempDir()), deadLetters: filepath.Join(t.TempDir(), "letters"),
		schema: tempFile(t, "schema.yaml", app.Schema), source: tempFile(t, "source.yaml", app.Docs+app.Pairs),
		password: tempFile(t, "password", servers.Password+"\n"),
	}
	var err error
	a.primary, err = servers.Start(t.Context(), kind)
	a.closeAtEnd(a.primary, err)
	a.standby, err = a.primary.StartStandby(t.Context())
	a.closeAtEnd(a.standby, err)
	a.endpoint, err = webapp.NewRelay(a.primary.Address(), nil)
	a.closeAtEnd(a.endpoint, err)
	must(t, app.Create(t.Context(), a.primary))
	a.db, err = app.Open(a.primary)
	must(t, err)
	t.Cleanup(func() { a.db.Close() })
	a.commit(func(v visit) {
		v.populate()
		v.Insert("users", row{"id": markerID, "name": "Marker", "password_hash": v.passwordHash(), "private": false})
	})
	a.searches = start(t, a.store.args("serve", "--listen", "127.0.0.1:0", "--quiet")...).client()
	return a
}

func (a *followedApp) closeAtEnd(c interface{ Close() error }, err error) {
	a.t.Helper()
	must(a.t, err)
	a.t.Cleanup(func() { must(a.t, c.Close()) })
}

func (a *followedApp) test() {
	a.stage("the snapshot", func() { a.during(a.takeSnapshot) })
	a.stage("plain following", func() { a.during(a.awaitStandby) })
	a.stage("kills", func() { a.during(a.killRepeatedly) })
	a.stage("an absence", a.stayAway)
	a.stage("a new password", func() { a.during(a.rotatePassword) })
	a.stage("a failover", a.failOver)
	a.stage("changes of every kind", a.makeMissingChanges)
	a.compareWithBuild()
	a.stage("a truncation", a.truncate)
	a.follower.signal(syscall.SIGTERM).wantExit(0)
}

// start runs tsute with the password in a file.
func (a *followedApp) start(args ...string) *process {
	a.t.Helper()
	variable := a.primary.Kind.PasswordVariable
	p := startProgram(a.t, []string{variable + "=", variable + "_FILE=" + a.password}, filepath.Join(programs, "tsute"), args...)
	a.t.Cleanup(func() {
		said := p.stdout.String() + p.stderr.String()
		wantNoPassword(a.t, said)
		if strings.Contains(said, passwordHashPrefix) {
			a.t.Errorf("a user's password is in:\n%s", said)
		}
	})
	return p
}

func (a *followedApp) url() string { return a.app.URL(a.primary.Kind, a.endpoint.Address()) }

// startFollower has the same command line every time, as a service would.
func (a *followedApp) startFollower() {
	a.follower = a.start(a.store.args("follow", "--schema", a.schema, "--snapshot", "--changes", a.url(), "--source", a.source,
		"--dead-letters", a.deadLetters, "--interval", "50ms")...)
}

func (a *followedApp) takeSnapshot() {
	a.startFollower()
	a.await("there is an index", func() bool { return a.searches.try().Generation != "" })
	a.snapshot = 1
}

// awaitStandby waits for PostgreSQL's standby to have a copy of the slot, which takes a running follower.
func (a *followedApp) awaitStandby() {
	if a.primary.Kind == servers.Postgres18 {
		must(a.t, a.standby.AwaitSlots(a.t.Context()))
	}
}

func (a *followedApp) kill() {
	a.t.Helper()
	a.follower.signal(syscall.SIGKILL).wantExit(-1)
}

func (a *followedApp) killRepeatedly() {
	for range 6 {
		a.kill()
		a.startFollower()
		time.Sleep(time.Duration(a.rng.IntN(500)) * time.Millisecond)
	}
}

func (a *followedApp) stayAway() {
	a.kill()
	a.during(func() {})
	a.startFollower()
}

// rotatePassword gives the follower the new password only once the server has refused the old one.
func (a *followedApp) rotatePassword() {
	const password = servers.Password + " again"
	must(a.t, a.app.SetPassword(a.t.Context(), a.primary, password))
	before := len(a.follower.stderr.String())
	a.endpoint.Switch(a.primary.Address())
	refusal := regexp.MustCompile(`(?i)password|authenticat`)
	a.await("the old password is refused", func() bool { return refusal.MatchString(a.follower.stderr.String()[before:]) })
	must(a.t, os.WriteFile(a.password, []byte(password), 0o600))
}

// failOver cuts the follower off first, so that it must read the old primary's last changes from the new one.
func (a *followedApp) failOver() {
	a.during(func() { a.endpoint.Switch("") })
	a.db.Close()
	must(a.t, a.standby.Promote(a.t.Context()))
	must(a.t, a.primary.Close())
	a.primary = a.standby
	var err error
	a.db, err = a.app.Open(a.primary)
	must(a.t, err)
	a.during(func() { a.endpoint.Switch(a.primary.Address()) })
}

// truncate does the one thing for which a new snapshot is due.
func (a *followedApp) truncate() {
	a.kill()
	must(a.t, a.app.TruncateUserSkills(a.t.Context(), a.primary))
	a.startFollower()
	a.await("there is a new snapshot", func() bool { return a.lastBuild() != a.snapshot })
	a.snapshot = a.lastBuild()
	a.during(func() {})
}

// await fails at once if the follower exits.
func (a *followedApp) await(what string, holds func() bool) {
	a.t.Helper()
	eventually(a.t, what, func() bool {
		if !a.follower.running() {
			a.t.Fatalf("the follower exited before %s", what)
		}
		time.Sleep(20 * time.Millisecond)
		return holds()
	})
}

// lastBuild returns the generation of the last snapshot.
func (a *followedApp) lastBuild() uint64 {
	s, err := storage.Open(a.t.Context(), string(a.store))
	must(a.t, err)
	index, err := catalog.Pick(a.t.Context(), s, "people")
	must(a.t, err)
	head, err := index.Head(a.t.Context())
	must(a.t, err)
	return head.Built
}

// stage runs an event, and then changes the marker. Once that is searchable, all else must be right.
func (a *followedApp) stage(name string, event func()) {
	a.t.Helper()
	began := time.Now()
	if event(); a.t.Failed() {
		a.t.FailNow()
	}
	mark := fmt.Sprintf("mark%dx", a.rng.Uint64())
	a.commit(func(v visit) { v.Update("users", row{"id": markerID}, row{"bio": mark}) })
	a.await("the index has "+name, func() bool { return a.searches.search("q", mark).Total == 1 })
	if built := a.lastBuild(); built != a.snapshot {
		a.t.Fatalf("during %s, generation %d was a snapshot that was not due", name, built)
	}
	if letters, _ := os.ReadFile(a.deadLetters); len(letters) > 0 {
		a.t.Fatalf("after %s there are dead letters:\n%s", name, letters)
	}
	a.wantContents("after "+name, a.store)
	a.t.Logf("%s took %.1f s", name, time.Since(began).Seconds())
}

func (a *followedApp) wantContents(when string, s store) {
	a.t.Helper()
	if diff := cmp.Diff(contentsOfTables(a.t, a.db), s.contents(a.t)); diff != "" {
		a.t.Fatalf("%s (-tables +index):\n%s", when, diff)
	}
}

func (a *followedApp) compareWithBuild() {
	built := store(a.t.TempDir())
	a.start(built.args("build", "--schema", a.schema, "--docs", a.url(), "--source", a.source)...).wantExit(0)
	a.wantContents("in a fresh build", built)

	fresh, tables := built.serve(a.t), contentsOfTables(a.t, a.db)
	for range 20 {
		viewer := fmt.Sprint(visit{Rand: a.rng}.userID())
		for _, words := range []string{"", "ann", "acme", "山田"} {
			// The queries give skills in no set order, so those are compared as facets.
			params := []string{"viewer", viewer, "q", words, "fields", "name,company", "facets", "skills", "limit", "1000"}
			got, want := a.searches.search(params...), fresh.search(params...)
			if diff := cmp.Diff(want.Hits, got.Hits) + cmp.Diff(want.Facets, got.Facets); diff != "" {
				a.t.Fatalf("searching with %q (-built +followed):\n%s", params, diff)
			}
			if words == "" {
				wantLines(a.t, slices.Sorted(slices.Values(got.ids())), tables.shownTo(viewer))
			}
		}
	}
}
