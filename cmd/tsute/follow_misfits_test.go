package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// followed is an index that follows a file.
type followed struct {
	*testing.T
	store, schema, log, letters string
}

func newFollowed(t *testing.T, schema string) followed {
	dir := t.TempDir()
	f := followed{t, filepath.Join(dir, "store"), filepath.Join(dir, "schema.yaml"), filepath.Join(dir, "log"), filepath.Join(dir, "dead")}
	appendLines(t, f.schema, schema)
	return f
}

func (f followed) add(lines ...string) {
	f.Helper()
	appendLines(f.T, f.log, lines...)
	execute(f.T, 0, "follow", "--store", f.store, "--schema", f.schema, "--changes", f.log, "--dead-letters", f.letters, "--until-caught-up")
}

// found returns the ids of a search's hits, in order of id.
func (f followed) found(flags ...string) string {
	f.Helper()
	out, _ := execute(f.T, 0, append([]string{"search", "--store", f.store, "--json"}, flags...)...)
	var page struct{ Hits []struct{ ID string } }
	if err := json.Unmarshal([]byte(out), &page); err != nil {
		f.Fatal(err)
	}
	var ids []string
	for _, hit := range page.Hits {
		ids = append(ids, hit.ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func (f followed) deadLetters() string {
	text, _ := os.ReadFile(f.letters) // there may be none
	return string(text)
}

func TestFollowedMisfitHidesWhoItIsAbout(t *testing.T) {
	const schema = "name: people\nfields: {name: {type: text}, age: {type: int}, tag: {type: keyword}}"
	const delete3 = `{"op":"delete","id":"3"}`
	long := strings.Repeat("x", 5<<20)
	// All are friends of the viewer, 1. The lists are of the friends that 1 finds
	// after the line, and then after everyone has been put again.
	for name, c := range map[string]struct {
		line, found, again string
		letters            int
	}{
		"bad value":        {`{"op":"put","doc":{"id":2,"age":"old"}}`, "3", "2 3", 1},
		"long keyword":     {`{"op":"put","doc":{"tag":"` + long[:2000] + `","id":"2"}}`, "3", "2 3", 1},
		"oversized":        {`{"op":"put","doc":{"name":"` + long + `","id":2}}`, "3", "2 3", 1},
		"invalid UTF-8":    {`{"op":"put","doc":{"name":"` + "\xff" + `","id":2}}`, "3", "2 3", 1},
		"lone surrogate":   {`{"op":"put","doc":{"name":"\ud800","id":"\u0032"}}`, "3", "2 3", 1},
		"NaN":              {`{"op":"put","doc":{"age":NaN,"id":2}}`, "3", "2 3", 1},
		"unescaped":        {`{"op":"put","doc":{"name":"a "b"` + "\t" + `c","id":2}}`, "3", "2 3", 1},
		"unknown key":      {`{"id":3,"op":"put","doc":{"id":2}}`, "3", "2 3", 1},
		"repeated key":     {`{"op":"put","doc":{"id":2,"age":1,"age":2}}`, "3", "2 3", 1},
		"repeated id":      {`{"op":"put","doc":{"id":2,"id":3}}`, "", "2 3", 1},
		"respelled id":     {`{"op":"put","doc":{"ID":2,"age":"old"}}`, "3", "2 3", 1},
		"id outside":       {`{"op":"put","id":2,"doc":{"age":1}}`, "3", "2 3", 1},
		"id of a part":     {`{"op":"put","doc":{"boss":{"id":3},"name":"\"id\":3","id":2,"age":"old"}}`, "3", "2 3", 1},
		"change in a part": {`{"op":"put","doc":{"id":2,"age":"old","notes":[` + delete3 + `],"note":` + delete3 + `}}`, "3", "2 3", 1},
		"unknown op":       {`{"op":"remove","id":2}`, "3", "2 3", 1},
		"delete":           {`{"op":"delete","id":2,"at":5}`, "3", "2 3", 1},
		"delete of a list": {`{"op":"delete","id":[2,3]}`, "", "2 3", 1},
		"block":            {`{"op":"block","from":2,"to":1,"id":3}`, "3", "3", 1},
		"block of nobody":  {`{"op":"block","from":2,"to":null}`, "2 3", "2 3", 1},
		"unlink":           {`{"op":"Unlink","from":2,"to":1}`, "3", "3", 1},
		"link":             {`{"op":"link","from":2}`, "2 3", "2 3", 1},
		"unblock":          {`{"op":"block","from":2,"to":1}{"op":"unblock","from":2,"to":1,"at":5}`, "3", "3", 1},
		"garbage":          {`2 {"id" ]} 3`, "2 3", "2 3", 1},
		"no id":            {`{"op":"put","doc":{"name":"2"}}`, "2 3", "2 3", 1},

		"torn put":           {`{"op":"put","doc":{"id":"2","3"`, "3", "2 3", 1},
		"torn block":         {`{"op":"block","from":2,"to":"`, "3", "2 3", 1},
		"torn id":            {`{"op":"delete","id":2`, "2 3", "2 3", 1},
		"torn, delete":       {`{"op":"put","doc":{"id":2,"name":"Ha` + delete3, "", "2", 1},
		"torn twice, delete": {`{"op":"put","doc":{"na{"op":"put","doc":{"id":2,"age":` + delete3, "", "2", 2},
		"long, torn, delete": {`{"op":"put","doc":{"name":"` + long + `{"id": 3, "op": "delete"}`, "2", "2", 1},
		"delete, torn":       {delete3 + `{"doc":{"id":2,`, "", "2", 1},
		"no line end":        {delete3 + `{"op":"delete","id":2}`, "", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFollowed(t, schema)
			f.add(putZed("1"), putZed("2"), putZed("3"), `{"op":"link","from":1,"to":2}`, `{"op":"link","from":1,"to":3}`)
			f.add(c.line)
			if got := f.found("--viewer", "1", "--filter", "_friend = true"); got != c.found {
				t.Errorf("found %q, want %q", got, c.found)
			}
			f.add(putZed("2"), putZed("3"))
			if got := f.found("--viewer", "1", "--filter", "_friend = true"); got != c.again {
				t.Errorf("once put again, found %q, want %q", got, c.again)
			}
			if got := strings.Count(f.deadLetters(), "\n"); got != c.letters {
				t.Errorf("%d dead letters, want %d", got, c.letters)
			}
		})
	}
}

func TestFollowedMisfitWithANestedID(t *testing.T) {
	f := newFollowed(t, "name: people\nid: user.key\nfields: {age: {type: int}}")
	for _, id := range []string{"1", "2", "3", "4"} {
		f.add(`{"op":"put","doc":{"user":{"key":` + id + `}}}`)
	}
	f.add(
		`{"op":"put","doc":{"age":"old","key":4,"user":{"key":1}}}`,
		`{"op":"put","doc":{"age":"old","user.key":2}}`,
		`{"op":"put","doc":{"age":"old","user":"{\"key\":3}"}}`,
	)
	if got := f.found(); got != "4" {
		t.Errorf("found %q", got)
	}
}

func TestChangeLandsAfterALineTornAnywhere(t *testing.T) {
	const torn = `{"op":"put","doc":{"id":"a","name":"山 \"{\\","tags":["x{",{"op":1}],"age":31}}`
	f := newFollowed(t, "name: people\nfields: {name: {type: text}}")
	var puts, deletes []string
	for cut := range len(torn) {
		puts = append(puts, putZed(fmt.Sprint(cut)))
		deletes = append(deletes, fmt.Sprintf(`%s{"op":"delete","id":%d}`, torn[:cut], cut))
	}
	f.add(puts...)
	f.add(deletes...)
	if got := f.found(); got != "" {
		t.Errorf("the deletes after these numbers of bytes were lost: %s", got)
	}
}

func TestFollowedPutPastTheLimitOfPartitions(t *testing.T) {
	f := newFollowed(t, "name: people\nfields: {tenant: {type: int}}\npartition: {by: tenant}")
	put := func(id, tenant int) string {
		return fmt.Sprintf(`{"op":"put","doc":{"id":%d,"tenant":%d}}`, id, tenant)
	}
	lines := []string{put(2000, 1), put(2001, 1)}
	for i := 1; i <= 1001; i++ {
		lines = append(lines, put(i, i))
	}
	f.add(lines...)
	f.add(put(2000, 5000), `{"op":"delete","id":2001}`, put(2002, 2), patchLine(999, `"tenant":6000`), patchLine(1, `"pet":"cat"`))
	if got := f.found("--filter", "tenant < 3 OR tenant > 999"); got != "1 1000 2 2002" {
		t.Errorf("found %q", got)
	}
	letters := f.deadLetters()
	wantText(t, letters, `"line":1003,`, `"line":1004,`, `"line":1007,`, "limit of 1000 partitions")
	if strings.Count(letters, "\n") != 3 {
		t.Error(letters)
	}

	f.add(`{"op":"delete","id":1000}`, put(2000, 5000))
	if got := f.found("--filter", "tenant > 999"); got != "2000" {
		t.Errorf("once a partition had emptied, found %q", got)
	}
}

func TestACorrectedDeadLetterUndoesNothingLater(t *testing.T) {
	const put, link = `{"op":"put","doc":{"id":2,"age":"WRONG"}}`, `{"op":"link","from":1,"to":2WRONG}`
	for name, c := range map[string]struct {
		line, later string
		exit        int
		found       string
	}{
		"nothing":         {put, putZed("3"), 0, "1 2 3"},
		"a delete":        {put, `{"op":"delete","id":2}`, 1, "1"},
		"a put":           {put, putZed("2"), 1, "1 2"},
		"a patch":         {put, patchLine(2, `"name":"x"`), 1, "1"},
		"a block":         {put, `{"op":"block","from":2,"to":9}`, 0, "1 2"},
		"an unlink":       {link, `{"op":"unlink","from":20,"to":1}`, 1, "1 2"},
		"an end deleted":  {link, `{"op":"delete","id":1}`, 1, "2"},
		"another weight":  {link, `{"op":"link","from":20,"to":1,"weight":5}`, 1, "1 2"},
		"the same weight": {link, `{"op":"link","from":20,"to":1,"weight":1}`, 0, "1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFollowed(t, "name: people\nfields: {name: {type: text}, age: {type: int}}")
			f.add(putZed("1"), putZed("2"), c.line, c.later)
			appendLines(t, f.letters+".fixed", strings.ReplaceAll(f.deadLetters(), "WRONG", "0"))
			for range 2 {
				_, errs := execute(t, c.exit, "apply", "--store", f.store, "--changes", f.letters+".fixed")
				if got := f.found(); got != c.found || strings.Contains(errs, "would undo a later change") != (c.exit == 1) {
					t.Errorf("found %q after %q", got, errs)
				}
			}
		})
	}
}
