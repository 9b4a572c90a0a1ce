package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func patchLine(id int, fields string) string {
	return fmt.Sprintf(`{"op":"patch","doc":{"id":%d,%s}}`, id, fields)
}

func TestAFollowedPatchThatDoesNotFitHidesItsPersonUntilAPut(t *testing.T) {
	long := strings.Repeat("x ", 300_000)
	for name, fields := range map[string]string{
		"bad value":   `"age":"old"`,
		"half a name": `"given":"Ann"`,
		"too large":   `"bio":"` + long + `"`,
	} {
		f := newFollowed(t, "name: people\nfields: {name: {type: text, from: [given, family]}, age: {type: int}, bio: {type: text}}")
		f.add(putZed("1"), `{"op":"put","doc":{"id":2,"name":"`+long+`"}}`)
		f.add(patchLine(2, fields), patchLine(1, `"age":5`))
		f.add(patchLine(2, `"age":5`))
		if got := f.found("--filter", "age = 5"); got != "1" || f.found() != "1" || strings.Count(f.deadLetters(), "\n") != 1 {
			t.Errorf("%s: found %q, with the dead letters %.200s", name, got, f.deadLetters())
		}
		f.add(putZed("2"))
		if got := f.found(); got != "1 2" {
			t.Errorf("%s: once put again, found %q", name, got)
		}
	}
}

func TestACorrectedPatchHasToBecomeAPut(t *testing.T) {
	f := newFollowed(t, "name: people\nfields: {name: {type: text}, age: {type: int}}")
	f.add(putZed("1"))
	f.add(patchLine(1, `"age":"old"`))
	apply := func(code int, edits ...string) string {
		corrected := filepath.Join(t.TempDir(), "corrected")
		appendLines(t, corrected, strings.NewReplacer(edits...).Replace(strings.TrimSpace(f.deadLetters())))
		_, errs := execute(t, code, "apply", "--store", f.store, "--changes", corrected)
		return errs
	}
	wantText(t, apply(1, "old", "70"), "make it a put")
	apply(0, "old", "70", "patch", "put")
	if got := f.found("--filter", "age = 70"); got != "1" {
		t.Errorf("found %q", got)
	}
}

func TestAFollowerChecksABuildAgainstPatches(t *testing.T) {
	const put1, hide1, show1 = `{"op":"put","doc":{"id":1,"name":"a"}}`, `"private":true`, `"private":false`
	// The dump shows 1 and 2, and the build gets none of the log from the journal.
	for name, c := range map[string]struct {
		before, after []string
		found         string
		disputed      bool
	}{
		"a patch hides":         {before: []string{patchLine(1, hide1), patchLine(1, `"name":"a"`)}, found: "2"},
		"a patch hides a put":   {before: []string{put1, patchLine(1, hide1)}, found: "2"},
		"a patch is undone":     {before: []string{patchLine(1, hide1), patchLine(1, show1)}, found: "1 2"},
		"a put undoes a patch":  {before: []string{patchLine(1, hide1), `{"op":"put","doc":{"id":1,"name":"a","private":false}}`}, found: "1 2"},
		"a patch of nobody":     {before: []string{patchLine(1, `"name":"x"`), patchLine(1, `"name":"a"`), patchLine(9, hide1)}, found: "1 2"},
		"a patch after delete":  {before: []string{`{"op":"delete","id":1}`, patchLine(1, show1)}, found: "2"},
		"the files lack one":    {before: []string{patchLine(1, `"name":"x"`)}, found: "1 2", disputed: true},
		"a delete, then later":  {before: []string{`{"op":"delete","id":1}`}, after: []string{patchLine(1, show1)}, found: "2"},
		"hidden, then later":    {before: []string{put1, patchLine(1, hide1)}, after: []string{patchLine(1, `"name":"x"`)}, found: "2"},
		"only later is lacking": {before: []string{put1, patchLine(1, show1)}, after: []string{patchLine(1, `"name":"x"`)}, found: "1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rebuildable{newFollowed(t, "name: people\nfields: {name: {type: text}, private: {type: bool}}\nvisibility: private != true"), filepath.Join(t.TempDir(), "dump.csv")}
			first := filepath.Join(t.TempDir(), "first.csv")
			appendLines(t, first, "id,name,private", "1,old,", "2,old,f")
			execute(t, 0, "build", "--store", r.store, "--schema", r.schema, "--docs", first)
			r.add(c.before...)
			appendLines(t, r.dump, "id,name,private", "1,a,f", "2,b,f")
			r.build(0, time.Hour)
			appendLines(t, r.log, c.after...)
			code := 0
			if c.disputed {
				code = 1
			}
			execute(t, code, "follow", "--store", r.store, "--changes", r.log, "--dead-letters", r.letters, "--until-caught-up")
			r.expect("after the follower", c.found)
		})
	}
}
