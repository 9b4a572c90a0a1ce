//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// chronicle makes up change lines, and keeps the data that they should leave.
type chronicle struct {
	dice    *rand.Rand
	docs    map[int]string
	edges   map[[2]int]bool
	misfits int
}

const chronicled = 150

func (c *chronicle) line() string {
	a, b := c.dice.IntN(chronicled), c.dice.IntN(chronicled)
	edge := [2]int{min(a, b), max(a, b)}
	switch n := c.dice.IntN(20); {
	case n == 0:
		c.misfits++
		delete(c.docs, a)
		return fmt.Sprintf(`{"op":"put","doc":{"id":%d,"age":"old"}}`, a)
	case n < 3:
		delete(c.docs, a)
		maps.DeleteFunc(c.edges, func(e [2]int, _ bool) bool { return e[0] == a || e[1] == a })
		return fmt.Sprintf(`{"op":"delete","id":%d}`, a)
	case n < 6:
		delete(c.edges, edge)
		return fmt.Sprintf(`{"op":"unlink","from":%d,"to":%d}`, a, b)
	case n < 13:
		c.edges[edge] = true
		return fmt.Sprintf(`{"op":"link","from":%d,"to":%d}`, a, b)
	}
	c.docs[a] = fmt.Sprintf(`{"id":%d,"name":"member %d","age":%d}`, a, c.dice.IntN(1000), b)
	return `{"op":"put","doc":` + c.docs[a] + "}"
}

func (c *chronicle) build(t *testing.T, schema string) store {
	dir, edges := t.TempDir(), "from,to\n"
	for e := range c.edges {
		edges += fmt.Sprintf("%d,%d\n", e[0], e[1])
	}
	s, docsPath, edgesPath := store(t.TempDir()), filepath.Join(dir, "docs.jsonl"), filepath.Join(dir, "edges.csv")
	appendToFile(t, docsPath, strings.Join(slices.Collect(maps.Values(c.docs)), "\n"))
	appendToFile(t, edgesPath, edges)
	run(t, s.args("build", "--schema", schema, "--docs", docsPath, "--edges", edgesPath)...)
	return s
}

func appendToFile(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, err)
	must(t, file.Close())
}

func TestFollowedFileEqualsABuildThroughKills(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), store(t.TempDir())
	schema, log, letters := filepath.Join(dir, "schema.yaml"), filepath.Join(dir, "changes.jsonl"), filepath.Join(dir, "dead.jsonl")
	appendToFile(t, schema, "name: people\nid: id\nfields: {name: {type: text}, age: {type: int}}\n")
	args := s.args("follow", "--schema", schema, "--shards", "2", "--changes", log, "--dead-letters", letters, "--interval", "0")
	c := &chronicle{dice: rand.New(rand.NewPCG(1, 0)), docs: map[int]string{}, edges: map[[2]int]bool{}}
	write := func() {
		var text string
		for range 30 {
			text += c.line() + "\n"
		}
		cut := c.dice.IntN(len(text))
		appendToFile(t, log, text[:cut])
		time.Sleep(time.Duration(c.dice.IntN(40)) * time.Millisecond)
		appendToFile(t, log, text[cut:])
	}

	for round := range 24 {
		follower := start(t, args...)
		follower.await(&follower.stderr, "following")
		for range 1 + c.dice.IntN(6) {
			write()
		}
		if round%8 == 3 {
			must(t, os.Rename(log, fmt.Sprintf("%s-202601%02d", log, round)))
		}
		follower.signal(syscall.SIGKILL).wait()
	}
	write()
	run(t, append(args, "--until-caught-up")...)

	follower, got := start(t, args...), s.serve(t)
	c.docs[chronicled] = fmt.Sprintf(`{"id":%d,"name":"latecomer"}`, chronicled)
	appendToFile(t, log, `{"op":"put","doc":`+c.docs[chronicled]+"}\n")
	eventually(t, "the last line is searchable", func() bool { return got.search("q", "latecomer").Total == 1 })
	follower.signal(syscall.SIGTERM).wantExit(0)

	want := c.build(t, schema).serve(t)
	for viewer := 0; viewer < chronicled; viewer += 5 {
		params := []string{"viewer", fmt.Sprint(viewer), "limit", "1000"}
		if diff := cmp.Diff(want.search(params...).Hits, got.search(params...).Hits); diff != "" {
			t.Fatalf("as %d sees it: %s", viewer, diff)
		}
	}
	written, err := os.ReadFile(letters)
	if n := strings.Count(string(written), "\n"); err != nil || n != c.misfits {
		t.Errorf("%d dead letters for %d misfits: %v", n, c.misfits, err)
	}
	run(t, s.args("verify")...)
}
