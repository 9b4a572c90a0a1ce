package mongodb

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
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

func mustParse(t *testing.T, text string) query {
	t.Helper()
	q, err := parseQuery(text)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

// String writes a query as a pipeline without spaces.
func (q query) String() string {
	var stages []string
	for _, s := range q.stages {
		text, _ := bson.MarshalExtJSON(s, false, false)
		stages = append(stages, string(text))
	}
	return q.collection + " [" + strings.Join(stages, ",") + "]"
}

func TestQueries(t *testing.T) {
	for text, want := range map[string]string{
		` members `:                    `members [{"$match":{}}]`,
		`members{"a": {"$ne": ""}}`:    `members [{"$match":{"a":{"$ne":""}}}]`,
		"members\n[]\n":                `members []`,
		`members [{"$unwind": "$a"}]`:  `members [{"$unwind":"$a"}]`,
		`{"a": true}`:                  "must start with a collection",
		`[{"$unwind": "$a"}]`:          "must start with a collection",
		`members {a: true}`:            "not extended JSON",
		`members {} {"name": 1}`:       "not extended JSON",
		`members {"a": {"$oid": "x"}}`: "not extended JSON",
		`members [{"a": true}]`:        "stage 1 of a pipeline",
		`members [{"$skip": 1}, {"$skip": 1, "$limit": 1}]`:                           "stage 2 of a pipeline",
		`members [{"$out": "a"}]`:                                                     "$out, which would write",
		`members [{"$facet": {"a": [{"$lookup": {"pipeline": [{"$merge": "a"}]}}]}}]`: "$merge, which would write",
	} {
		q, err := parseQuery(text)
		if err == nil && q.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v", text, q, err)
		}
	}
}

func TestAnIDIsTracedOnlyWhereThatIsSafe(t *testing.T) {
	for stages, want := range map[string]string{
		`{"$match": {}}, {"$lookup": {"as": "idea"}}, {"$unwind": "$idea"}`:                             "1 id",
		`{"$sort": {}}, {"$project": {"id": {"$toString": "$_id"}}}`:                                    "0 _id",
		`{"$group": {"_id": {"user": "$a.b"}}}, {"$set": {"id": "$_id.user"}}, {"$project": {"id": 1}}`: "0 a.b",
		`{"$group": {"_id": "$a", "id": {"$first": "$b"}}}`:                                             "1 id",
		`{"$lookup": {"as": "user"}}, {"$set": {"id": "$user.id"}}`:                                     "1 user.id",
		`{"$unwind": {"path": "$a", "includeArrayIndex": "id"}}`:                                        "1 id",
		`{"$set": {"id": 1}}`:                        "1 id",
		`{"$set": {"id": "$$ROOT.a"}}`:               "1 id",
		`{"$set": {"id": {"$concat": ["u", "$a"]}}}`: "1 id",
		`{"$unionWith": "others"}, {"$unset": "a"}`:  "1 id",
	} {
		if place, origin := mustParse(t, "a ["+stages+"]").trace("id"); fmt.Sprint(place, " ", origin) != want {
			t.Errorf("%s: got %d %s, want %s", stages, place, origin, want)
		}
	}
}

func TestRowsShareAQueryWhereTheyCan(t *testing.T) {
	both, err := bson.Marshal(doc("a", bson.A{"$b", doc("$ne", nil)}))
	if err != nil {
		t.Fatal(err)
	}
	rows := combinations([][]cdc.Value{keysAt(both, "a")})
	for text, want := range map[string]string{
		`c {"k": ":a", "l": ":b"}`:                                `[c [{"$match":{"$or":[{"k":{"$eq":"$b"},"l":":b"},{"k":{"$eq":{"$ne":null}},"l":":b"}]}}]]`,
		`c [{"$match": {"k": {"$in": ":a"}}}, {"$unwind": "$u"}]`: `[c [{"$match":{"$or":[{"k":{"$in":["$b"]}},{"k":{"$in":[{"$maxKey":1}]}}]}},{"$unwind":"$u"}]]`,
		`c [{"$match": {}}, {"$set": {"k": ":a"}}]`:               `[c [{"$match":{}},{"$set":{"k":{"$literal":"$b"}}}] c [{"$match":{}},{"$set":{"k":{"$literal":{"$ne":null}}}}]]`,
		`c [{"$match": {"k": ":a"}}, {"$limit": 1}]`:              `[c [{"$match":{"k":{"$eq":"$b"}}},{"$limit":1}] c [{"$match":{"k":{"$eq":{"$ne":null}}}},{"$limit":1}]]`,
	} {
		if got := fmt.Sprint(bindRows(mustParse(t, text), []string{"a"}, rows)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestOnlyLastingErrorsAreFatal(t *testing.T) {
	for want, failures := range map[string][]mongo.CommandError{
		"retried": {{Code: 189}, {Code: 11602}, {Code: 43}, {Labels: []string{"NetworkError"}}, {Code: 1, Labels: []string{"ResumableChangeStreamError"}}},
		"fatal":   {{Code: 2}, {Code: 241}, {Code: 286}, {Code: 8000, Message: "user is not allowed to do action [find] on [app.a]"}},
		"login":   {{Code: 18, Name: "AuthenticationFailed"}, {Code: 8000, Message: "bad auth : authentication failed"}},
	} {
		for _, failure := range failures {
			got := "retried"
			if err := new(logServer).Explain(failure); changelog.IsFatal(err) {
				got = "fatal"
			} else if errors.As(err, new(cdc.LoginError)) {
				got = "login"
			}
			if got != want {
				t.Errorf("code %d is %s, want %s", failure.Code, got, want)
			}
		}
	}
}
