package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func newBucket(t *testing.T) string {
	backend := s3mem.New()
	if err := backend.CreateBucket("people"); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	storetest.UseEndpoint(t, server.URL)
	return "s3://people"
}

func put(t *testing.T, root string, files map[string]string) {
	t.Helper()
	s, err := storage.Open(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	for key, content := range files {
		if err := s.Put(t.Context(), key, strings.NewReader(content), int64(len(content))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLocations(t *testing.T) {
	chunk, edges := zstdOf(t, `{"id":"exported"}`), zstdOf(t, `{"from":"x","to":"y"}`)
	listed := func(name string, bytes int) string {
		return fmt.Sprintf(`{"chunks":[{"name":%q,"rows":1,"bytes":%d}]}`, name, bytes)
	}
	files := map[string]string{
		"in/b.csv": "age,id\n2,b\n", "in/a.jsonl": `{"id":"a"}`, "in/c/d.csv.gz": gzipOf(t, "id,name\nd,D\n"), "in/c.csv": "id\nc\n",
		"in/_SUCCESS": "done", "in/.b.csv.crc": "\x00", "in/_temporary/0/e.csv": "id\ne\n", "in/~$b.csv": "\x00",
		"inner.csv": "id\ninner\n", "odd[1].csv": "id\nodd\n", "marks/_SUCCESS": "", "delta/_delta_log/0.json": "{}",
		"out/1/" + manifest.Key: `{"version":1,"docs":` + listed("d.zst", len(chunk)) + `,"edges":` + listed("e.zst", len(edges)) + "}",
		"out/1/d.zst":           chunk, "out/1/e.zst": edges, "out/1/stray.zst": chunk,
		"short/" + manifest.Key: `{"version":1,"docs":` + listed("d.zst", 1) + "}", "short/d.zst": chunk,
		"edges/" + manifest.Key:       `{"version":1,"edges":{}}`,
		"running/" + manifest.PlanKey: "{}", "running/d.zst": chunk,
	}
	for _, root := range []string{t.TempDir(), newBucket(t)} {
		put(t, root, files)
		for location, want := range map[string]string{
			"in": "a; b age=2; c; d name=D", "in/": "a; b age=2; c; d name=D", "in/b.csv": "b age=2",
			"in/*.csv": "b age=2; c", "in/[ab].*": "a; b age=2", "*/?": "d name=D; exported", "in/*/*": "d name=D", "in/?": "d name=D",
			"in/_temp*": "e", "odd[1].csv": "odd", "out/1": "exported", "out": "exported", "out/*": "exported",
		} {
			got, err := readAll(t, people, Options{}, root+"/"+location)
			if err != nil || strings.Join(got, "; ") != want {
				t.Errorf("%s/%s: got %q, %v; want %s", root, location, got, err, want)
			}
		}
		for location, want := range map[string]string{
			"in/*.tsv": "matches", "in/**/*.csv": "name a folder", "absent.csv": "absent.csv", "marks": "holds no files",
			"delta": "Delta table", "running": "unfinished", "short": "damaged", "edges": "holds no documents",
		} {
			if _, err := readAll(t, people, Options{}, root+"/"+location); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s/%s: got %v, want %s", root, location, err, want)
			}
		}
		if got, err := allEdges(t, Options{}, root+"/out"); err != nil || got != "x>y " {
			t.Errorf("%s: the export's edges are %q, %v", root, got, err)
		}
	}
}

func allEdges(t *testing.T, o Options, locations ...string) (edges string, err error) {
	err = ReadEdges(t.Context(), locations, o, func(string) (bool, error) { return false, nil }, func(from, to []byte, _ uint16) error {
		edges += fmt.Sprintf("%s>%s ", from, to)
		return nil
	})
	return edges, err
}

func TestLargeObjectIsReadInRanges(t *testing.T) {
	bucket := newBucket(t)
	const rows = 16<<20>>16 + 50 // more than one request reads
	content := "id,x\n" + strings.Repeat("1,"+strings.Repeat("x", 1<<16)+"\n", rows)
	put(t, bucket, map[string]string{"a.csv": content})
	if got, err := readAll(t, people, Options{}, bucket+"/a.csv"); err != nil || len(got) != rows {
		t.Errorf("read %d of %d rows: %v", len(got), rows, err)
	}

	replacement := map[string]string{"a.csv": content + "2,y\n"}
	err := ReadDocuments(t.Context(), []string{bucket + "/a.csv"}, people, Options{}, func(*schema.Document) error {
		if replacement != nil {
			put(t, bucket, replacement)
		}
		replacement = nil
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "replaced during the read") {
		t.Errorf("replacing the object gave %v", err)
	}
}

func TestSnapshotKeepsItsFiles(t *testing.T) {
	first := write(t, "a.csv", "id\n1\n")
	folder := filepath.Dir(first)
	var s Snapshot
	if size, err := s.Size(t.Context(), Documents, []string{folder}); err != nil || size != 5 {
		t.Fatalf("size %d, %v", size, err)
	}
	put(t, folder, map[string]string{"b.csv": "id\n2\n"})
	if got, err := readAll(t, people, Options{Snapshot: &s}, folder); err != nil || !slices.Equal(got, []string{"1"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for name, want := range map[string]bool{"a.csv": true, "b.csv": false} {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || s.Includes(info) != want {
			t.Errorf("%s: included is not %v (%v)", name, want, err)
		}
	}
}

// pipeToStdin leaves the pipe open after the content.
func pipeToStdin(t *testing.T, content []byte) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	before := os.Stdin
	os.Stdin = r
	t.Cleanup(func() { os.Stdin, _, _ = before, w.Close(), r.Close() })
	if _, err := w.Write(content); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestStandardInput(t *testing.T) {
	pipeToStdin(t, []byte(gzipOf(t, "id\tage\n1\t2\n"))).Close()
	var s Snapshot
	if size, err := s.Size(t.Context(), Documents, []string{write(t, "a.csv", "id\n"), "-"}); err != nil || size != 0 {
		t.Errorf("a pipe has size %d, %v", size, err)
	}
	if got, err := readAll(t, people, Options{Snapshot: &s}, "-"); err != nil || !slices.Equal(got, []string{"1 age=2"}) {
		t.Errorf("got %q, %v", got, err)
	}
	_, asEdges := allEdges(t, Options{Snapshot: &s}, "-")
	_, twice := readAll(t, people, Options{}, "-", "-")
	for _, err := range []error{asEdges, twice} {
		if err == nil || !strings.Contains(err.Error(), "only once") {
			t.Errorf("a second read gave %v", err)
		}
	}
}

func TestCancelInterruptsAQuietPipe(t *testing.T) {
	pipeToStdin(t, bytes.Repeat([]byte("id\n"), 10))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Options{Progress: func(int64) { cancel() }}.EachObject(ctx, []string{"-"}, func([]byte, *rowfmt.Layout) error { return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
