//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestDemo(t *testing.T) {
	demo := start(t, "demo", "--listen", "127.0.0.1:0")
	c := demo.client()

	sightings, _, _ := strings.Cut(demo.stdout.String(), "Now viewer")
	var rows []string
	for _, row := range regexp.MustCompile(`(?m)^(\d+) .*friend`).FindAllStringSubmatch(sightings, -1) {
		rows = append(rows, row[1])
	}
	if slices.Sort(rows); len(slices.Compact(rows)) != 10 {
		t.Errorf("want two viewers to see five connected people each, and none the same; got %q", rows)
	}
	for typed, found := range map[string]string{"micheal": "Michael", "yamada": "山田"} {
		// The first hit comes below the heading and the titles of the columns.
		wantText(t, demo.await(&demo.stdout, `searches for "`+typed+`".*\n.*\n(.*)`), found)
	}
	blocker, blocked := demo.await(&demo.stdout, `"from":"(\d+)"`), demo.await(&demo.stdout, `"to":"(\d+)"`)
	private := demo.await(&demo.stdout, `(?m)^(\d+) .* true .*friend`)
	for _, unseen := range []search.Request{
		{Viewer: blocker, Filter: "id = " + blocked}, {Viewer: blocked, Filter: "id = " + blocker}, {Filter: "id = " + private},
	} {
		if a := c.post(unseen); a.Total > 0 {
			t.Errorf("%+v finds %q", unseen, a.ids())
		}
	}
	suggested := demo.await(&demo.stdout, `curl '`+regexp.QuoteMeta(c.base)+`(.+)'`)
	if a := c.get(suggested); len(a.Hits) == 0 {
		t.Errorf("%s found nobody: %+v", suggested, a)
	}

	demo.signal(os.Interrupt).wantExit(0)
	if left, err := os.ReadDir(demo.temp); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestDemoAsksTheGraph(t *testing.T) {
	dir := t.TempDir()
	demo := start(t, "demo", "--listen", "127.0.0.1:0", "--out", dir)
	demo.client()
	r := readRoll(t, community.Files{Docs: filepath.Join(dir, "people.jsonl"), Edges: filepath.Join(dir, "friends.csv")})
	viewer, blocked := demo.await(&demo.stdout, `"from":"(\d+)"`), demo.await(&demo.stdout, `"to":"(\d+)"`)
	delete(r.ties[viewer], blocked)
	// idsUnder finds ids in the paragraph that begins with a heading.
	idsUnder := func(heading, pattern string) (ids []string) {
		paragraph := demo.await(&demo.stdout, `(?s)`+heading+`, for viewer `+viewer+`:(.*?)\n\n`)
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(paragraph, -1) {
			ids = append(ids, match[1])
		}
		return ids
	}
	const row = `\n(\d+) `

	hops := r.hopsFrom(viewer)
	suggested := idsUnder("People you may know", row)
	if len(suggested) != 5 || slices.ContainsFunc(suggested, func(id string) bool { return hops[id] != 2 }) {
		t.Errorf("want five friends of friends of %s, got %q", viewer, suggested)
	}

	chain := append([]string{viewer}, idsUnder("An introduction to a stranger", `\(id (\d+)\)`)...)
	if len(chain) < 4 {
		t.Errorf("%q does not lead to a stranger", chain)
	}
	for i, id := range chain[1:] {
		if r.ties[chain[i]][id] == 0 {
			t.Errorf("in the chain %q, %s and %s are not friends", chain, chain[i], id)
		}
	}

	neighbours := slices.DeleteFunc(r.within(viewer, 25), func(id string) bool {
		return id == viewer || id == blocked || *r.people[id].Private && hops[id] != 1
	})
	nearest := neighbours[:min(len(neighbours), 5)]
	if got := idsUnder("Near me", row); !slices.Equal(got, nearest) {
		t.Errorf("nearest to %s: got %q, want %q", viewer, got, nearest)
	}
}

func TestDemoKeepsSamples(t *testing.T) {
	dir := t.TempDir()
	demo := start(t, "demo", "--listen", "127.0.0.1:0", "--people", "300", "--out", dir)
	demo.client()
	demo.signal(syscall.SIGTERM).wantExit(0)
	s := store(filepath.Join(dir, "store"))
	report := run(t, s.args("build", "--schema", filepath.Join(dir, "schema.yaml"), "--docs", filepath.Join(dir, "people.jsonl"))...)
	wantText(t, report, "300 documents")
}

func TestServerFollowsBuildsAndRollbacks(t *testing.T) {
	s := store(t.TempDir())
	c := s.serve(t)
	if a := c.try(); a.status != http.StatusNotFound {
		t.Errorf("before the first build: status %d", a.status)
	}
	s.build(t, 500)
	eventually(t, "the index appears", func() bool { return c.try().Total == 500 })
	first := c.search("q", "a", "viewer", "7")

	s.build(t, 700)
	c.awaitGeneration(2)
	if got := c.search().Total; got != 700 {
		t.Errorf("after the second build: %d people", got)
	}

	run(t, s.args("rollback")...)
	c.awaitGeneration(3)
	if diff := cmp.Diff(first.Hits, c.search("q", "a", "viewer", "7").Hits); diff != "" {
		t.Errorf("after the rollback:\n%s", diff)
	}
}

func TestCursorOutlivesPublishAndCollection(t *testing.T) {
	s := store(t.TempDir())
	s.build(t, 500)
	c := s.serve(t)
	want := c.search("viewer", "7", "limit", "500").ids()
	page := c.search("viewer", "7", "limit", "150")

	s.build(t, 600)
	s.build(t, 700)
	run(t, s.args("gc", "--keep", "0")...)

	c = s.serve(t) // has nothing of the first generation in memory
	got := page.ids()
	for page.Next != "" {
		page = c.search("viewer", "7", "limit", "150", "cursor", page.Next)
		got = append(got, page.ids()...)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLongURLs(t *testing.T) {
	s := store(t.TempDir())
	s.build(t, 100)
	c := s.serve(t)
	if got := c.search("filter", "id IN ["+strings.Repeat(`"x",`, 60_000)+"7]").ids(); !slices.Equal(got, []string{"7"}) {
		t.Errorf("got %q", got)
	}
	if a := c.try("filter", strings.Repeat("x", 1<<20)); a.status != http.StatusRequestEntityTooLarge || a.Error.Code != tsute.LimitExceeded {
		t.Errorf("got %+v", a)
	}
}

func TestVerifyNamesEveryDamagedBlob(t *testing.T) {
	s := store(t.TempDir())
	s.build(t, 500)
	wantText(t, run(t, s.args("verify")...), "intact")
	blobs, err := filepath.Glob(filepath.Join(string(s), "people", "blobs", "*"))
	if err != nil {
		t.Fatal(err)
	}
	for i, blob := range blobs {
		data, err := os.ReadFile(blob)
		if err != nil {
			t.Fatal(err)
		}
		if data[len(data)/2] ^= 1; i%2 == 1 {
			data = data[:len(data)/2]
		}
		if err := os.WriteFile(blob, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	report := start(t, s.args("verify")...).wantExit(1).stderr.String()
	for _, blob := range blobs {
		wantText(t, report, filepath.Base(blob))
	}
	if a := s.serve(t).try("q", "a"); a.status < http.StatusInternalServerError || !strings.Contains(a.Error.Message, "blobs/") {
		t.Errorf("a search got %+v", a)
	}
}

func TestStoppedBuildLeavesTheIndexWhole(t *testing.T) {
	s := store(t.TempDir())
	s.build(t, 500)
	c := s.serve(t)
	// The blocks, which are read once the friendships are stored, never come. So no
	// build can finish before its signal.
	args := append(s.buildArgs(t, 50_000), "--blocks", "-")
	silence, writer, err := os.Pipe()
	must(t, err)
	defer silence.Close()
	defer writer.Close()

	build := startReading(t, silence, args...)
	build.await(&build.stderr, `\n`)
	wantText(t, build.signal(os.Interrupt).wantExit(1).stderr.String(), "interrupted")
	if left, err := os.ReadDir(build.temp); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}

	build = startReading(t, silence, args...)
	eventually(t, "the build stores a blob", func() bool {
		written, err := filepath.Glob(filepath.Join(string(s), "people", "blobs", "2-*"))
		return err == nil && len(written) > 0
	})
	build.signal(os.Kill).wait()

	wantText(t, run(t, s.args("gc")...), "interrupted work")
	wantText(t, run(t, s.args("verify")...), "Generation 1 of people is intact")
	if got := c.search().Total; got != 500 {
		t.Errorf("%d people", got)
	}
	s.build(t, 600)
	c.awaitGeneration(2)
	if report := run(t, s.args("gc")...); strings.Contains(report, " 0 files") {
		t.Errorf("the killed build's files were not collected: %s", report)
	}
	run(t, s.args("verify")...)
}
