package tsute_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/testkit/fuzztest"
	"github.com/tsute-search/tsute/shardfmt"
)

const fuzzSchema = `name: people
as_of: 2026-06-01
fields:
  name: {type: name, weight: 2}
  bio: {type: name}
  tags: {type: keyword, many: true, searchable: true}
  age: {type: int}
  rating: {type: float}
  active: {type: bool}
  seen: {type: time}
synonyms: [[nan, ann]]
ranking:
  signals: [{field: seen, half_life: 30d}, {field: rating, half: 2}, {field: age, half: 9}, {field: _degree, half: 4}]
  boosts: [{same: tags}]
visibility: active = true OR _friend
partition: {by: seen, every: year}
retention: {field: seen, keep: 450d}
`

func fuzzDocument(id, age int) string {
	return fmt.Sprintf(`{"id":%d,"name":"ann lee%[1]d","bio":"山田 annette","tags":["a","t%d"],"age":%d,"rating":%[2]d.5,"active":%[4]t,"seen":"2025-%02[5]d-01"}`, id, id%3, age, id%5 != 0, 1+id%12)
}

// fuzzChanges has every kind of change, on people from one on.
func fuzzChanges(n int) string {
	return fmt.Sprintf(`{"op":"put","doc":%s}
{"op":"patch","doc":{"id":1,"age":%[2]d,"rating":null}}
{"op":"delete","id":%[2]d}
{"op":"link","from":1,"to":%[3]d}
{"op":"unlink","from":%[2]d,"to":1}
{"op":"block","from":%[3]d,"to":2}`, fuzzDocument(n, -300), n+1, 100+n)
}

var fuzzRequests = []search.Request{
	{Query: "ann", Viewer: "1", Facets: []string{"tags", "age", "active"}, Highlight: true, Explain: true, Limit: new(50)},
	{Viewer: "1", Facets: []string{"tags", "age", "active"}, FacetQuery: "T", Stats: []string{"age", "rating", "seen", "_mutual"}, Limit: new(0)},
	{Query: `"nn le" 山田 -lee7 OR a`, Viewer: "2", Limit: new(2)},
	{Query: "nan leeann yamadaanne", Viewer: "1", Highlight: true, Explain: true},
	{Query: "anettte OR 田 annette山", SearchIn: []string{"bio", "tags"}, Unrestricted: true, Highlight: true, Explain: true},
	{Query: "anette", Viewer: "1", Highlight: true, Explain: true},
	{Query: "annette t1", Match: search.Strict, Viewer: "1", Highlight: true},
	{Query: "ann lee2", Unrestricted: true},
	{Filter: "age > 3 AND tags IN [a, t1] AND id != 9 OR _friend", Viewer: "1", Sort: []string{"rating:desc", "seen"}, Limit: new(3)},
	{Sort: []string{"age"}, Unrestricted: true, Limit: new(3)},
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fuzzStore returns an index that has deletions, blocks and layers.
func fuzzStore(f *testing.F) (folder string) {
	file := func(text string) string {
		path := filepath.Join(f.TempDir(), "input")
		check(f, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	docs, edges := "", "from,to\n"
	for id := range 24 {
		docs += fuzzDocument(id, 20*id) + "\n"
		edges += fmt.Sprintf("%d,%d\n%[1]d,%[3]d\n", id, (id+1)%24, id/2)
	}
	folder = f.TempDir()
	_, err := builder.Build(f.Context(), builder.Options{
		Store: folder, Schema: file(fuzzSchema), Docs: []string{file(docs)}, Edges: []string{file(edges)}, Blocks: []string{file("from,to\n1,9\n8,2\n")},
	})
	check(f, err)
	w, err := writer.Open(f.Context(), writer.Options{Store: folder})
	check(f, err)
	defer w.Close()
	_, err = w.Apply(f.Context(), "people", strings.NewReader(strings.SplitN(fuzzChanges(3), "\n", 2)[1]))
	check(f, err)
	return folder
}

func blobRefs(m *shardfmt.Manifest) []*shardfmt.BlobRef {
	s := &m.Shards[0].Segments[0]
	return []*shardfmt.BlobRef{&s.Index, &s.Attributes, &s.Scores, &s.Documents, &s.Deletions, &m.Graph.Pieces[0], &m.Graph.Layers[0], &m.Blocks.Pieces[0], &m.Blocks.Layers[0]}
}

// spoilRecords spoils documents before they are compressed, which a change to their
// blob would seldom survive.
func spoilRecords(t *testing.T, folder string, segment shardfmt.SegmentRef, script []byte) ([]byte, shardfmt.BlobRef) {
	_, cache := openIndex(t, folder)
	var areas [][]byte
	var records []shardfmt.Record
	segment.Deleted = 0
	check(t, cache.EachRecord(t.Context(), "people", segment, nil, func(rec shardfmt.Record) error {
		rec = bytes.Clone(rec)
		areas, records = append(areas, rec), append(records, rec)
		return nil
	}))
	fuzztest.Edit(areas, script)
	var out bytes.Buffer
	ref, err := shardfmt.WriteDocuments(&out, records)
	check(t, err)
	return out.Bytes(), ref
}

func openIndex(t *testing.T, dir string) (*catalog.Index, *blobs.Cache) {
	s, err := folder.Open(dir)
	check(t, err)
	index, err := catalog.Open(s, "people")
	check(t, err)
	cache := blobs.NewCache(s, blobs.Options{})
	t.Cleanup(func() { check(t, cache.Close()) })
	return index, cache
}

// readBlob returns the bytes of a blob, whether it has a file of its own or lies in a pack.
func readBlob(t *testing.T, folder string, ref shardfmt.BlobRef) []byte {
	file, err := os.ReadFile(filepath.Join(blobFolder(folder), ref.Name))
	check(t, err)
	stored := file[ref.Offset:][:cmp.Or(ref.Deflated, ref.Size)]
	blob, err := ref.DecodeTail(ref.Name, stored)
	check(t, err)
	return blob
}

// spoilStore makes nonsense of one of blobRefs or, past those, of the records.
func spoilStore(t *testing.T, folder string, victim int, script []byte) *shardfmt.Manifest {
	m, path := readManifest(t, folder)
	refs := blobRefs(m)
	var data []byte
	var ref *shardfmt.BlobRef
	if segment := &m.Shards[0].Segments[0]; victim == len(refs) {
		ref = &segment.Documents
		data, *ref = spoilRecords(t, folder, *segment, script)
	} else {
		ref = refs[victim]
		data, ref.Sum = fuzztest.Spoil(readBlob(t, folder, *ref), script)
	}
	*ref = shardfmt.BlobRef{Name: "1-spoilt", Size: ref.Size, Tail: ref.Tail, Sum: ref.Sum}
	file, err := shardfmt.EncodeManifest(m)
	check(t, errors.Join(err, os.WriteFile(filepath.Join(blobFolder(folder), ref.Name), data, 0o600), os.WriteFile(path, file, 0o600)))
	return m
}

func readManifest(t testing.TB, folder string) (m *shardfmt.Manifest, path string) {
	path = filepath.Join(folder, "people", "manifest.json")
	file, err := os.ReadFile(path)
	check(t, err)
	m, err = shardfmt.DecodeManifest(path, file)
	check(t, err)
	return m, path
}

// With one blob of nonsense behind valid checksums, verification, searches, a batch and a
// compaction each give an answer, say what is damaged, or report the failed bounds check
// as a bug, which only a faulty writer could cause. None takes the process down.
func FuzzStore(f *testing.F) {
	whole := fuzzStore(f)
	m, _ := readManifest(f, whole)
	victims := len(blobRefs(m)) + 1
	fuzztest.Run(f, fuzztest.Scripts(victims), 20, func(t *testing.T, input []byte) {
		victim, script := fuzztest.Victim(input, victims)
		ctx, folder := t.Context(), t.TempDir()
		check(t, os.CopyFS(folder, os.DirFS(whole)))
		judge := func(work string, err error) {
			if bug, ok := errors.AsType[*shardfmt.BugError](err); ok && len(script) > 0 {
				if _, ok := bug.Panic.(runtime.Error); ok {
					return
				}
			}
			if err != nil && (len(script) == 0 || !errors.Is(err, shardfmt.ErrCorrupt) && !errors.Is(err, shardfmt.ErrTooNew) && !errors.Is(err, shardfmt.ErrTooOld)) {
				t.Errorf("%s: %v", work, err)
			}
		}
		index, cache := openIndex(t, folder)
		for _, ref := range spoilStore(t, folder, victim, script).Blobs() {
			judge("verify", cache.Verify(ctx, "people", ref))
		}

		ask := openEngine(t, folder)
		for _, r := range fuzzRequests {
			page, err := ask(r)
			if err == nil && page.Next != "" {
				r.Cursor = page.Next
				page, err = ask(r)
			}
			if judge("search", err); err == nil {
				_, err = json.Marshal(page)
				judge("answer", err)
			}
		}

		writers, err := writer.Open(ctx, writer.Options{Store: folder})
		check(t, err)
		defer writers.Close()
		_, err = writers.Apply(ctx, "people", strings.NewReader(fuzzChanges(10)))
		judge("batch", err)
		_, err = compact.Run(ctx, index, compact.Options{})
		judge("compaction", err)
	})
}
