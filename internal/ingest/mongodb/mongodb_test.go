package mongodb

import (
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
)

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

func TestQueries(t *testing.T) {
	for query, want := range map[string]string{
		` members `:                 `members {}`,
		`members{"a": {"$ne": ""}}`: `members {"a":{"$ne":""}}`,
		`{"a": true}`:               "must start with a collection",
		`members {a: true}`:         "not extended JSON",
		`members {} {"name": 1}`:    "not extended JSON",
	} {
		collection, filter, err := parseQuery(query)
		if got := collection + " " + filter.String(); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v", query, got, err)
		}
	}
}
