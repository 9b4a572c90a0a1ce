package main

import (
	"os"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

const (
	plainSchema = "name: people\nfields: {name: {type: text}}\n"
	widerSchema = "name: people\nfields: {name: {type: text}, age: {type: int}}\n"
)

func (f followed) run(code int, more ...string) (errs string) {
	f.Helper()
	_, errs = execute(f.T, code, append([]string{"follow", "--store", f.store, "--changes", f.log, "--dead-letters", f.letters, "--until-caught-up"}, more...)...)
	return errs
}

func TestAFilesFollowerRefusesAnEditedSchemaUntilARebuild(t *testing.T) {
	// An empty log gives the index no position.
	for _, log := range []string{"", putZed("1") + "\n"} {
		f := newFollowed(t, plainSchema)
		putFile(t, f.log, log)
		f.run(0, "--schema", f.schema)
		putFile(t, f.schema, "# who is here\nfields:\n  name:\n    type: text\nname: 'people'\n")
		f.run(0, "--schema", f.schema)

		putFile(t, f.schema, widerSchema)
		f.run(0) // which must not forget the schema
		for _, more := range [][]string{nil, {"--start-over"}, {"--start-over", "--from-now"}} {
			wantText(t, f.run(1, append(more, "--schema", f.schema)...), "has changed since the last run", "`tsute rebuild` with --schema")
		}
		execute(t, 0, "rebuild", "--store", f.store, "--schema", f.schema)
		f.add(`{"op":"put","doc":{"id":2,"age":30}}`)
		if got := f.found("--filter", "age = 30"); got != "2" {
			t.Errorf("found %q", got)
		}
	}
}

func TestAnUneditedSchemaUndoesNoRebuild(t *testing.T) {
	f := newFollowed(t, plainSchema)
	f.add(putZed("1"))
	putFile(t, f.schema+".new", widerSchema)
	execute(t, 0, "rebuild", "--store", f.store, "--schema", f.schema+".new")
	appendLines(t, f.log, `{"op":"put","doc":{"id":2,"age":30}}`)
	wantText(t, f.run(0, "--schema", f.schema), "keeps it")
	if got := f.found("--filter", "age = 30"); got != "2" {
		t.Errorf("found %q", got)
	}
}

func TestASchemaOfUnknownAgeMustBeTheIndexs(t *testing.T) {
	f := newFollowed(t, plainSchema)
	execute(t, 0, "build", "--store", f.store, "--schema", f.schema, "--docs", os.DevNull)
	appendLines(t, f.log, putZed("1"))
	f.run(0)
	putFile(t, f.schema, widerSchema)
	wantText(t, f.run(1, "--schema", f.schema), "which is the newer", "tsute rebuild", "leave out --schema")
	putFile(t, f.schema, plainSchema)
	f.run(0, "--schema", f.schema)
}

// If this fails, the followers of stores in use would take their schemas for edited, and undo any rebuild.
func TestASchemasDigestStaysTheSame(t *testing.T) {
	f := newFollowed(t, widerSchema+"visibility: age > 17\nranking: {signals: [{field: age, half: 5}]}")
	if got := sure(schema.Load(f.schema)).Digest(); got != "96483e17e19cf4d5" {
		t.Error(got)
	}
}

func TestSourceMisuse(t *testing.T) {
	const url = " postgres://127.0.0.1:1/app"
	t.Chdir(t.TempDir())
	for line, message := range map[string]string{
		"build --schema y --source f --docs d.csv":                     "--source needs the URL of one database in --docs",
		"build --schema y --source f --docs" + url + " --docs" + url:   "one database",
		"build --schema y --source f --docs" + url + " --docs-query q": "cannot go together",
		"build --schema y --source f --docs" + url + " --blocks b":     "cannot go together",
		"follow --source f --changes" + url + " --docs-table t":        "cannot go together",
		"follow --source f --changes" + url + " --edge-columns a,b":    "cannot go together",
		"follow --source f --changes c":                                "for a database",
		"follow --snapshot --docs-table t --changes" + url:             "needs --schema",
		"serve --source f":                    "--source needs --changes",
		"serve --index people":                "--index needs --changes",
		"serve --changes=":                    "--changes is empty",
		"serve --changes c --snapshot":        "for a database",
		"serve --changes c --until-caught-up": "as long as it runs",
	} {
		_, errs := execute(t, exitMisuse, append(strings.Fields(line), "--store", "s")...)
		wantText(t, errs, message)
	}
}
