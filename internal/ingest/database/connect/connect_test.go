package connect

import (
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
)

func TestNameHoldsNoSecretAndOutlivesAChangeOfUser(t *testing.T) {
	for location, want := range map[string]string{
		"postgresql://ann:secret@db:5432/app?sslmode=disable&slot=a": "postgres://db:5432/app#people,,blocks",
		"postgres://bob@db:5432/app?password=secret":                 "postgres://db:5432/app#people,,blocks",
		"mariadb://ann:secret@db/app":                                "mysql://db/app#people,,blocks",
		"mongodb://ann:secret@a,b/app?replicaSet=rs":                 "mongodb://a,b/app#people,,blocks",
	} {
		tables, _ := sourcefile.Tables{Docs: "people", Blocks: "blocks"}.Source()
		source, err := Log(location, tables, LogOptions{})
		if err != nil || source.Name() != want {
			t.Errorf("%s: got %v, %v; want %s", location, source, err, want)
		}
	}
}

func TestEndRefusesBeforeItConnects(t *testing.T) {
	index, err := schema.Parse("schema", []byte("{name: people, fields: {name: {type: text}}}"))
	if err != nil {
		t.Fatal(err)
	}
	end := func(location string, tables sourcefile.Tables) error {
		source, err := tables.Source()
		if err != nil {
			return err
		}
		log, err := Log(location, source, LogOptions{})
		if err != nil {
			return err
		}
		if log, err = log.For(index); err != nil {
			return err
		}
		_, err = log.End(t.Context())
		return err
	}
	docs := sourcefile.Tables{Docs: "people"}
	for _, c := range []struct {
		location string
		tables   sourcefile.Tables
		want     string
	}{
		{"postgres://ann:secret@127.0.0.1:1/app", sourcefile.Tables{}, "the option Tables.Docs"},
		{"postgres://ann:secret@127.0.0.1:1/app", sourcefile.Tables{Edges: "e", EdgeColumns: []string{"a", "a"}}, "two different columns"},
		{"postgres://ann:secret@127.0.0.1:1/app?slot=A'b", docs, "a slot's name"},
		{"postgres://ann:secret/x@127.0.0.1:1/app", docs, "not a URL"},
		{"mongodb://ann:secret@127.0.0.1:1/app", sourcefile.Tables{Edges: "e"}, "the option EdgeColumns"},
	} {
		if err := end(c.location, c.tables); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q and no password", c.location, err, c.want)
		}
	}
}

func TestQueriesQuoteNames(t *testing.T) {
	source, _ := sourcefile.Tables{Docs: "crm.a`b", Edges: "e", EdgeColumns: []string{"x", "y"}, Blocks: "b", BlockColumns: []string{"who", "whom"}}.Source()
	docs, edges, blocks := Queries("mysql://db/app", source)
	want := "SELECT * FROM `crm`.`a``b`; SELECT `x`, `y` FROM `e`; SELECT `who`, `whom` FROM `b`"
	if got := docs + "; " + edges + "; " + blocks; got != want {
		t.Errorf("got %s", got)
	}
}

func TestMalformedURLsAreNotQuoted(t *testing.T) {
	for _, location := range []string{
		"postgres://me:hunter2/x@db/app", "mysql://me:hunter2?@db/app", "mongodb://me:hunter2#@db/app",
		"postgres://me:hunter2%@db/app", "postgres://me:hunter2", "mysql://db/app?hunter2",
		"mysql://me:hunter2@tcp(db:3306)/app", "postgres://me:hunter2@127.0.0.1:1/app?sslmode=bogus",
	} {
		_, err := Snapshot(t.Context(), location, database.Options{})
		if err == nil || strings.Contains(err.Error()+database.Redact(location), "hunter2") {
			t.Errorf("%s: got %v, shown as %s", location, err, database.Redact(location))
		}
	}
}

func TestAnotherClientsTLSParameterIsExplained(t *testing.T) {
	_, err := Snapshot(t.Context(), "mysql://me@127.0.0.1:1/app?useSSL=true", database.Options{})
	if err == nil || !strings.Contains(err.Error(), "in place of useSSL write ssl-mode") {
		t.Errorf("got %v", err)
	}
}
