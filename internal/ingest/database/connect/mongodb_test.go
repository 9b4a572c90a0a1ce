//go:build e2e

package connect

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

const (
	mongoSchema = "{name: people, id: _id, fields: {name: {type: text}}}"
	withImages  = `"changeStreamPreAndPostImages": {"enabled": true}`
)

var plainCollection = setup{tables: sourcefile.Tables{Docs: "plain"}, schema: mongoSchema}

func TestMongoDB(t *testing.T) {
	s := startSite(t, servers.MongoDB)
	s.try("by _id, with no images", testMongoWithoutImages)
	s.try("whole collections", testMongoWholeCollections)
	s.try("a position of the last release", testMongoStoredPosition)
	s.try("joins", testMongoJoins)
	s.try("values stay data", testMongoValuesStayData)
	s.try("pipelines use the index", testMongoPipelinesUseTheIndex)
	s.try("views", testMongoViews)
	s.try("a pipeline in ranges", testMongoPipelineInRanges)
	s.try("a large transaction", testMongoLargeTransaction)
	s.try("mistakes", testMongoMistakes)
	s.try("a misspelt field of an empty collection", testMongoFieldsOfEmptyCollections)
	s.try("rights and passwords", testMongoRights)
	s.try("a forgotten snapshot", testMongoForgottenSnapshot)
	s.try("a busy server", func(s site) {
		s.follow(plainCollection).wantCaughtUpWhileBusy(insertInto("plain", `{}`))
	})
	s.try("a snapshot reaches the position", func(s site) {
		u := plainCollection
		u.url = s.urlWith("readPreference=nearest")
		s.refuses(u, "readPreference")
		u.url += "&directConnection=true"
		_, err := s.source(u).End(s.ctx)
		s.must(err)
		// Until it is in the journal, not even a set of one has a write on a majority.
		s.run(`{"insert": "plain", "documents": [{"_id": "late"}], "writeConcern": {"w": 1, "j": false}}`)
		_, err = s.source(plainCollection).End(s.ctx)
		s.must(err)
		s.firstRow(s.urlWith("readConcernLevel=majority"), `plain {"_id": "late"}`, 0)
	})
	s.try("a server that has just started", testMongoJustStarted)
	s.testTLS(plainCollection, "tls=true&serverSelectionTimeoutMS=3000", "tls=true&tlsCAFile=")
}

func insertInto(collection, documents string) string {
	return fmt.Sprintf(`{"insert": %q, "documents": [%s]}`, collection, documents)
}

func updateIn(collection, filter, change string) string {
	return fmt.Sprintf(`{"update": %q, "updates": [{"q": %s, "u": %s}]}`, collection, filter, change)
}

func deleteFrom(collection, filter string) string {
	return fmt.Sprintf(`{"delete": %q, "deletes": [{"q": %s, "limit": 0}]}`, collection, filter)
}

// createCollections makes some afresh, keeping images.
func (s site) createCollections(names ...string) {
	s.Helper()
	for _, name := range names {
		s.run(fmt.Sprintf(`{"drop": %q}`, name), fmt.Sprintf(`{"create": %q, %s}`, name, withImages))
	}
}

func (s site) mongoDatabase(url string) *mongo.Database {
	s.Helper()
	client, err := mongo.Connect(options.Client().ApplyURI(url))
	s.must(err)
	s.Cleanup(func() {
		// The server may be gone.
		ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
		defer cancel()
		_ = client.Disconnect(ctx)
	})
	return client.Database(servers.Database)
}

func (s site) mongoCommand(ctx context.Context, db *mongo.Database, text string) error {
	s.Helper()
	var command bson.D
	s.must(bson.UnmarshalExtJSON([]byte(text), false, &command))
	return db.RunCommand(ctx, command).Err()
}

func (s site) mongoAdmin(text string) {
	s.Helper()
	err := s.mongoCommand(s.ctx, s.mongoDatabase(s.server.URLWithPassword()).Client().Database("admin"), text)
	s.must(err)
}

// mongoTransaction commits some commands, and tries again through a failover.
func (s site) mongoTransaction(db *mongo.Database, commands ...string) {
	s.Helper()
	session, err := db.Client().StartSession()
	s.must(err)
	defer session.EndSession(s.ctx)
	_, err = session.WithTransaction(s.ctx, func(ctx context.Context) (any, error) {
		for _, command := range commands {
			if err := s.mongoCommand(ctx, db, command); err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	s.must(err)
}

func testMongoWithoutImages(s site) {
	const id = "65f4c121ac8791800bdca1ef"
	s.run(`{"create": "plain"}`)
	r := s.follow(plainCollection)
	s.run(insertInto("plain", `{"_id": {"$oid": "`+id+`"}, "at": {"$date": "2026-03-01T00:00:00.5Z"}, "home": {"city": "京都"}},
		{"_id": {"$numberLong": "9007199254740993"}}, {"_id": 2.5}, {"_id": "$name"}, {"_id": {"$numberDecimal": "1.50"}},
		{"_id": {"$uuid": "00112233-4455-6677-8899-aabbccddeeff"}}`))
	r.wantCurrent()
	s.run(updateIn("plain", `{"home.city": "京都"}`, `{"$set": {"home.city": "Nara"}}`))
	r.wantCurrent()
	r.wantDoc(id, `{"_id":"`+id+`","at":"2026-03-01T00:00:00.5Z","home":{"city":"Nara"}}`)
	r.close()
	s.run(deleteFrom("plain", `{}`))
	r.wantCurrent()
	r.wantDoc(id, "")
	r.close()
	s.run(`{"drop": "plain"}`, `{"create": "plain"}`)
	r.wantUnlogged("was replaced")
}

func testMongoWholeCollections(s site) {
	s.run(`{"create": "people"}`)
	s.createCollections("friends")
	u := setup{
		tables: sourcefile.Tables{Docs: "people", Edges: "friends", EdgeColumns: []string{"a", "b"}},
		schema: "{name: people, id: profile.id, fields: {name: {type: text}}}",
	}
	s.refuses(u, `dbAdmin or atlasAdmin) run db.runCommand({collMod: "people"`)
	s.run(`{"collMod": "people", ` + withImages + `}`)
	r := s.follow(u)
	s.mongoTransaction(s.mongoDatabase(s.server.URLWithPassword()),
		insertInto("people", `{"_id": 1, "profile": {"id": 1}}`), insertInto("friends", `{"a": 1, "b": 9}, {"a": 1}`))
	if first := r.until(hasChanges); len(first.Lines) != 2 {
		s.Errorf("got %q, want the whole transaction", first.Lines)
	}
	s.run(updateIn("people", `{}`, `{"$set": {"profile.id": 2}}`), updateIn("friends", `{"b": 9}`, `{"a": 2, "b": 9}`))
	r.wantCurrent()
	r.wantDoc("1", "")
	r.wantEdge("2", "9", "1")

	r.close()
	r.position, r.state = "", state{}
	r.wantCurrent()

	s.run(`{"collMod": "friends", "changeStreamPreAndPostImages": {"enabled": false}}`, deleteFrom("friends", `{}`), `{"collMod": "friends", `+withImages+`}`)
	r.wantUnlogged("changeStreamPreAndPostImages was off")

	r.wantCurrent()
	s.run(`{"aggregate": "plain", "pipeline": [{"$out": "people"}], "cursor": {}}`)
	r.wantUnlogged("was replaced")

	r.wantCurrent()
	s.mongoAdmin(`{"renameCollection": "app.friends", "to": "app.aside"}`)
	for range 2 {
		if err := r.wantStop("renamed"); !errors.Is(err, changelog.ErrUnlogged) {
			s.Errorf("%v does not ask for a snapshot", err)
		}
	}
}

// testMongoStoredPosition makes a position as the last release did.
func testMongoStoredPosition(s site) {
	s.createCollections("people", "friends")
	r := s.follow(setup{schema: mongoSchema, tables: sourcefile.Tables{
		Docs: "people", Edges: "friends", EdgeColumns: []string{"a", "b"}, Blocks: "friends", BlockColumns: []string{"b", "a"},
	}})
	db := s.mongoDatabase(s.server.URLWithPassword())
	digest := fnv.New64a()
	for _, name := range []string{"people", "friends", "friends"} {
		found, err := db.ListCollectionSpecifications(s.ctx, bson.M{"name": name})
		s.must(err)
		digest.Write(found[0].UUID.Data)
	}
	stream, err := db.Watch(s.ctx, bson.A{}, options.ChangeStream().SetFullDocument(options.UpdateLookup))
	s.must(err)
	defer stream.Close(s.ctx)
	s.run(insertInto("people", `{"_id": 1}`), insertInto("people", `{"_id": 2}`))
	if !stream.Next(s.ctx) {
		s.Fatal(stream.Err())
	}
	r.position = fmt.Sprintf("%s@%016x", stream.Current.Lookup("_id", "_data").StringValue(), digest.Sum64())
	r.until(hasChanges)
	r.wantDoc("1", "")
	r.wantDoc("2", `{"_id":2}`)
}

func testMongoLargeTransaction(s site) {
	s.createCollections("many")
	s.run(insertInto("many", `{"_id": -1}`),
		`{"aggregate": "many", "cursor": {}, "pipeline": [{"$project": {"n": {"$range": [0, 12000]}}}, {"$unwind": "$n"}, {"$project": {"_id": "$n"}}, {"$out": "many"}]}`)
	r := s.follow(setup{source: "docs: {query: many, watch: {many: _id}}", schema: mongoSchema})
	s.mongoTransaction(s.mongoDatabase(s.server.URLWithPassword()), deleteFrom("many", `{"_id": {"$gt": 0}}`))
	r.until(func(changelog.Entry) bool { return len(r.state) == 1 })
	r.wantDoc("0", `{"_id":0}`)
}

func testMongoRights(s site) {
	u := plainCollection
	u.url = s.server.URL() + "&password=s3cr3t"
	s.refuses(u, "AuthenticationFailed")
	s.run(`{"createUser": "reader", "pwd": "s3cr3t", "roles": []}`)
	u.url = "mongodb://reader:s3cr3t@" + s.server.Address() + "/app"
	s.refuses(u, "the role read")
	s.run(`{"grantRolesToUser": "reader", "roles": ["read"]}`)
	_, err := s.source(u).Open(s.ctx, "")
	s.wantFatal(err, "the option Snapshot")

	// The open connections outlast the old password, even though no view has used one yet.
	r := s.follow(u)
	r.wantCurrent()
	for range 5 {
		r.until(func(e changelog.Entry) bool { return e.CaughtUp })
	}
	s.run(`{"updateUser": "reader", "pwd": "rotated"}`, insertInto("plain", `{"_id": "rotated"}`))
	for r.state[subject{Kind: "doc", ID: "rotated"}] == "" {
		entry, err := r.log.Next(s.ctx)
		s.must(err)
		r.apply(entry)
	}
	wantRetry := func(err error) {
		s.Helper()
		if err == nil || changelog.IsFatal(err) {
			s.Errorf("got %v, want an error that is tried again", err)
		}
	}
	_, err = r.source.Open(s.ctx, r.position)
	wantRetry(err)
	s.run(`{"dropUser": "reader"}`)
	for err = nil; err == nil; {
		_, err = r.log.Next(s.ctx)
	}
	wantRetry(err)
	s.run(`{"createUser": "reader", "pwd": "s3cr3t", "roles": ["read"]}`, deleteFrom("plain", `{}`))
	r.wantCurrent()
}

func testMongoJustStarted(s site) {
	s.must(s.server.Restart(s.ctx))
	session, err := Snapshot(s.ctx, s.server.URLWithPassword(), database.Options{Notice: func(text string) { s.Error(text) }})
	s.must(err)
	defer session.Close()
	s.run(insertInto("plain", `{"_id": "later"}`))
	rows, err := session.Rows(s.ctx, `plain {"_id": "later"}`, database.Range{})
	s.must(err)
	if row, err := rows.Next(); !errors.Is(err, io.EOF) {
		s.Errorf("got %s, %v; want no row from after the snapshot", row, err)
	}
	s.must(s.server.Restart(s.ctx))
	_, err = s.source(plainCollection).End(s.ctx)
	s.must(err)
}
