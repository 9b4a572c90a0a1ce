package builder

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/rollback"
	"github.com/tsute-search/tsute/internal/engine/search"
)

const townField = "  town: {type: keyword}\n"

func patch(id, fields string) string {
	return fmt.Sprintf(`{"op":"patch","doc":{"id":%q,%s}}`, id, fields)
}

// holds checks every stored value of a document, or that there is none.
func (s *site) holds(id, want string) {
	s.Helper()
	if got := stored(s.T, must(s.writers.Writer(s.Context(), "people")))[id]; got != want {
		s.Errorf("%s has %s, want %s", id, got, want)
	}
}

func TestAPatchKeepsHiddenFieldsAndGetsNewReadings(t *testing.T) {
	s := newSite(t)
	s.ok(s.build(s.input(strings.Replace(guardedSchema, "text", "name", 1), members)))
	s.apply(patch("ann", `"name":"山田 花子"`), patch("bo", `"name":"山田 太郎"`), patch("nobody", `"name":"山田"`))
	s.expect(search.Request{Query: "yamada"}, "ann")
	s.expect(search.Request{Query: "yamada", Unrestricted: true}, "ann|bo")
	s.apply(patch("ann", `"private":true`), patch("bo", `"private":null`))
	s.expect(search.Request{Query: "yamada"}, "bo")
}

func TestPatchesThatAreCommittedTogetherAllLand(t *testing.T) {
	const fields = 12
	schema := openSchema
	for i := range fields {
		schema += fmt.Sprintf("  f%d: {type: keyword}\n", i)
	}
	s := newSite(t)
	s.ok(s.build(s.input(schema, members)))
	var g errgroup.Group
	for i := range fields {
		g.Go(func() error {
			_, err := s.writers.Apply(s.Context(), "people", strings.NewReader(patch("ann", fmt.Sprintf(`"f%d":"x"`, i))))
			return err
		})
	}
	s.ok(g.Wait())
	s.holds("ann", `[["Ann"]`+strings.Repeat(` ["x"]`, fields)+`]`)
}

func TestAPatchLeavesTheOtherFieldsOfABuild(t *testing.T) {
	bothWays(t, func(s *site) {
		s.ok(s.build(s.input(openSchema+townField, "id,name,town\nann,Old,Ely\nbo,Old,Ely\n")))
		s.ok(s.buildWhile(s.input(openSchema+townField, "id,name,town\nann,New,Ely\ncy,New,Ely\n"), func() {
			s.apply(patch("ann", `"town":"Rye"`), patch("bo", `"town":"Rye"`), patch("cy", `"town":null`))
		}))
		s.holds("ann", `[["New"] ["Rye"]]`)
		s.holds("bo", "")
		s.holds("cy", `[["New"] []]`)
		s.ok(s.rollback(rollback.Options{}))
		s.holds("ann", `[["Old"] ["Rye"]]`)
		s.holds("bo", `[["Old"] ["Rye"]]`)
		s.holds("cy", "")
	})
}

func TestAPatchSetsTheFieldThatABuildIsAdding(t *testing.T) {
	bothWays(t, func(s *site) {
		s.ok(s.build(s.input(openSchema, members)))
		s.ok(s.buildWhile(s.input(guardedSchema, members+"di,Di,f\ned,Ed,f\n"), func() {
			s.apply(
				patch("di", `"private":"perhaps"`), patch("di", `"name":"Dinah"`),
				patch("cy", `"private":true,"password":"hunter2"`), patch("cy", `"name":"Cyril"`),
				patch("bo", `"name":"Boris"`),
				patch("ed", `"private":true`), put("ed", "Ed"), patch("ed", `"name":"Eddy"`),
			)
		}))
		s.sees("", "ann|ed")
		s.holds("bo", `[["Boris"] ["\x01"]]`)
		s.holds("cy", `[["Cyril"] ["\x01"]]`)
		s.holds("ed", `[["Eddy"] []]`)
		s.holds("di", "")
		s.noticed(`["di"]`)
		if files := filesHolding(s.T, s.store.String(), "hunter2"); files != nil {
			s.Errorf("a column that no schema names is in %q", files)
		}
	})
}

func TestAPatchOfHalfOfAFieldThatARebuildJoinsFailsIt(t *testing.T) {
	const joined = "name: people\nfields: {name: {type: text, from: [given, family]}}\n"
	s := newSite(t)
	s.ok(s.build(s.input("name: people\nfields: {given: {type: text}, family: {type: text}}\n", "id,given,family\nann,Ann,Lee\n")))
	s.refused(s.rebuild(joined, false, func() { s.apply(patch("ann", `"family":"Kim"`)) }), `a patch lacks "given"`)
	s.ok(s.rebuild(joined, false, func() { s.apply(patch("ann", `"given":"Anna","family":"Kim"`)) }))
	s.holds("ann", `[["Anna Kim"]]`)
}

func TestRollingBackToAFieldThatAPatchMayHaveSet(t *testing.T) {
	s := newSite(t)
	s.ok(s.build(s.input(guardedSchema, members)))
	careless := s.input(openSchema, members)
	careless.AllowExposure = true
	s.ok(s.build(careless))
	s.apply(patch("ann", `"name":"Anna"`), patch("bo", `"name":"Boris"`), patch("cy", `"private":true`), patch("cy", `"name":"Cyril"`))
	s.ok(s.rollback(rollback.Options{}))
	s.expect(search.Request{Query: "anna"}, "ann")
	s.sees("", "ann")
	s.expect(search.Request{Unrestricted: true}, "ann|bo")
	s.noticed(`["cy"]`)
}

func TestAPatchUndoesNoFileThatMayBeNewer(t *testing.T) {
	s := newSite(t)
	s.ok(s.build(s.community()))
	from := s.export(nil)
	s.apply(patch("ann", `"private":true`), patch("bo", `"name":"Boris"`), patch("cy", `"private":false`), patch("di", `"name":"Dinah"`))
	from.Docs = append(from.Docs, s.files("later.csv", "id,name,private\ncy,Cy,t\ndi,Di,t\n")...)
	s.ok(s.build(from))
	s.sees("", "ed")
	s.expect(search.Request{Unrestricted: true, Query: "boris"}, "bo")
	s.expect(search.Request{Unrestricted: true, Query: "dinah"}, "di")
}

func TestAPatchRenewsADocumentThatIsBeingDropped(t *testing.T) {
	const schema = "name: people\nfields: {name: {type: text}, at: {type: time}}\nretention: {field: at, keep: 10d}\n"
	for _, work := range []func(s *site, meanwhile func()){
		func(s *site, meanwhile func()) {
			must(compact.Run(s.Context(), s.index(), compact.Options{Progress: func(p Progress) {
				if p.Stage == "compacting" && p.Done == 0 {
					meanwhile()
				}
			}}))
		},
		func(s *site, meanwhile func()) {
			s.ok(s.rebuild(strings.Replace(schema, "text", "name", 1), false, meanwhile))
		},
	} {
		s := newSite(t)
		s.ok(s.build(s.input(schema, "id,name,at\nann,Ann,\nbo,Bo,\ncy,Cy,\n")))
		s.apply(patch("bo", `"at":"1999-01-01"`), patch("cy", `"at":"1999-01-01"`))
		work(s, func() { s.apply(patch("bo", fmt.Sprintf(`"at":%q`, time.Now().Format(time.RFC3339)))) })
		s.sees("", "ann|bo")
		s.expect(search.Request{Query: "bo"}, "bo")
	}
}

func TestPatchesCannotPassTheDocumentLimit(t *testing.T) {
	const schema = openSchema + "  bio: {type: text}\n"
	long := strings.Repeat("x ", 300_000)
	longName, longBio := patch("ann", `"name":"`+long+`"`), patch("ann", `"bio":"`+long+`"`)
	s := newSite(t)
	s.ok(s.build(s.input(schema, members)))
	s.apply(longName)
	_, err := s.writers.Apply(s.Context(), "people", strings.NewReader(put("di", "Di")+"\n"+longBio))
	if s.refused(err, `"ann"`, "document limit"); !search.HasCode(err, search.LimitExceeded) {
		t.Errorf("the refusal is %#v", err)
	}
	s.sees("", "ann|bo|cy")
	s.apply(longBio, patch("ann", `"name":null`))

	s.ok(s.buildWhile(s.input(schema, "id,name\nbo,Bo\nann,"+long+"\n"), func() { s.apply(longBio) }))
	s.sees("", "bo")
	s.noticed(`["ann"]`)
}
