package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// rebuildable is a followed index with a dump from before any change.
type rebuildable struct {
	followed
	dump string
}

func newRebuildable(t *testing.T) rebuildable {
	f := newFollowed(t, "name: people\nfields: {name: {type: text}, private: {type: bool}}\nvisibility: private != true")
	r := rebuildable{f, filepath.Join(t.TempDir(), "dump.csv")}
	appendLines(t, r.dump, "id,name,private", "1,a,f", "2,b,f", "3,c,f")
	r.build(0, -time.Hour)
	f.add(`{"op":"delete","id":2}`, `{"op":"put","doc":{"id":3,"private":true}}`, putZed("4"))
	return r
}

// build dates the dump from now, and builds from it.
func (r rebuildable) build(code int, date time.Duration) (errs string) {
	written := time.Now().Add(date)
	if err := os.Chtimes(r.dump, written, written); err != nil {
		r.Fatal(err)
	}
	_, errs = execute(r.T, code, "build", "--store", r.store, "--schema", r.schema, "--docs", r.dump)
	return errs
}

func (r rebuildable) expect(when, want string) {
	r.Helper()
	if got := r.found(); got != want {
		r.Errorf("%s, found %q, want %q", when, got, want)
	}
}

func TestOlderFilesGetTheChangesOfAFollowedIndex(t *testing.T) {
	r := newRebuildable(t)
	r.build(0, -time.Hour)
	r.expect("after the build", "1 4")
	r.add()
	r.expect("after the follower", "1 4")

	execute(t, 0, "compact", "--store", r.store)
	execute(t, 0, "gc", "--store", r.store, "--keep", "0", "--expire-cursors")
	wantText(t, r.build(1, -time.Hour), "no longer keeps", "--discard-changes")
}

func TestAFollowerHidesWhomFilesOfUnknownAgeBringBack(t *testing.T) {
	r := newRebuildable(t)
	follow := []string{"follow", "--store", r.store, "--changes", r.log, "--dead-letters", r.letters, "--until-caught-up"}
	r.build(0, time.Hour)
	_, errs := execute(t, 1, follow...)
	wantText(t, errs, "disagree with 1 change", "--start-over")
	r.expect("after the follower", "1")
	execute(t, 0, append(follow, "--start-over")...)
	r.expect("after starting over", "1 4")

	// The log has a put of 4, and knows nothing of this delete.
	changes := filepath.Join(t.TempDir(), "changes")
	appendLines(t, changes, `{"op":"delete","id":4}`)
	execute(t, 0, "apply", "--store", r.store, "--changes", changes)
	r.build(0, time.Hour)
	execute(t, 0, follow...)
	r.expect("after a delete from elsewhere", "1")
}

func TestAFollowerSaysThatFilesDisagreeWithAWeight(t *testing.T) {
	for weight, code := range map[string]int{"5": 0, "6": 1} {
		f := newFollowed(t, "name: people\nfields: {name: {type: text}}")
		f.add(`{"op":"link","from":1,"to":2,"weight":9}`, `{"op":"link","from":2,"to":1,"weight":5}`)
		edges := filepath.Join(t.TempDir(), "edges.csv")
		appendLines(t, edges, "a,b,w", "1,2,"+weight)
		written := time.Now().Add(time.Hour)
		if err := os.Chtimes(edges, written, written); err != nil {
			t.Fatal(err)
		}
		execute(t, 0, "build", "--store", f.store, "--schema", f.schema, "--edges", edges, "--edge-weight", "w")
		_, errs := execute(t, code, "follow", "--store", f.store, "--changes", f.log, "--dead-letters", f.letters, "--until-caught-up")
		wantText(t, errs, []string{"checked it against the whole log", "disagree with 1 change"}[code])
	}
}
