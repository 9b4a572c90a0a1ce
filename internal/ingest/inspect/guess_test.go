package inspect

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// guessed returns the schema of a file, once a build's reader has taken every
// row under it and its suggestions have been found valid too.
func guessed(t *testing.T, path string) (string, *schema.Schema) {
	t.Helper()
	text, err := Guess(t.Context(), []string{path}, source.Options{}, "", 1000)
	if err != nil {
		t.Fatal(err)
	}
	s, err := schema.Parse("guess", text)
	if err == nil {
		err = source.ReadDocuments(t.Context(), []string{path}, s, source.Options{}, func(*schema.Document) error { return nil })
	}
	if err == nil {
		_, err = schema.Parse("uncommented", regexp.MustCompile(`(?m)^# (ranking:|  )`).ReplaceAll(text, []byte("$1")))
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return string(text), s
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func TestGuessColumn(t *testing.T) {
	for want, column := range map[string][]string{
		"name: {type: name, weight: 3}":                           {"name", "Ann", "Bo"},
		"氏名: {type: name, weight: 3}":                             {"氏名", "山田", "山田"},
		"name_kana: {type: name, weight: 3}":                      {"name_kana", "やまだ"},
		`first_name: {type: name, weight: 3, from: "First Name"}`: {"First Name", "Ann"},
		"motto: {type: text}":                                     {"motto", "less is more", "so, it goes"},
		"club: {type: keyword}":                                   {"club", "Red Sox", "Red Sox"},
		"location: {type: keyword}":                               {"location", "Portland, OR", "Portland, OR", "Paris"},
		"gender: {type: keyword}":                                 {"gender", "f", "f"},
		"age: {type: int}":                                        {"age", "31", "NULL", "", "0"},
		"posts: {type: int}":                                      {"posts", "0", "1"},
		"team_id: {type: keyword}":                                {"team_id", "5", "5"},
		"zip: {type: keyword}":                                    {"zip", "94110"},
		"agent: {type: keyword}":                                  {"agent", "007", "12"},
		"serial: {type: keyword}":                                 {"serial", "123456789012345678901"},
		"lat: {type: float}":                                      {"lat", "35", "41.77"},
		"height: {type: float, format: decimal_comma}":            {"height", "1,750", "1,8"},
		"paid: {type: bool}":                                      {"paid", "t", "f"},
		"email_verified: {type: bool}":                            {"email_verified", "1", "1"},
		"born: {type: time}":                                      {"born", "2026-01-02", "2026年1月2日"},
		"born: {type: time, format: dmy}":                         {"born", "01/02/2026", "13/02/2026"},
		"born: {type: time, format: mdy}":                         {"born", "02/13/2026"},
		"born: {type: keyword}  # does the day or the month":      {"born", "01/02/2026", "03/04/2026"},
		"seen_at: {type: time, format: epoch_s}":                  {"seen_at", "1767323045"},
		"seen_at: {type: time, format: epoch_ms}":                 {"seen_at", "1767323045000"},
		"bytes: {type: int}":                                      {"bytes", "1767323045"},
		`of type int but for 1 of 3 values, such as "n/a"`:        {"age", "1", "n/a", "3"},
		`likes: {type: keyword, many: true, separator: "|"}`:      {"likes", "tea|go", "jazz"},
		`skills: {type: keyword, many: true, separator: ","}`:     {"skills", "go, sql", "c"},
		`days: {type: keyword, many: true, separator: ";"}`:       {"days", "mon;tue", "tue;mon"},
		"pets: {type: keyword, many: true":                        {"pets", "{cat,dog}", "{}"},
		"score: {type: int, from: _score}":                        {"_score", "4"},
		"# password_hash: {type: keyword}  # looks like a secret": {"password_hash", "abc"},
		"# stuff: {type: keyword}  # looks like a secret":         {"stuff", "$2b$12$abc"},
		"# reach: {type: keyword}  # looks like contact details":  {"reach", "a@example.com"},
		"# phone: {type: keyword}  # looks like contact details":  {"phone", "0312345678"},
		"# spare: {type: text}  # no value":                       {"spare", ""},
		"#     - {field: karma, half: 20}":                        {"karma", "0", "0", "10", "20", "900"},
		"#     - {field: last_login, half_life: 30d}":             {"last_login", "2026-01-02"},
		"link: {type: text}":                                      {"link", "https://example.com/" + strings.Repeat("a", 1024)},
	} {
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		for i, cell := range column {
			id, login := "id", "login"
			if i > 0 {
				id, login = fmt.Sprint(i), "ann"
			}
			_ = w.Write([]string{id, login, cell})
		}
		w.Flush()
		text, _ := guessed(t, write(t, "a.csv", file.String()))
		wantText(t, text, " "+strings.TrimPrefix(want, "# "))
		if strings.HasPrefix(want, "#") {
			wantText(t, text, want)
		}
	}
}

func TestGuessID(t *testing.T) {
	for file, want := range map[string]string{
		"team_id,id\n1,1\n2,2":               "id: id\n",
		"id,member_id\n1,1\n1,2\n2,3":        "id: member_id\n",
		"name,id\na,1\nb,1\nc,2":             "id: id  # repeated in 1 ",
		"postal_code,code\n1,1\n2,2":         "id: code\n",
		"email,username\na@b.cd,a\nb@b.cd,b": "id: username\n",
		"user_id,userId!\n1,5\n2,5":          "user_id_2: {",
		"who,personId:ID(Person)\na,1\nb,2":  `id: "personId:ID(Person)"` + "\n",
		"club,who\nx,a\nx,b":                 "id: who  # unique in the sample",
	} {
		text, _ := guessed(t, write(t, "Our Members (2).csv", file))
		wantText(t, text, want, "name: our-members-2\n")
	}
	for file, want := range map[string]string{
		"a,b,token\n1,1,w\n1,1,x\n1,2,y\n1,,z": `the nearest is "b", which is missing in 1 of the rows and repeated in 1 `,
		"token\nx\ny":                          "no column can be the id",
		"a,b\n":                                "no rows",
	} {
		if _, err := Guess(t.Context(), []string{write(t, "a.csv", file)}, source.Options{}, "", 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", file, err, want)
		}
	}
}

func TestGuessIDAmongImperfectColumns(t *testing.T) {
	for file, want := range map[string]string{
		"id,code\n1,a\n2,b\n,c":                   `id: code  # chosen over "id", which is missing in 1 `,
		"id,login\n1,a\n2,b\n ,c":                 "id: login  # chosen over",
		"id,registry\n1,R1\n2,R2\n,R3":            "id: registry  # unique in the sample",
		"id,member_id\n1,1\n2,2\n,2":              "id: member_id  # repeated in 1 ",
		"id,name\n1,Ann\n2,Bo\n,Cy":               "id: id  # missing in 1 ",
		"a_id,b_id\n1,1\n2,2\n3,3\n4,\n,4\n,5":    "id: b_id  # missing in 1 ",
		"club,who\nx,a\ny,b\nz,c\nx,d\nx,a":       "id: who  # repeated in 1 ",
		"email,age\na@b.cd,1\nb@b.cd,1\na@b.cd,1": "is the one kept; looks like contact details",
	} {
		text, err := Guess(t.Context(), []string{write(t, "a.csv", file)}, source.Options{}, "", 10)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, string(text), want)
	}
}

func TestGuessNested(t *testing.T) {
	text, _ := guessed(t, write(t, "会員.jsonl", `
{"user":{"id":7,"name":"Ann","home":{"city":"Kobe"}},"pets":["cat"],"jobs":[{"at":"x"}],"odd":1,"token":{"value":"s"}}
{"user":{"id":8,"name":"Bo","home":null},"pets":[],"odd":{"a":1}}`))
	wantText(t, text, "name: people\n", "id: user.id\n",
		"\n  user_name: {type: name, weight: 3, from: user.name}", "\n  user_home_city: {type: keyword, from: user.home.city}",
		"\n  pets: {type: keyword, many: true", "# jobs:", "# odd:", "# token_value:")
}

func TestGuessKeepsTextInItsPlace(t *testing.T) {
	names := []string{"a\nname: x", "b\u2028c: {type: int}", "d\u0085#e", `f"}`, "\x1b[31m", "null", "*g", "1", "h: i", "<<", "j\rk"}
	var file bytes.Buffer
	for i, value := range []string{"5", "6", "x\nranking: 1\u2028\x1b"} {
		row := map[string]any{"id": i}
		for _, name := range names {
			row[name] = value
		}
		if err := json.NewEncoder(&file).Encode(row); err != nil {
			t.Fatal(err)
		}
	}
	text, s := guessed(t, write(t, "a.jsonl", file.String()))
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("unprintable text in %q", text)
	}
	var columns []string
	for _, f := range s.Fields {
		columns = append(columns, f.Columns()...)
	}
	slices.Sort(columns)
	names = append(names, "id") // which is searched for want of any text
	if slices.Sort(names); !slices.Equal(columns, names) {
		t.Errorf("the fields read %q, want %q", columns, names)
	}
}

func TestGuessCommunity(t *testing.T) {
	files, err := community.Write(t.Context(), t.TempDir(), community.Options{People: 1500, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	want, err := schema.Load(files.Schema)
	if err != nil {
		t.Fatal(err)
	}
	text, got := guessed(t, files.Docs)
	wantText(t, text, "the first 1,000 rows", "name: people\nid: id\n")
	for _, f := range want.Fields {
		if !slices.ContainsFunc(got.Fields, func(g schema.Field) bool { return reflect.DeepEqual(f, g) }) {
			t.Errorf("no %+v in:\n%s", f, text)
		}
	}
}

func TestGuessDoubtsAHeaderOfValues(t *testing.T) {
	var said string
	o := source.Options{Notice: func(s string) { said += s }}
	if _, err := Guess(t.Context(), []string{write(t, "a.csv", "1,Ann\n2,Bo\n")}, o, "", 10); err != nil {
		t.Fatal(err)
	}
	wantText(t, said, "the option Columns")
}
