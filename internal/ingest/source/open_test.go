package source

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

func gzipOf(t *testing.T, content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := io.WriteString(w, content); errors.Join(err, w.Close()) != nil {
		t.Fatal("compressing failed")
	}
	return out.String()
}

func zstdOf(t *testing.T, content string) string {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	return string(w.EncodeAll([]byte(content), nil))
}

func TestCompression(t *testing.T) {
	for extension, compress := range map[string]func(*testing.T, string) string{".gz": gzipOf, ".zst": zstdOf} {
		first := compress(t, "id,name\n1,[a]\n")
		joined := first + compress(t, "2,b\n")
		for _, name := range []string{"a.csv" + extension, "unnamed"} {
			if got, err := readAll(t, people, Options{}, write(t, name, joined)); err != nil || !slices.Equal(got, []string{"1 name=[a]", "2 name=b"}) {
				t.Errorf("%s as %s: got %q, %v", extension, name, got, err)
			}
		}
		for size := range len(joined) {
			_, err := readAll(t, people, Options{}, write(t, "a.csv"+extension, joined[:size]))
			if size != len(first) && (!strings.Contains(fmt.Sprint(err), "the compressed data is cut short") || !strings.Contains(err.Error(), "a.csv")) {
				t.Errorf("%s cut to %d of %d bytes: got %v", extension, size, len(joined), err)
			}
		}
		damaged := strings.Replace(first, first[len(first)-6:], "zzzzzz", 1)
		if _, err := readAll(t, people, Options{}, write(t, "a.csv"+extension, damaged)); err == nil {
			t.Errorf("%s: a wrong checksum passed", extension)
		}
	}
}

func TestEncodingAndColumns(t *testing.T) {
	const yamada = "\x8eR\x93c"
	for _, c := range []struct {
		options       Options
		content, want string
	}{
		{Options{Encoding: "Shift_JIS"}, "id,name\n1," + yamada + "\x83\\\n", "1 name=山田ソ"},
		{Options{Encoding: "shift_jis"}, "\ufeffid,name\n1,山\n", "1 name=山"},
		{Options{Encoding: "windows-1252"}, "id,name\n1,Zo\xeb\n", "1 name=Zoë"},
		{Options{Encoding: "utf-16le"}, "i\x00d\x00\n\x00\x71\x5c", "山"},
		{Options{Encoding: "utf-8"}, "id,name\n1," + yamada, "the option Encoding"},
		{Options{}, "id,name\n1," + yamada, "the option Encoding"},
		{Options{Encoding: "shift_jis"}, "id,name\n1,あ\n", ":2: " + errUndecodable.Error()},
		{Options{Encoding: "shift_jis"}, "\ufeffid,name\n1,\ufffd\n", "1 name=\ufffd"},
		{Options{Encoding: "shift_jis"}, `{"file":"a","line":2,"cause":"","row":"1,山田","delimiter":",","columns":["id","name"]}`, "1 name=山田"},
		{Options{Encoding: "klingon"}, "id\n1\n", `the option Encoding "klingon" is not known`},
		{Options{Columns: []string{"age", " id"}}, "30,a\n31,b\n", "a age=30; b age=31"},
		{Options{Columns: []string{"id", "", "", "age"}}, "a,x,y,30\n", "a age=30"},
		{Options{Columns: []string{"id", "name"}}, "id,name\n1,a\n", "repeats the header"},
		{Options{Columns: []string{"name", "age"}}, "a,1\n", `no column "id"`},
		{Options{Columns: []string{"id", "age"}}, "a,1,2\n", "more cells"},
	} {
		docs, err := readAll(t, people, c.options, write(t, "a.csv", c.content))
		if got := strings.Join(docs, "; "); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %q, %v; want %s", c.content, got, err, c.want)
		}
	}
}

func TestParquetFromEveryPlace(t *testing.T) {
	type person struct {
		ID   int64    `parquet:"id"`
		Tags []string `parquet:"tags,list"`
	}
	var rows []person
	var want []string
	for i := range 30000 {
		rows = append(rows, person{int64(i), []string{"tea", fmt.Sprint(i)}})
		want = append(want, fmt.Sprintf("%d tags=tea tags=%[1]d", i))
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(7000)); err != nil {
		t.Fatal(err)
	}
	content, bucket := file.String(), newBucket(t)
	put(t, bucket, map[string]string{"a.parquet": content})
	for _, location := range []string{write(t, "part-0", content), write(t, "a.parquet.gz", gzipOf(t, content)), bucket} {
		var progress int64
		got, err := readAll(t, people, Options{Progress: func(n int64) { progress += n }}, location)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d documents differ from those written: %v", location, len(got), err)
		}
		if size, err := new(Snapshot).Size(t.Context(), Documents, []string{location}); err != nil || size != progress {
			t.Errorf("%s: size %d (%v), but progress %d", location, size, err, progress)
		}
	}
	for _, size := range []int{0, 4, len(content) - 1} {
		if _, err := readAll(t, people, Options{}, write(t, "a.parquet", content[:size])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("cut to %d bytes: got %v", size, err)
		}
	}
}

func TestEachObject(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "id,,name\n007,x,\"a\n\"\"b\"\n2,y,\\N\n", `{"id":"007","name":"a\n\"b"}{"id":"2","name":null}`},
		{"a.jsonl", " {\"id\": 1.0, \"a\":{\"b\":[2]}}\r\n", `{"id": 1.0, "a":{"b":[2]}}`},
		{"a.json", "[{\r\n  \"id\": 1,\r\n  \"a\": \" b \"\r\n}]", `{"id": 1,"a": " b "}`},
		{"a.csv", "id,a,a\n1,2,3\n", `called "a"`},
		{"a.jsonl", "{\"a\":\"\xff\"}", `a.jsonl:1: field "a"`},
	} {
		var got []byte
		err := Options{}.EachObject(t.Context(), []string{write(t, c.name, c.content)}, func(object []byte, _ *rowfmt.Layout) error {
			got = append(got, object...)
			return nil
		})
		if err == nil && string(got) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %s, %v; want %s", c.content, got, err, c.want)
		}
	}
}

// cutRows ends as a driver reports a lost connection.
type cutRows struct{}

func (cutRows) Next() ([]byte, error) { return nil, fmt.Errorf("receiving: %w", io.EOF) }

func TestLostConnectionIsNotAnEnd(t *testing.T) {
	rows := &objectRows{name: "db", rows: cutRows{}, progress: func([]byte) {}}
	if err := new(Options).eachRow(t.Context(), &input{rows: rows}, nil, nil); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}
