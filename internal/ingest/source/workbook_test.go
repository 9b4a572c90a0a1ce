package source

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/testkit/workbook"
)

func parseSchema(t *testing.T, fields string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse("schema.yaml", []byte("name: a\nfields: {"+fields+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func writeSheet(t *testing.T, rows ...string) string {
	t.Helper()
	return write(t, "a.xlsx", string(workbook.Of(workbook.Rows(rows...)).Bytes(t)))
}

// The saved workbooks have a merged title, a merged team, rich text, formulas, an empty row,
// a hidden sheet and an empty one, and formats for percentages, Japanese eras and postcodes.
func TestSavedWorkbooksEqualTheCleanCSV(t *testing.T) {
	s := parseSchema(t, "name: {type: name}, team: {type: keyword}, age: {type: int}, karma: {type: int}, share: {type: float}, "+
		"active: {type: bool}, born: {type: time}, seen: {type: time}, zip: {type: keyword}")
	want, err := readAll(t, s, Options{}, write(t, "clean.csv", `id,name,team,age,karma,share,active,born,seen,zip
007,Ann Lee,Sales,31,1234567,0.25,true,1995-03-01,2026-03-01T09:30:15Z,060-0001
012,山田 太郎,Sales,,1000,0.125,false,1958-12-31,2026-01-02T23:59:59Z,100-0001
1234,"Bo ""B"", Lin
jr",R&D,45,0,1,true,2000-02-29,2026-01-03,650-8570`))
	if err != nil {
		t.Fatal(err)
	}
	bucket := newBucket(t)
	for _, name := range []string{"libreoffice.xlsx", "xlsxwriter-1904.xlsx"} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		put(t, bucket, map[string]string{name: string(data)})
		pipeToStdin(t, data).Close()
		for _, location := range []string{"testdata/" + name, "testdata/" + name + "#members", bucket + "/" + name + "#Members", "-#Members"} {
			var progress int64
			got, err := readAll(t, s, Options{Encoding: "shift_jis", Progress: func(n int64) { progress += n }}, location)
			if err != nil || !slices.Equal(got, want) || progress != int64(len(data)) {
				t.Errorf("%s gave %q, %v after %d of %d bytes; want %q", location, got, err, progress, len(data), want)
			}
		}
	}
}

func TestDocumentsInASheet(t *testing.T) {
	s := parseSchema(t, "name: {type: text}, size: {type: float, format: decimal_comma}")
	for _, c := range []struct {
		rows                []string
		columns, want, said string
	}{
		{rows: []string{"id,size", "1,1.234", "2,1E+18"}, want: "1 size=1.234; 2 size=1e+18"},
		{rows: []string{"id,name,notes", "1,Ann,#N/A", "2,#1,,stray"}, want: "1 name=Ann; 2 name=#1"},
		{rows: []string{"1,Ann"}, columns: "id name size", want: "1 name=Ann"},
		{rows: []string{"\nOur\nclub", "", "id,name", "1,a\nb\nc", "", "2,#REF!"}, want: "1 name=a\nb\nc", said: `a.xlsx:6: field "name": "#REF!" is an error in the workbook`},
		{rows: []string{"id,name", "1.2345678901234501E+18,Ann"}, said: "a.xlsx:2: " + `field "id": "1.23456789012345E+18" is a number of which a workbook keeps only 15 digits`},
		{rows: []string{",id,size", ",1,2", ",Total,2"}, want: "1 size=2", said: "a.xlsx:3: the last row looks like a row of totals"},
	} {
		docs, err := readAll(t, s, Options{Columns: strings.Fields(c.columns)}, writeSheet(t, c.rows...))
		if got := strings.Join(docs, "; "); got != c.want || (err == nil) != (c.said == "") || err != nil && !strings.Contains(err.Error(), c.said) {
			t.Errorf("%q gave %q, %v; want %q, %s", c.rows, got, err, c.want, c.said)
		}
	}
}

func TestEdgesInASheet(t *testing.T) {
	for _, c := range []struct {
		rows       []string
		options    Options
		want, said string
	}{
		{rows: []string{"Ann Lee,Bo Lin", "Bo Lin,Cy"}, want: "Ann Lee>Bo Lin:1 Bo Lin>Cy:1"},
		{rows: []string{"", ",Our friends", ",a,b", ",1,2"}, want: "1>2:1", said: "starts on line 3"},
		{rows: []string{",a,b,w", ",1,2,1200"}, options: Options{EdgeWeight: "w"}, want: "1>2:1200"},
		{rows: []string{",x,1,2", ",y,2,3"}, options: Options{EdgeColumns: []string{"3", "4"}}, want: "1>2:1 2>3:1"},
		{rows: []string{"a,b", "#N/A,2"}, said: `a.xlsx:2: field "column 1": "#N/A" is an error`},
		{rows: []string{"to,from", "1,2"}, options: Options{Kind: Blocks}, want: "2>1:1"},
		{rows: []string{"to,from", "1,#REF!"}, options: Options{Kind: Blocks, Reject: NewRejects(write(t, "rejects", ""), 9).Add}, said: "may be a block"},
		{rows: []string{""}, options: Options{Kind: Blocks}, said: "is empty"},
	} {
		if got, said := weightedEdges(t, c.options, writeSheet(t, c.rows...)); got != c.want || !strings.Contains(said, c.said) {
			t.Errorf("%q gave %q, %s; want %q, %s", c.rows, got, said, c.want, c.said)
		}
	}
}

func TestRowsOfASheetStayRejectedUntilCorrected(t *testing.T) {
	s := parseSchema(t, "name: {type: text}, size: {type: float, format: decimal_comma}")
	input := writeSheet(t, "id,name,size", "1,#N/A,1.234")
	var text []byte
	for range 2 {
		path := write(t, "rejects.jsonl", "")
		rejects := NewRejects(path, 1)
		docs, err := readAll(t, s, Options{Reject: rejects.Add}, input)
		err = errors.Join(err, rejects.Close())
		if text, _ = os.ReadFile(path); err != nil || len(docs) > 0 || !strings.Contains(string(text), `"row":"1,#N/A,1.234"`) {
			t.Fatalf("got %q, %v and the rejects %s", docs, err, text)
		}
		input = path
	}
	docs, err := readAll(t, s, Options{}, write(t, "corrected.jsonl", strings.ReplaceAll(string(text), "#N/A", "Ann")))
	if err != nil || !slices.Equal(docs, []string{"1 name=Ann size=1.234"}) {
		t.Errorf("got %q, %v", docs, err)
	}
}

func TestWorkbooksThatAreRefused(t *testing.T) {
	rows := workbook.Rows("id", "1")
	two := string(workbook.Book{Sheets: []workbook.Sheet{{Name: "Members", Rows: rows}, {Name: "No #2", Rows: rows}}}.Bytes(t))
	pipeToStdin(t, []byte(two)).Close()
	for location, want := range map[string]string{
		"testdata/libreoffice.xls":            "old Office format, such as .xls",
		"testdata/libreoffice.ods":            "such as .ods",
		write(t, "a.xlsx", two):               `a.xlsx#Members"`,
		write(t, "download", two):             "a name that ends in .xlsx",
		"-":                                   `"Members", "No #2"; choose one after a #, as in "-#Members"`,
		write(t, "a.xlsx", "id\n1") + "#Mine": "not a workbook",
	} {
		if _, err := readAll(t, people, Options{}, location); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", location, err, want)
		}
	}
	if docs, err := readAll(t, people, Options{}, write(t, "a.xlsx", two)+"#No #2"); err != nil || len(docs) != 1 {
		t.Errorf("a sheet with # in its name gave %q, %v", docs, err)
	}
	if _, err := readAll(t, people, Options{}, "-#a", "-#b"); err == nil || !strings.Contains(err.Error(), "only once") {
		t.Errorf("two sheets of standard input gave %v", err)
	}
	err := ReadChangeStream(t.Context(), "body", strings.NewReader(two), []*schema.Schema{people}, Options{}, nil)
	if err == nil || !strings.Contains(err.Error(), "changes are JSON Lines") {
		t.Errorf("changes in a workbook gave %v", err)
	}
}
