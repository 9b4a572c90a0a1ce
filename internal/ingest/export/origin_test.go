package export

import (
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

const renaming = `name: people
id: user.key
as_of: 2026-01-01T00:00:00Z
fields:
  name: {type: text, from: Full Name}
  exact: {type: keyword, from: Full Name}
  town: {type: keyword, from: name}
  label: {type: name, from: [name, Full Name]}
  height: {type: float}
  weight: {type: float, format: decimal_comma}
  born: {type: time, format: dmy}
  seen: {type: time, from: at, format: epoch_ms}
`

func TestExportsBuildAsTheirSource(t *testing.T) {
	schema := writeFile(t, "schema.yaml", renaming)
	documents := writeFile(t, "a.csv",
		"user.key;Full Name;name;height;weight;born;at",
		`1 ; Ann ;" Kobe";1,8;70,125;01/02/2000;1767323045000`,
		"2;Bo;Nara;1,750;;;",
		"3;;;;;;")
	// Only the documents show that the first row is no header.
	friendships := writeFile(t, "edges.csv", "1,9", "2,3")
	index, want := build(t, newFolder(t), schema, documents, friendships)

	first := newFolder(t)
	check(t, exporting(Options{Docs: Input{Locations: []string{documents}}, Edges: Input{Locations: []string{friendships}}})(t.Context(), first))
	_, got := build(t, newFolder(t), schema, first.String(), first.String())
	wantSame(t, got, want)

	again := Input{Locations: []string{first.String()}}
	for _, o := range []Options{{Index: index}, {Docs: again, Edges: again}} {
		to := newFolder(t)
		check(t, exporting(o)(t.Context(), to))
		_, got := build(t, newFolder(t), schema, to.String(), to.String())
		wantSame(t, got, want)
	}
}

func TestExportsKeepWeights(t *testing.T) {
	schema := writeFile(t, "schema.yaml", "name: people", "fields: {name: {type: text}}")
	documents := writeFile(t, "a.csv", "id,name", "1,Ann")
	// The first chunk has only weights of 1, and the heavier of the repeats is in another.
	friendships := writeFile(t, "edges.csv", "n;a;b", ";1;2", "1;2;3", "1 200;3;4", "7;2;1", "3;4;3")
	_, plain := build(t, newFolder(t), schema, documents, writeFile(t, "plain.csv", "1,2", "2,3", "3,4"))
	direct := newFolder(t)
	_, err := builder.Build(t.Context(), builder.Options{
		Store: direct.String(), Schema: schema, Docs: []string{documents}, Edges: []string{friendships}, EdgeWeight: "n", Shards: 2,
	})
	check(t, err)
	index, err := catalog.Pick(t.Context(), direct, "")
	check(t, err)
	head, err := index.Head(t.Context())
	check(t, err)
	want := head.Blobs()
	if slices.Equal(want, plain) {
		t.Fatal("the weights left no trace in the blobs")
	}

	files := Input{Locations: []string{friendships}}
	for seed, o := range []Options{
		{Edges: files, Files: source.Options{EdgeWeight: "n"}},
		{Edges: files, Files: source.Options{EdgeWeight: "n", EdgeColumns: []string{"b", "a"}}},
		{Index: index},
	} {
		o.ChunkRows = 2
		first, copied := newFolder(t), newFolder(t)
		resumeUntilDone(t, uint64(seed), first, exporting(o))
		check(t, exporting(Options{Edges: Input{Locations: []string{first.String()}}, ChunkRows: 2})(t.Context(), copied))
		for _, export := range []string{first.String(), copied.String()} {
			_, got := build(t, newFolder(t), schema, documents, export)
			wantSame(t, got, want)
		}
	}
}

func TestExportKeepsAmbiguity(t *testing.T) {
	to := newFolder(t)
	check(t, exporting(Options{Docs: Input{Locations: []string{writeFile(t, "a.csv", "user.key;height", "1;1.234")}}})(t.Context(), to))
	_, err := builder.Build(t.Context(), builder.Options{Store: t.TempDir(), Schema: writeFile(t, "schema.yaml", renaming), Docs: []string{to.String()}})
	wantError(t, err, `"1.234" is ambiguous`)
}

func TestChunksCountAsOneFile(t *testing.T) {
	to := newFolder(t)
	rows := writeFile(t, "a.jsonl", `{"id":1}`, `{"id":2,"a":1}`, `{"id":3}`)
	check(t, exporting(Options{Docs: Input{Locations: []string{rows}}, ChunkRows: 1})(t.Context(), to))
	var said string
	_, err := pipeline.Check(t.Context(), pipeline.Options{
		Schema: writeFile(t, "schema.yaml", "name: a", "fields: {a: {type: int}, b: {type: int}}"),
		Docs:   []string{to.String()}, Notice: func(s string) { said += s },
	})
	check(t, err)
	_, absent, _ := strings.Cut(said, "will be missing: ")
	wantSame(t, absent, `"b"`)
}
