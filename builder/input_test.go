package builder

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRejectsNeverOverwriteAFileOfAFolderOrPattern(t *testing.T) {
	o := people(t, peopleSchema)
	docs, edges := o.Docs[0], o.Edges[0]
	o.Docs, o.Edges, o.MaxRejects = []string{filepath.Dir(docs)}, []string{filepath.Join(filepath.Dir(edges), "*.csv")}, 1
	for _, o.Rejects = range []string{docs, edges, o.Schema} {
		if _, err := Build(t.Context(), o); err == nil || !strings.Contains(err.Error(), "would overwrite") || len(must(os.ReadFile(o.Rejects))) == 0 {
			t.Errorf("rejects to %s: got %v", o.Rejects, err)
		}
	}
}

func TestNewRejectsAreNotReadAsEdges(t *testing.T) {
	o := people(t, peopleSchema)
	folder := filepath.Dir(o.Edges[0])
	o.Docs, o.Edges = []string{file(t, "docs.csv", "id,name,age\n1,a,old\n2,b,3\n")}, []string{folder}
	o.MaxRejects, o.Rejects = 1, filepath.Join(folder, "rejects.jsonl")
	o.Notice = func(notice string) {
		if strings.Contains(notice, "rejects.jsonl") {
			t.Errorf("the rejects were read: %s", notice)
		}
	}
	if r := must(Build(t.Context(), o)); r.Documents != 1 || r.Rejected != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestDatabaseOptionsAreCheckedBeforeConnecting(t *testing.T) {
	const url = "postgres://me:hunter2@db.invalid/people"
	for want, change := range map[string]func(*Options){
		"the option DocsQuery must say":     func(o *Options) { o.Docs = []string{url} },
		"the option EdgesQuery must say":    func(o *Options) { o.Edges = []string{url} },
		"of a database in the option Edges": func(o *Options) { o.EdgesQuery = "select 1" },
		"the option RowsPerSecond":          func(o *Options) { o.RowsPerSecond = -1 },
	} {
		o := people(t, peopleSchema)
		change(&o)
		if _, err := Build(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
