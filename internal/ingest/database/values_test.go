package database

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
)

func TestEncoders(t *testing.T) {
	array := func(item Encoder) Encoder { return (&arrayEncoder{item: item}).append }
	for _, c := range []struct {
		encode     Encoder
		text, want string
	}{
		{AppendString, "a\xffb", "\"a\xffb\""},
		{appendNumber, "000", `0`},
		{appendNumber, "007.50", `7.50`},
		{appendNumber, "-1e+20", `-1e+20`},
		{appendNumber, "-Infinity", `"-Infinity"`},
		{appendTimestamp, "2026-03-01 09:30:15.25+00", `"2026-03-01T09:30:15.25Z"`},
		{appendTimestamp, "0044-03-15 12:00:00+00 BC", `"0044-03-15 12:00:00+00 BC"`},
		{appendJSON, "{\r\n\"a\":\"\\n\"}", `{  "a":"\n"}`},
		{appendSet, "", `[]`},
		{appendBits, "\xff\xff\xff\xff\xff\xff\xff\xff", `18446744073709551615`},
		{array(AppendString), `{}`, `[]`},
		{array(AppendString), `{"",NULL,"NULL","a\\","{\",}",b}`, `["",null,"NULL","a\\","{\",}","b"]`},
		{array(appendJSON), `{"{\"a\": [1, 2]}",3}`, `[{"a": [1, 2]},3]`},
	} {
		if got := string(c.encode([]byte(":"), []byte(c.text))); got != ":"+c.want {
			t.Errorf("%s: got %s, want :%s", c.text, got, c.want)
		}
	}
}

func TestStringsReadBack(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aaaaaaaaaaaa !#[]山😀\"\\\n\r\x00\x1f\x7f")
	for range 2000 {
		text := make([]rune, random.IntN(40))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		var got string
		encoded := AppendString(nil, []byte(string(text)))
		if err := json.Unmarshal(encoded, &got); err != nil || got != string(text) {
			t.Fatalf("%q became %s: %v", string(text), encoded, err)
		}
	}
}

func TestCutBSONIsRefused(t *testing.T) {
	whole, err := bson.Marshal(doc("a", doc("b", bson.A{"text", 1.5})))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := appendDocument(nil, whole, false); err != nil || string(got) != `{"a":{"b":["text",1.5]}}` {
		t.Errorf("got %s, %v", got, err)
	}
	for n := len(whole) - 1; n > len("size")+1; n-- {
		if got, err := appendDocument(nil, whole[:n], false); err == nil {
			t.Errorf("%d bytes gave %s", n, got)
		}
	}
}

func TestRepeatedColumnIsRefused(t *testing.T) {
	if _, err := memberPrefixes([]string{"id", "name", "id"}); err == nil || !strings.Contains(err.Error(), `two columns named "id"`) {
		t.Errorf("got %v", err)
	}
}

func TestMongoQueries(t *testing.T) {
	for query, want := range map[string]string{
		` members `:                 `members {}`,
		`members{"a": {"$ne": ""}}`: `members {"a":{"$ne":""}}`,
		`{"a": true}`:               "must start with a collection",
		`members {a: true}`:         "not extended JSON",
		`members {} {"name": 1}`:    "not extended JSON",
	} {
		collection, filter, err := parseMongoQuery(query)
		if got := collection + " " + filter.String(); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v", query, got, err)
		}
	}
}
