package main

import (
	"path/filepath"
	"testing"
)

func TestAFollowerRepairsABuildFromOlderFiles(t *testing.T) {
	f := newFollowed(t, "name: people\nfields: {name: {type: text}, private: {type: bool}}\nvisibility: private != true")
	dump := filepath.Join(t.TempDir(), "dump.csv")
	appendLines(t, dump, "id,name,private", "1,a,f", "2,b,f", "3,c,f")
	build := func() { execute(t, 0, "build", "--store", f.store, "--schema", f.schema, "--docs", dump) }
	build()
	f.add(`{"op":"delete","id":2}`, `{"op":"put","doc":{"id":3,"private":true}}`, putZed("4"))
	build()
	f.add()
	if got := f.found(); got != "1 4" {
		t.Errorf("found %q", got)
	}

	// The log has a put of 4, and knows nothing of this delete.
	changes := filepath.Join(t.TempDir(), "changes")
	appendLines(t, changes, `{"op":"delete","id":4}`)
	execute(t, 0, "apply", "--store", f.store, "--changes", changes)
	build()
	follow := []string{"follow", "--store", f.store, "--changes", f.log, "--dead-letters", f.letters, "--until-caught-up"}
	_, errs := execute(t, 1, follow...)
	wantText(t, errs, "changes from elsewhere", "--start-over")
	execute(t, 0, append(follow, "--start-over", "--from-now")...)
	execute(t, 0, follow...)
	if got := f.found(); got != "1 2 3" {
		t.Errorf("after going on from the build, found %q", got)
	}
}
