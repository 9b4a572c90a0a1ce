package export

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/shardfmt"
)

const everyType = `name: people
id: id
as_of: 2026-01-01T00:00:00Z
fields:
  id: {type: int}
  name: {type: text}
  tags: {type: keyword, many: true}
  email: {type: keyword, hidden: true}
  age: {type: int}
  rating: {type: float}
  active: {type: bool}
  seen: {type: time}
graph: {directed: %v}
`

func awkwardPeople() (rows, friendships []string) {
	random := rand.New(rand.NewPCG(1, 2))
	rows = []string{
		`{"id":"007","name":" two\nlines \"and\" \\N <b>","tags":["a|b"," c","[d]"],"email":"NULL","age":-9223372036854775808,"rating":1e-300}`,
		`{"id":"0008","name":"\\N","seen":"0001-01-01T00:00:00Z","active":false,"rating":1.7976931348623157e308}`,
		`{"id":" 9"}`,
	}
	friendships = []string{`{"a":"007","b":" 9"}`, `{"a":"no document","b":"007"}`, `{"a":"007","b":"no document"}`}
	const people = 5000 // more nodes than are read together
	for i := range people {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"name":"山田 %x","tags":["t%d","u"],"email":"m%[1]d@example.com","rating":%[4]v,"active":true,"seen":"2025-03-01T09:30:15.%09d+09:00"}`,
			i, random.Uint32(), i%7, random.Float64(), random.IntN(1e9)))
		friendships = append(friendships, fmt.Sprintf(`{"a":%d,"b":%d}`, i, random.IntN(people)))
	}
	return rows, friendships
}

// build publishes an index, and returns it with its blobs.
func build(t *testing.T, in *folder.Store, schema, documents, friendships string, blocks ...string) (*catalog.Index, []shardfmt.BlobRef) {
	t.Helper()
	_, err := builder.Build(t.Context(), builder.Options{
		Store: in.String(), Schema: schema, Docs: []string{documents}, Edges: []string{friendships}, Blocks: blocks, Shards: 2, AllowShrink: true,
	})
	check(t, err)
	index, err := catalog.Pick(t.Context(), in, "")
	check(t, err)
	head, err := index.Head(t.Context())
	check(t, err)
	return index, head.Blobs()
}

func TestIndexRoundTrip(t *testing.T) {
	rows, friendships := awkwardPeople()
	for _, directed := range []bool{false, true} {
		schema, original, to := writeFile(t, "schema.yaml", fmt.Sprintf(everyType, directed)), newFolder(t), newFolder(t)
		blocked := writeFile(t, "blocks.csv", "from,to", "007,1", "1,007", "no document,2")
		index, want := build(t, original, schema, writeFile(t, "docs.jsonl", rows...), writeFile(t, "edges.jsonl", friendships...), blocked)
		run := exporting(Options{Index: index, ChunkRows: 700})
		wantError(t, run(t.Context(), failingAt(to, 12, false, injected)), "injected")

		// The export stays with the generation that it began on.
		build(t, original, schema, writeFile(t, "docs.jsonl", rows[0]), writeFile(t, "edges.jsonl", friendships[0]), blocked)
		resumeUntilDone(t, 1, to, run)
		wantSame(t, len(stored(t, to, docs)), len(rows))
		_, got := build(t, newFolder(t), schema, to.String(), to.String(), to.String())
		wantSame(t, got, want)
	}
}
