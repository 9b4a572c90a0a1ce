package source

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	want := []string{"1 name=Lee, A; B|C region=tokyo age=1234", "2 name=b"}
	for _, c := range []struct{ name, content, columns, said string }{
		{name: "semicolons.csv", content: "id;name;region;age\n1;\"Lee, A; B|C\";tokyo;1.234,0\n2;b;;\n"},
		{name: "pipes.txt", content: "id|name|region|age\n1|\"Lee, A; B|C\"|tokyo|1,234\n2|b||\n"},
		{name: "tabs.csv", content: "id\tname\tregion\tage\n1\tLee, A; B|C\t tokyo \t1 234\n\t\t\t\n2 \tb\t \t\n"},
		{name: "declared.csv", content: "sep=^\r\nid^name^region^age\r\n1^Lee, A; B|C^tokyo^1234\r\n2^b^^\r\n"},
		{name: "case.csv", content: " ID ,Name,ＲＥＧＩＯＮ,AGE,\n1,\"Lee, A; B|C\",tokyo,1234,\n2,b,,,\n"},
		{name: "exact.csv", content: "id,Name,name,region,age\n1,x,\"Lee, A; B|C\",tokyo,1234\n2,x,b,,\n", said: `lacks: "Name"`},
		{name: "case.jsonl", content: `{"ID":1,"Name":"x","name":"Lee, A; B|C","Region":"tokyo","age":"1,234"}` + "\n" + `{"_id":9,"id":2,"Name":"b"}`, said: `"_id"`},
		{name: "title.csv", content: "\"Members\" of May, 2026\nID;77\n;;;\nid;name;region;age\n1;\"Lee, A; B|C\";tokyo;1234\n2;b;;\n", said: "starts on line 4"},
		{name: "headless.csv", content: "1;\"Lee, A; B|C\";tokyo;1234\n2;b;;\n", columns: "id name region age"},
	} {
		var said string
		o := Options{Columns: strings.Fields(c.columns), Notice: func(s string) { said += s }}
		got, err := readAll(t, people, o, write(t, c.name, c.content))
		if err != nil || !slices.Equal(got, want) || !strings.Contains(said, c.said) {
			t.Errorf("%s: got %q, %v, and was told %q", c.name, got, err, said)
		}
	}
}

func TestAmbiguousTablesAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"id,Age,AGE\n1,2,3\n":          `:1: the header has two columns called "age"`,
		"1,a\n2,b\n":                   "the option Columns",
		"id,seen\n1,01/02/2026\n":      `:2: field "seen": "01/02/2026" is ambiguous`,
		"id;age\n1;1.000\n":            "format: decimal_comma",
		"id,name,age\n1,a,2\nTotal,,2": ":3: the last row looks like a row of totals",
	} {
		if _, err := readAll(t, people, Options{}, write(t, "a.csv", content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestLaterRowSettlesTheDecimalMark(t *testing.T) {
	s := &schema.Schema{ID: "id", Fields: []schema.Field{{Name: "a", Type: schema.Float}, {Name: "b", Type: schema.Float}}}
	got, err := readAll(t, s, Options{}, write(t, "a.csv", "id;a;b\n1;1,234;35.681\n2;0,5;35.5\n"))
	if want := []string{"1 a=1.234 b=35.681", "2 a=0.5 b=35.5"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTitleIsFoundWithoutASchema(t *testing.T) {
	for _, content := range []string{"Members;;\n\na;b;c\n1,5;;x\n", "# By: x\n# On: y\na|b|c\n\"1,5\"||x\n"} {
		var got string
		err := Options{}.EachObject(t.Context(), []string{write(t, "a.csv", content)}, func(object []byte, _ *rowfmt.Layout) error {
			got += string(object)
			return nil
		})
		if err != nil || got != `{"a":"1,5","b":null,"c":"x"}` {
			t.Errorf("%q: got %s, %v", content, got, err)
		}
	}
}

func TestFieldsFromOtherColumns(t *testing.T) {
	s := &schema.Schema{ID: "id", Fields: []schema.Field{
		{Name: "name", Type: schema.Text, From: schema.Columns{"full_name"}},
		{Name: "exact", Type: schema.Keyword, From: schema.Columns{"full_name"}},
		{Name: "seen", Type: schema.Time, From: schema.Columns{"at"}, Format: schema.EpochMillis},
		{Name: "karma", Type: schema.Float, Format: schema.DecimalComma},
	}}
	table := write(t, "a.csv", "id,name,Full Name,at,karma\n1,x,Ann,1767323045000,\"1,234\"\n")
	objects := write(t, "a.jsonl", `{"id":1,"fullName":"Ann","at":1767323045000,"karma":1.234}`)
	const want = "1 name=Ann exact=Ann seen=2026-01-02T03:04:05Z karma=1.234"
	if got, err := readAll(t, s, Options{}, table, objects); err != nil || !slices.Equal(got, []string{want, want}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestJoinedColumns(t *testing.T) {
	s := &schema.Schema{ID: "id", Fields: []schema.Field{
		{Name: "name", Type: schema.Name, From: schema.Columns{"family", "middle", "given"}},
		{Name: "family", Type: schema.Keyword},
		{Name: "label", Type: schema.Text, From: schema.Columns{"user.nick", "id"}},
	}}
	want := []string{"1 name=山田 太郎 family=山田 label=t 1", "2 name=Ann Lee label=2", "3 label=3", "4 name=NULL 1.50 7 family=NULL label=4"}
	for name, content := range map[string]string{
		"a.csv": "Given,id,middle,family,user.nick\n太郎\u3000,1,,山田,t\n\" Ann Lee \",2, \\N,,\n ,3,\t,\\N,\n7,4,1.50,NULL,\n",
		"a.jsonl": `{"id":1,"given":"太郎\u3000","family":"山田","user":{"nick":"t"}}
			{"id":2,"given":" Ann Lee ","middle":null,"user":null}
			{"id":3,"given":" ","middle":[],"family":"","user":{}}
			{"id":4,"given":7,"middle":1.50,"family":"NULL"}`,
	} {
		if got, err := readAll(t, s, Options{}, write(t, name, content)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}

	var notices []string
	o := Options{Notice: func(text string) { notices = append(notices, text) }}
	got, err := readAll(t, s, o, write(t, "b.csv", "id,family,user.nick,middle\n1,Lee,,\n"))
	if err != nil || !slices.Equal(got, []string{"1 name=Lee family=Lee label=1"}) || len(notices) != 1 || !strings.HasSuffix(notices[0], `only the other parts: "given"`) {
		t.Errorf("without one column: got %q, %q, %v", got, notices, err)
	}
	for row, want := range map[string]string{
		`{"id":1,"given":["a"]}`:           `field "name": "[\"a\"]" is an array`,
		`{"id":1,"given":{"a":1}}`:         `field "name"`,
		`{"id":1,"given":"a","given":"b"}`: `field "given"`,
	} {
		if _, err := readAll(t, s, Options{}, write(t, "c.jsonl", row)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", row, err)
		}
	}
}

func TestCorrectedRejectsAreInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rejects")
	readEdges := func(o Options, path string) (edges []string, err error) {
		err = ReadEdges(t.Context(), []string{path}, o, func(string) (bool, error) { return false, nil }, func(from, to []byte, _ uint16) error {
			edges = append(edges, string(from)+">"+string(to))
			return nil
		})
		return edges, err
	}
	rejects := NewRejects(path, 100)
	o := Options{Reject: rejects.Add}
	_, docsErr := readAll(t, people, o,
		write(t, "a.csv", "Title\nAge;ID;name\nBAD;1;\"a;\nb\"\n5;2;\xff\n"),
		write(t, "b.csv", "id, region, age\n3, \"x, y\", BAD\n"),
		write(t, "c.json", "[{\"id\":4,\n\"age\":\"BAD\"}]"))
	_, listErr := readEdges(o, write(t, "d.txt", "1 2\nONE\nA B C\n2 1\n"))
	_, objectsErr := readEdges(o, write(t, "e.jsonl", `{"a":1,"b":2}`+"\n"+`{"b":null,"a":5}`))
	o.EdgeColumns = []string{"from", "to"}
	_, namedErr := readEdges(o, write(t, "f.csv", "To|From\nGAP||3\n"))
	closeErr := rejects.Close()
	written, err := os.ReadFile(path)
	if err := errors.Join(docsErr, listErr, objectsErr, namedErr, closeErr, err); err != nil || rejects.Count() != 8 {
		t.Fatalf("%v, with these rejects:\n%s", err, written)
	}

	again := 0
	o = Options{Reject: func(*rowfmt.Error) error { again++; return nil }}
	docs, docsErr := readAll(t, people, o, path)
	edges, err := readEdges(o, path)
	if len(docs)+len(edges) > 0 || again != 8 || docsErr != nil || err != nil {
		t.Errorf("uncorrected: got %q, %q and %d rejects; %v, %v", docs, edges, again, docsErr, err)
	}

	fixes := strings.NewReplacer("BAD", "7", `\ufffd`, "é", "\ufffd", "é", "ONE", "8  9", "A B C", `\"A B\" C`, "null", "6", "GAP|", "4")
	path = write(t, "corrected.jsonl", fixes.Replace(string(written)))
	docs, err = readAll(t, people, Options{}, path)
	if want := []string{"1 name=a;\nb age=7", "2 name=é age=5", "3 region=x, y age=7", "4 age=7"}; err != nil || !slices.Equal(docs, want) {
		t.Errorf("got %q, %v", docs, err)
	}
	edges, err = readEdges(Options{}, path)
	if want := []string{"8>9", "A B>C", "5>6", "3>4"}; err != nil || !slices.Equal(edges, want) {
		t.Errorf("got %q, %v", edges, err)
	}
}
