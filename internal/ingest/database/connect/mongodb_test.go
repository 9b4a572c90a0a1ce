//go:build ignore

package connect

import (
	"context"
	"errors"
	"io"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

func TestMongoDB(t *testing.T) {
	s := startSite(t, servers.MongoDB)
	const images = `"changeStreamPreAndPostImages": {"enabled": true}`
	update := func(collection, change string) string {
		return `{"update": "` + collection + `", "updates": [{"q": {}, "u": ` + change + `}]}`
	}
	remove := func(collection string) string {
		return `{"delete": "` + collection + `", "deletes": [{"q": {}, "limit": 0}]}`
	}

	s.try("by _id, with no images", func(s site) {
		s.run(`{"insert": "plain", "documents": [{"_id": 0}]}`, remove("plain"))
		r := s.follow(cdc.Tables{Docs: "plain", ID: "_id"})
		s.run(`{"insert": "plain", "documents": [{"_id": {"$oid": "65f4c121ac8791800bdca1ef"}, "at": {"$date": "2026-03-01T00:00:00.5Z"},
			"n": {"$numberDecimal": "1.50"}, "home": {"city": "京都", "tags": [1, null]}}]}`)
		r.wantSnapshot("plain")
		s.run(update("plain", `{"$set": {"home.city": "Nara"}}`))
		r.wantSnapshot("plain")
		r.close()
		s.run(update("plain", `{"$set": {"n": 1}}`), remove("plain"))
		r.want(del(`"65f4c121ac8791800bdca1ef"`)) // the lookup found nothing
		r.want(del(`"65f4c121ac8791800bdca1ef"`))
		r.wantCaughtUp()
		r.close()
		s.run(`{"drop": "plain"}`, `{"create": "plain"}`)
		r.wantLost("dropped and made again")
	})
	s.try("with images", func(s site) {
		s.run(`{"create": "people"}`, `{"create": "friends", `+images+`}`)
		tables := cdc.Tables{Docs: "people", ID: "profile.id", Edges: "friends", EdgeColumns: []string{"a", "b"}}
		s.refuses(s.source(tables), `collMod: "people"`)
		s.run(`{"collMod": "people", ` + images + `}`)
		r := s.follow(tables)
		r.wantCaughtUp()

		client, err := mongo.Connect(options.Client().ApplyURI(s.server.URLWithPassword()))
		s.must(err)
		defer client.Disconnect(s.ctx) //nolint:errcheck // nothing is pending
		db := client.Database(servers.Database)
		s.must(client.UseSession(s.ctx, func(ctx context.Context) error {
			session := mongo.SessionFromContext(ctx)
			for _, end := range []func(context.Context) error{session.AbortTransaction, session.CommitTransaction} {
				s.must(session.StartTransaction())
				_, err := db.Collection("people").InsertOne(ctx, bson.D{{Key: "_id", Value: 1}, {Key: "profile", Value: bson.M{"id": 1}}})
				s.must(err)
				_, err = db.Collection("friends").InsertMany(ctx, []bson.M{{"a": 1, "b": 9}})
				s.must(err)
				s.must(end(ctx))
			}
			return nil
		}))
		s.run(update("people", `{"$set": {"profile.id": 2}}`), update("friends", `{"a": 2, "b": 9}`), remove("friends"), remove("people"))
		r.want(put(`{"_id":1,"profile":{"id":1}}`), pair("link", "1", "9"))
		r.close()
		r.want(del("1"), put(`{"_id":1,"profile":{"id":2}}`))
		r.want(pair("unlink", "1", "9"), pair("link", "2", "9"))
		r.want(pair("unlink", "2", "9"))
		r.want(del("2"))

		r.close()
		r.position = ""
		r.want(put(`{"_id":1,"profile":{"id":1}}`), pair("link", "1", "9"))

		r = s.follow(tables)
		s.run(`{"insert": "friends", "documents": [{"a": 1}]}`, `{"collMod": "friends", "changeStreamPreAndPostImages": {"enabled": false}}`,
			remove("friends"), `{"collMod": "friends", `+images+`}`)
		r.want(pair("link", "1", "null"))
		r.wantLost("images")

		r = s.follow(tables)
		r.wantCaughtUp()
		s.must(client.Database("admin").RunCommand(s.ctx, bson.D{{Key: "renameCollection", Value: "app.friends"}, {Key: "to", Value: "app.aside"}}).Err())
		_ = r.wantStop("friends was renamed")

		r = s.follow(cdc.Tables{Docs: "aside", ID: "_id"})
		r.wantCaughtUp()
		s.run(`{"aggregate": "people", "pipeline": [{"$out": "aside"}], "cursor": {}}`)
		_ = r.wantStop("aside was replaced")

		r = s.follow(cdc.Tables{Docs: "people", ID: "_id"})
		r.wantCaughtUp()
		s.run(`{"drop": "people"}`)
		_ = r.wantStop("people was dropped")
	})
	s.try("a busy server", func(s site) {
		s.follow(cdc.Tables{Docs: "plain", ID: "_id"}).wantCaughtUpWhileBusy(`{"insert": "plain", "documents": [{}]}`)
	})
	s.try("a snapshot reaches the position", func(s site) {
		tables := cdc.Tables{Docs: "plain", ID: "_id"}
		s.refuses(s.sourceAt(s.urlWith("readPreference=nearest"), tables), "readPreference")
		_, err := s.sourceAt(s.urlWith("readPreference=nearest&directConnection=true"), tables).End(s.ctx)
		s.must(err)
		// Until it is in the journal, not even a set of one has a write on a majority.
		s.run(`{"insert": "plain", "documents": [{"_id": "late"}], "writeConcern": {"w": 1, "j": false}}`)
		s.follow(tables)
		s.firstRow(s.urlWith("readConcernLevel=majority"), `plain {"_id": "late"}`, 0)
	})
	s.try("a server that has just started gives a snapshot", func(s site) {
		s.must(s.server.Restart(s.ctx))
		session, err := Snapshot(s.ctx, s.server.URLWithPassword(), database.Options{Notice: func(text string) { s.Error(text) }})
		s.must(err)
		defer session.Close()
		s.run(`{"insert": "plain", "documents": [{"_id": "later"}]}`)
		rows, err := session.Rows(s.ctx, `plain {"_id": {"$in": ["late", "later"]}}`, database.Range{})
		s.must(err)
		defer rows.Close()
		_, err = rows.Next()
		s.must(err)
		if row, err := rows.Next(); !errors.Is(err, io.EOF) {
			s.Errorf("got %s, %v; want only the row from before the snapshot", row, err)
		}
	})
	s.try("a server that has just started gives a position", func(s site) {
		s.must(s.server.Restart(s.ctx))
		_, err := s.source(cdc.Tables{Docs: "plain", ID: "_id"}).End(s.ctx)
		s.must(err)
	})
	s.try("mistakes", func(s site) {
		tables := cdc.Tables{Docs: "plain", ID: "_id"}
		s.refuses(s.source(cdc.Tables{Docs: "absent", ID: "_id"}), `no collection "absent"`)
		s.refuses(s.sourceAt(s.server.URL()+"?password=s3cr3t", tables), "AuthenticationFailed")
		s.run(`{"createUser": "reader", "pwd": "s3cr3t", "roles": []}`)
		source := s.sourceAt("mongodb://reader:s3cr3t@"+s.server.Address()+"/app", tables)
		s.refuses(source, "the role read")
		s.run(`{"grantRolesToUser": "reader", "roles": ["read"]}`)
		_, err := source.End(s.ctx)
		s.must(err)
		_, err = source.Open(s.ctx, "")
		s.wantFatal(err, "local.oplog.rs")
	})
	s.testTLS(cdc.Tables{Docs: "plain", ID: "_id"}, "tls=true", "tls=true&tlsCAFile=")
}
