package source

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/files"
)

var people = &schema.Schema{ID: "id", Fields: []schema.Field{
	{Name: "name", Type: schema.Text},
	{Name: "region", Type: schema.Keyword},
	{Name: "tags", Type: schema.Keyword, Many: true, Separator: "|"},
	{Name: "age", Type: schema.Int},
	{Name: "active", Type: schema.Bool},
	{Name: "seen", Type: schema.Time},
}}

func write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// readAll returns each document as "id field=value field=value".
func readAll(t *testing.T, s *schema.Schema, o Options, paths ...string) (docs []string, err error) {
	err = ReadDocuments(t.Context(), paths, s, o, func(d *schema.Document) error {
		text := d.ID
		for i, f := range s.Fields {
			for _, v := range d.Values[i] {
				value := f.Type.Decode(v)
				if moment, ok := value.(time.Time); ok {
					value = moment.Format(time.RFC3339)
				}
				text += fmt.Sprintf(" %s=%v", f.Name, value)
			}
		}
		docs = append(docs, text)
		return nil
	})
	return docs, err
}

func TestDocuments(t *testing.T) {
	for _, c := range []struct {
		name, content string
		want          []string
	}{
		{"types.csv", "seen,active,age,id\n2026-01-02 03:04:05+09,t,31.0,007\n", []string{"007 age=31 active=true seen=2026-01-01T18:04:05Z"}},
		{"types.jsonl", `{"id":9223372036854775809,"age":"31","active":0,"region":1.50,"name":"\u5c71\n"}`, []string{"9223372036854775809 name=山\n region=1.50 age=31 active=false"}},
		{"missing.csv", "id,name,region,tags,age,seen\n1,,\\N,{},NULL, \n2,NULL,NULL,[],\\N,\"\"\n", []string{"1", "2 name=NULL region=NULL"}},
		{"missing.jsonl", `{"id":1,"name":"","region":[],"tags":[null,""],"age":null,"seen":"NULL"}`, []string{"1"}},
		{"reordered.jsonl", "{\"id\":1,\"age\":2}\r\n\r\n{\"x\":{\"id\":9},\"name\":\"n\",\"id\":3}\r\n", []string{"1 age=2", "3 name=n"}},
		{"array.json", "\ufeff [\n{\"id\":1,\n\"tags\":[\"a|b\",2]} , {\"id\":2,\"tags\":\"a|b\"}]\n", []string{"1 tags=a|b tags=2", "2 tags=a tags=b"}},
		{"lists.tsv", "id\ttags\n1\t b | a ||b\n2\t{a, \"b,\\\"c\",NULL,\"NULL\"}\n3\t[\"a\", \"b\"]\n4\t[new]|[hot]\n", []string{"1 tags=b tags=a", `2 tags=a tags=b,"c tags=NULL`, "3 tags=a tags=b", "4 tags=[new] tags=[hot]"}},
		{"windows.csv", "\ufeff\"id\",name\r\n1,\"a\r\nb\"\r\n,\r\n2,c\r\n", []string{"1 name=a\r\nb", "2 name=c"}},
		{"joined.jsonl", "\ufeff{\"id\":1}\n\ufeff\n\ufeff{\"id\":2}\n", []string{"1", "2"}},
		{"joined", "\ufeff\ufeff[{\"id\":1}]", []string{"1"}},
		{"joined16.csv", "\xff\xfei\x00d\x00\n\x00\xff\xfe1\x00", []string{"1"}},
		{"wide.csv", "id,region,tags\n\u30001\u00a0, \\N,\u3000\n", []string{"1"}},
		{"utf16.csv", "\xff\xfei\x00d\x00\n\x00\x71\x5c", []string{"山"}},
		{"mac.csv", "id,name\r1,\"a\nb\"\r2,c", []string{"1 name=a\nb", "2 name=c"}},
		{"padded.csv", "id, region, name\n1, tokyo , \"a, b\"\n", []string{"1 name=a, b region=tokyo"}},
		{"inches.csv", "id,name\n1,5\" disk\n", []string{`1 name=5" disk`}},
		{"bare.tsv", "id\tname\n1\t\"Al\" Y\n2\t\"open\n3\tshut\"\n4\t\"\n", []string{`1 name="Al" Y`, `2 name="open`, `3 name=shut"`, `4 name="`}},
		{"quoted.tsv", "id\tname\n1\t\"a \"\"b\"\"\nc\"\n", []string{"1 name=a \"b\"\nc"}},
		{"tabs.txt", "id\tname\n1\ta,b\n", []string{"1 name=a,b"}},
		{"empty.csv", "", nil},
		{"empty.json", "[ ]", nil},
	} {
		got, err := readAll(t, people, Options{}, write(t, c.name, c.content))
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.name, err, diff)
		}
	}
}

func TestDocumentErrors(t *testing.T) {
	long := strings.Repeat
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "id,name,age\n1,\"a\nb\",1\n\n2,c,old\n", `:5: field "age": "old" is not a whole number`},
		{"a.csv", "id,age\n1,NaN\n", `:2: field "age": "NaN"`},
		{"a.csv", "id,age\n1,\x1b[2J\n", `"\x1b[2J"`},
		{"a.csv", "id,name\n,a\n", `:2: field "id": "" is missing`},
		{"a.csv", "id,name\n1,a,b\n", ":2: the row has more cells than the table has columns"},
		{"a.csv", "id,name\nid,name\n", ":2: the row repeats the header"},
		{"a.csv", "\ufeffid,name\n1,a\n\ufeffid,name\n", ":3: the row repeats the header"},
		{"a.csv", "id,name\n1,a\nName, id\nb,2\n", ":3: the row repeats the header"},
		{"a.csv", "id,name\n1,\"a\n2,b\n", ":2: a quoted cell is never closed"},
		{"a.csv", "id,name\n1,\"a\"b\n", ":2: text follows a closing quote"},
		{"a.csv", "id,name\n1,\x8eR\n", `:2: field "name": "\x8eR" is not valid UTF-8`},
		{"a.csv", "key;name\n1;a\n", `:1: the header has no column "id", only "key", "name"; name the id's`},
		{"a.csv", "id,age,age\n", `two columns called "age"`},
		{"a.csv", "id,tags\n1,\"['a', 'b']\"\n", "not a valid JSON array"},
		{"a.csv", "id,tags\n1,{{a}}\n", "not a valid PostgreSQL array"},
		{"a.csv", "id\n" + long("x", 256) + "\n" + long("x", 257), ":3: field \"id\": \"" + long("x", 80) + "\"… is longer than the id limit"},
		{"a.csv", "id,tags\n1," + long("x", 1024) + "\n2,a|" + long("x", 1025), `:3: field "tags"`},
		{"a.csv", "id,name\n1," + long("x", 1<<20-2) + "\n2," + long("x", 1<<20-1), ":3: the row is longer than the document limit"},
		{"a.csv", "id,name\n1," + long("x", schema.MaxRowBytes), ":2: the row is longer than the document limit"},
		{"a.csv.gz", "\x1f\x8b\x08\x00", "compressed"},
		{"a.jsonl", "{\"id\":1}\n{\"name\":\"a\"}", `:2: the row has no "id"`},
		{"a.json", `{"count": 1, "data": [ {"id": 1} ]}`, `if the rows are those in "data"`},
		{"a.jsonl", "{\"id\":1}\n[1]", ":2: the row is not a JSON object"},
		{"a.jsonl", "// note\n{\"id\":1}", ":1: the row is not a JSON object"},
		{"a.jsonl", `{"id":" "}`, `field "id": " " is missing`},
		{"a.jsonl", `{"id":true}`, "not an id"},
		{"a.jsonl", `{"id":1,"id":2}`, "a second value"},
		{"a.jsonl", `{"id":1,"age":NaN}`, `:1: not valid JSON at "age"`},
		{"a.jsonl", `{"id":1,"region":["a"]}`, "many: true"},
		{"a.jsonl", `{"id":1,"name":{"first":"a"}}`, "nested"},
		{"a.jsonl", `{"id":1,"name":"\ud800"}`, `field "name": "\\ud800" is not valid UTF-8`},
		{"a.jsonl", `{"id":1}{"id":2}`, "more follows"},
		{"a.jsonl", `{"id":1`, "cut short"},
		{"a.json", "[\n{\"id\":1},\n{\"id\":2,\"age\":1.5}]", `:3: field "age": "1.5"`},
		{"a.json", "[{\"id\":1,\n\n\"age\":x}]", ":3: not valid JSON"},
		{"a.json", `[{"id":1},`, "ends before its JSON array does"},
		{"a.json", `[{"id":1} {"id":2}]`, "a comma or ]"},
		{"a.json", `[{"id":1}][{"id":2}]`, "more follows"},
	} {
		_, err := readAll(t, people, Options{}, write(t, c.name, c.content))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.name) {
			t.Errorf("%.60q: got %v, want %s", c.content, err, c.want)
		}
	}
}

// The files span several windows, and are written by the standard library.
func TestFormatsKeepAwkwardText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "山田", ",", `"`, `""`, "\n", "\r\n", " ", `\`, "😀", strings.Repeat("x", 90)}
	text := func() (s string) {
		for range 1 + random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	records := [][]string{{"name", "id", "region"}}
	var objects []map[string]string
	var want []string
	for i := range 15000 {
		name, id, region := text(), fmt.Sprint(i), text()+"."
		if i == 5000 {
			name = strings.Repeat("\"\n", files.BufferBytes/2)
		}
		records = append(records, []string{name, id, region})
		objects = append(objects, map[string]string{"name": name, "id": id, "region": region})
		want = append(want, id+" name="+name+" region="+region)
	}
	var commas, tabs, lines, array strings.Builder
	tabWriter := csv.NewWriter(&tabs)
	tabWriter.Comma = '\t'
	err := errors.Join(csv.NewWriter(&commas).WriteAll(records), tabWriter.WriteAll(records), json.NewEncoder(&array).Encode(objects))
	for _, object := range objects {
		err = errors.Join(err, json.NewEncoder(&lines).Encode(object))
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"a.csv": commas.String(), "a.tsv": tabs.String(), "a.jsonl": lines.String(), "a.json": array.String()} {
		var progress int64
		path := write(t, name, content)
		got, err := readAll(t, people, Options{Progress: func(n int64) { progress += n }}, path)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d documents differ from those written: %v", name, len(got), err)
		}
		if size, err := new(Snapshot).Size(t.Context(), Documents, []string{path}); err != nil || size != progress || size != int64(len(content)) {
			t.Errorf("%s: %d bytes, but size %d (%v) and progress %d", name, len(content), size, err, progress)
		}
	}
}

func TestArrayOnOneLineIsStreamed(t *testing.T) {
	element := `{"id":1,"x":"` + strings.Repeat("x", 1<<16) + `"}`
	got, err := readAll(t, people, Options{}, write(t, "a.json", "["+strings.Repeat(element+",", 199)+element+"]"))
	if err != nil || len(got) != 200 {
		t.Errorf("got %d documents, %v", len(got), err)
	}
}

func TestIDMayBeAField(t *testing.T) {
	s := &schema.Schema{ID: "code", Fields: []schema.Field{{Name: "code", Type: schema.Int}}}
	got, err := readAll(t, s, Options{}, write(t, "a.csv", "code\n007\n"))
	if err != nil || !slices.Equal(got, []string{"007 code=7"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestColumnsAreNamedOnce(t *testing.T) {
	table := write(t, "a.csv", "id,name,region,tags,age,email\n1,,,,,\n")
	objects := write(t, "b.jsonl", `{"id":1,"name":null,"email":1}`+"\n"+`{"id":2,"phone":1,"region":"a","tags":[]}`)
	var got []string
	_, err := readAll(t, people, Options{Notice: func(s string) { got = append(got, s) }}, table, objects, table)
	want := []string{
		table + `: ignoring columns that the schema lacks: "email"`,
		table + `: no column for these fields, which will be missing: "active", "seen"`,
		objects + `: ignoring columns that the schema lacks: "phone"`,
		objects + `: no column for these fields, which will be missing: "age"`,
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestCancelStopsARead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const rows = 10000
	read := 0
	err := ReadDocuments(ctx, []string{write(t, "a.csv", "id\n"+strings.Repeat("1\n", rows))}, people, Options{}, func(*schema.Document) error {
		read++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || read == rows {
		t.Errorf("read %d rows, then %v", read, err)
	}
}
