//go:build e2e

package connect

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/mongodb"
)

var mongoJoined = setup{schema: mongoSchema, source: `
docs:
  query: |
    users [{"$match": {"gone": null}},
      {"$lookup": {"from": "companies", "localField": "company", "foreignField": "_id", "as": "company"}},
      {"$lookup": {"from": "teams", "localField": "_id", "foreignField": "members.user", "as": "teams", "pipeline": [{"$sort": {"_id": 1}}, {"$limit": 9}]}},
      {"$project": {"company": {"$first": "$company.name"}, "teams": "$teams._id"}}]
  watch:
    users: _id
    teams: members.user
    companies: 'users {"company": ":_id"}'
edges: {table: requests, columns: [a, b], where: {status: accepted}, weight: messages}
blocks: {table: bans, columns: [who, whom], where: {until: {$gt: {$date: "2026-01-01T00:00:00Z"}}}}
`}

func createMongoJoined(s site) {
	s.run(`{"drop": "users"}`, `{"create": "users"}`, `{"drop": "companies"}`, `{"create": "companies"}`)
	s.createCollections("teams", "requests", "bans")
}

func testMongoJoins(s site) {
	createMongoJoined(s)
	s.run(insertInto("companies", `{"_id": 7, "name": "Acme"}`), insertInto("users", `{"_id": 1, "company": 7.0}, {"_id": {"$numberLong": "2"}}`))
	r := s.follow(mongoJoined)
	s.run(updateIn("companies", `{}`, `{"$set": {"name": "Zenith"}}`), insertInto("teams", `{"_id": "t", "members": [{"user": 1.0}, {"user": 2}]}`),
		insertInto("requests", `{"_id": 1, "a": 1, "b": 2, "status": "pending"}`),
		insertInto("bans", `{"who": 1, "whom": 2, "until": {"$date": "2027-01-01T00:00:00Z"}}, {"who": 2, "whom": 1, "until": {"$date": "2025-01-01T00:00:00Z"}}`))
	r.wantCurrent()
	r.wantDoc("1", `{"_id":1,"company":"Zenith","teams":["t"]}`)
	r.wantEdge("1", "2", "")
	if r.state[subject{"block", "1", "2"}] == "" || r.state[subject{"block", "2", "1"}] != "" {
		s.Errorf("the wrong blocks: %v", r.state)
	}

	// The second row has the same ids in other types.
	s.run(updateIn("requests", `{}`, `{"$set": {"status": "accepted", "messages": 5}}`),
		insertInto("requests", `{"_id": 2, "a": "2", "b": "1", "status": "accepted", "messages": 3}`),
		updateIn("teams", `{}`, `{"$pull": {"members": {"user": 2}}}`))
	r.wantCurrent()
	r.wantEdge("1", "2", "5")
	r.wantDoc("2", `{"_id":2,"teams":[]}`)
	s.run(deleteFrom("requests", `{"_id": 1}`), updateIn("users", `{"_id": 1}`, `{"$set": {"gone": true}}`))
	r.wantCurrent()
	r.wantEdge("1", "2", "3")
	r.wantDoc("1", "")
}

// testMongoValuesStayData asks the view itself, since too many ids would not show in the documents.
func testMongoValuesStayData(s site) {
	s.createCollections("users", "companies")
	codes := []string{`{"$ne": null}`, `"$company"`, `{"$regularExpression": {"pattern": ".", "options": ""}}`, `"plain"`}
	for i, code := range codes {
		s.run(insertInto("users", fmt.Sprintf(`{"_id": %d, "company": %s}`, i, code)))
	}
	for query, wanted := range map[string][]string{
		`users {"company": ":code"}`:                                                           {"0", "1", "2", "3"},
		`users {"$expr": {"$eq": ["$company", ":code"]}}`:                                      {"0", "1", "2", "3"},
		`users {"$or": [{"company": {"$in": [":code"]}}]}`:                                     {"", "1", "", "3"},
		`users [{"$set": {"k": ":code"}}, {"$match": {"$expr": {"$eq": ["$k", "$company"]}}}]`: {"0", "1", "2", "3"},
		`companies [{"$limit": 1}, {"$lookup": {"from": "users", "as": "u", "pipeline": [{"$match": {"company": ":code"}}]}}, {"$project": {"_id": "$u._id"}}, {"$unwind": "$_id"}]`: {"0", "1", "2", "3"},
	} {
		log, plan := s.openMongoLog(setup{schema: mongoSchema, source: "docs: {query: users, watch: {users: _id, companies: '" + query + "'}}"})
		for i, code := range codes {
			s.run(insertInto("companies", `{"code": `+code+`}`))
			row, view := s.nextMongoRow(log)
			var got []string
			s.must(view.Touched(s.ctx, plan.Watches[row.Watch], [][]cdc.Value{row.Values}, func(id cdc.Value) { got = append(got, id.Text) }))
			if strings.Join(got, ",") != wanted[i] {
				s.Errorf("%s with %s touched %q, want %q", query, code, got, wanted[i])
			}
		}
		s.must(log.Close())
	}
}

func (s site) openMongoLog(u setup) (cdc.Log, cdc.Plan) {
	s.Helper()
	source, index := s.parse(u)
	plan := cdc.NewPlan(database.MongoDB, source, index, nil)
	address, err := database.ParseAddress(s.server.URLWithPassword())
	s.must(err)
	server, err := mongodb.NewLog(address, plan)
	s.must(err)
	position, err := server.End(s.ctx)
	s.must(err)
	log, err := server.Open(s.ctx, position)
	s.must(err)
	return log, plan
}

// nextMongoRow returns a changed row and a view that sees it, once the log has reached that view.
func (s site) nextMongoRow(log cdc.Log) (cdc.Row, cdc.View) {
	s.Helper()
	var t cdc.Transaction
	var err error
	for len(t.Rows) == 0 {
		t, err = log.Next(s.ctx)
		s.must(err)
	}
	row := t.Rows[0]
	view, err := log.View(s.ctx, []any{t.Commit})
	s.must(err)
	for heartbeats := 0; t.Offset < view.Offset(); heartbeats++ {
		if heartbeats == 3 {
			s.Fatalf("the log stays at %x, before the view at %x", t.Offset, view.Offset())
		}
		t, err = log.Next(s.ctx)
		s.must(err)
	}
	return row, view
}

func testMongoForgottenSnapshot(s site) {
	s.mongoAdmin(`{"setParameter": 1, "minSnapshotHistoryWindowInSeconds": 0}`)
	defer s.mongoAdmin(`{"setParameter": 1, "minSnapshotHistoryWindowInSeconds": 300}`)
	s.createCollections("slow", "filler")
	u := setup{schema: mongoSchema, source: "docs: {query: 'slow []', watch: {slow: _id}}"}
	behind := s.follow(u)
	log, _ := s.openMongoLog(u)
	defer log.Close()
	s.run(insertInto("slow", `{"_id": 1}`))
	row, view := s.nextMongoRow(log)
	session, err := Snapshot(s.ctx, s.server.URLWithPassword(), database.Options{})
	s.must(err)
	defer session.Close()
	for err == nil {
		s.run(insertInto("filler", `{}`))
		_, err = session.Count(s.ctx, "slow", database.Range{})
	}
	if !strings.Contains(err.Error(), "add readConcernLevel=majority") {
		s.Fatal(err)
	}
	var got []string
	read := func() {
		s.must(view.Documents(s.ctx, row.Values, func(id string, _ []byte) { got = append(got, id) }))
	}
	read()
	// The next two attempts fail, as if the query itself took too long.
	s.mongoAdmin(`{"configureFailPoint": "failCommand", "mode": {"times": 2}, "data": {"failCommands": ["aggregate"], "errorCode": 239, "appName": "tsute"}}`)
	read()
	if !slices.Equal(got, []string{"1", "1"}) {
		s.Errorf("got %q from a view whose time is forgotten", got)
	}
	behind.wantCurrent()
	behind.wantDoc("1", `{"_id":1}`)
}

func testMongoPipelinesUseTheIndex(s site) {
	const id = "65f4c121ac8791800bdca1ef"
	s.createCollections("posts", "tags")
	s.run(`{"createIndexes": "posts", "indexes": [{"key": {"author": 1}, "name": "author"}]}`, insertInto("posts", `{"author": 1, "tags": [1]}`))
	db := s.mongoDatabase(s.server.URLWithPassword())
	for i, stages := range []string{
		`{"$project": {"_id": 0, "id": "$author", "n": 1}}, {"$group": {"_id": "$id", "n": {"$max": "$n"}}}, {"$set": {"id": "$_id"}}`,
		`{"$match": {"n": {"$ne": -1}}}, {"$unwind": "$tags"}, {"$lookup": {"from": "tags", "localField": "tags", "foreignField": "_id", "as": "tag"}},
		 {"$group": {"_id": {"$toString": "$author"}, "n": {"$sum": 1}}}, {"$project": {"_id": 0, "id": "$_id", "n": 1}}`,
	} {
		r := s.follow(setup{source: fmt.Sprintf(`{docs: {query: 'posts [%s]', watch: {posts: author, tags: 'posts [{"$match": {"tags": ":_id"}}, {"$project": {"id": "$author"}}]'}}}`, stages)})
		r.wantCurrent()
		s.run(`{"profile": 0}`, `{"drop": "system.profile"}`, `{"profile": 2}`, insertInto("posts", fmt.Sprintf(`{"author": {"$oid": %q}, "tags": [1, 2], "n": %d}`, id, i)))
		r.until(hasChanges)
		s.run(`{"profile": 0}`)
		var profile struct {
			Plan string `bson:"planSummary"`
		}
		s.must(db.Collection("system.profile").FindOne(s.ctx, bson.M{"command.aggregate": "posts"}).Decode(&profile))
		if !strings.Contains(profile.Plan, "IXSCAN { author") {
			s.Errorf("%s: the plan was %s", stages, profile.Plan)
		}
		r.wantCurrent()
		r.close()
	}
}

func testMongoViews(s site) {
	createMongoJoined(s)
	s.run(insertInto("users", `{"_id": 1, "company": 7}`),
		`{"create": "firms", "viewOn": "companies", "pipeline": []}`,
		`{"create": "staff", "viewOn": "users", "pipeline": [{"$lookup": {"from": "firms", "localField": "company", "foreignField": "_id", "as": "company"}}]}`)
	s.refuses(setup{schema: mongoSchema, source: "docs: {query: staff, watch: {users: _id}}"}, "reads companies")
	s.refuses(setup{schema: mongoSchema, source: "docs: {query: staff, watch: {staff: _id}}"}, "since it is a view")
	u := setup{schema: mongoSchema, source: `docs: {query: staff, watch: {users: _id, companies: 'users {"company": ":_id"}'}}`}
	r := s.follow(u)
	s.run(insertInto("companies", `{"_id": 7}`), `{"createIndexes": "users", "indexes": [{"key": {"company": 1}, "name": "company"}]}`)
	r.wantCurrent()
	r.wantDoc("1", `{"_id":1,"company":[{"_id":7}]}`)
	s.run(`{"collMod": "firms", "viewOn": "companies", "pipeline": [{"$match": {"open": true}}]}`)
	_ = r.wantStop("firms was redefined")
	r.wantUnlogged("was replaced")
	s.run(`{"collMod": "staff", "viewOn": "users", "pipeline": [{"$limit": 5}]}`)
	s.refuses(u, "the pipeline on users has $limit")
}

func testMongoPipelineInRanges(s site) {
	s.createCollections("lists")
	s.run(insertInto("lists", `{"_id": 1, "items": [1, 2, 3, 4], "at": {"$date": "2020-01-01T00:00:00Z"}}, {"_id": 2, "items": [5, 6, "x", null, 7], "at": {"$date": "2026-01-01T00:00:00Z"}}`))
	const query = `lists [{"$unwind": "$items"}, {"$project": {"_id": 0, "item": "$items", "changed": "$at"}}]`
	session, err := Snapshot(s.ctx, s.server.URLWithPassword(), database.Options{})
	s.must(err)
	defer session.Close()
	for since, want := range map[database.Since]int{{}: 9, {Field: "changed", Time: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}: 5} {
		s.must(session.Check(s.ctx, query, since))
		ranges, err := session.Split(s.ctx, query, "item", 3, since)
		s.must(err)
		var got []string
		for _, r := range ranges {
			rows, err := session.Rows(s.ctx, query, r)
			s.must(err)
			for row, err := rows.Next(); !errors.Is(err, io.EOF); row, err = rows.Next() {
				s.must(err)
				got = append(got, string(row))
			}
		}
		slices.Sort(got)
		if len(ranges) < 2 || len(got) != want || len(slices.Compact(got)) != want {
			s.Errorf("%d ranges gave %q, want %d different rows", len(ranges), got, want)
		}
	}
	_, errKey := session.Split(s.ctx, query, "_id", 3, database.Since{})
	for want, err := range map[string]error{
		`no document has "_id"`:  errKey,
		`"at" does not hold`:     session.Check(s.ctx, query, database.Since{Field: "at"}),
		`no collection "absent"`: session.Check(s.ctx, `lists [{"$unionWith": "absent"}]`, database.Since{}),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			s.Errorf("got %v, want %s", err, want)
		}
	}
}

func testMongoMistakes(s site) {
	createMongoJoined(s)
	s.run(insertInto("users", `{"_id": 1, "company": 7, "n": 1}`), insertInto("companies", `{"_id": 7}`))
	docs := func(query, watch string) setup {
		return setup{schema: mongoSchema, source: fmt.Sprintf("docs: {query: '%s', watch: {users: _id, %s}}", query, watch)}
	}
	const lookup = `{"$lookup": {"from": "companies", "as": "c", "pipeline": []}}`
	for query, want := range map[string]string{
		`absent`:                 `no collection "absent"`,
		`users [` + lookup + `]`: "reads companies",
		`users [{"$lookup": {"from": "users", "as": "u", "pipeline": [{"$facet": {"f": [` + lookup + `]}}]}}]`: "reads companies",
		`users [{"$unionWith": "teams"}]`: "reads teams",
		`users [{"$graphLookup": {"from": "teams", "startWith": 1, "connectFromField": "a", "connectToField": "b", "as": "c"}}]`: "reads teams",
		`users [{"$skip": 1}]`: "has $skip",
		`users [{"$unionWith": {"coll": "users", "pipeline": [{"$sample": {"size": 1}}]}}]`: "has $sample",
		`users [{"$merge": "teams"}]`:      "would write",
		`users [{"$nonsense": 1}]`:         "Unrecognized pipeline stage",
		`users [{"$project": {"_id": 0}}]`: `no field "_id"`,
	} {
		s.refuses(docs(query, ""), want)
	}
	s.refuses(docs("users", `companies: 'users {"company": ":_id.code"}'`), `companies have no field "_id.code"`)
	s.refuses(docs("users", `companies: 'user {"company": ":_id"}'`), `no collection "user"`)
	s.refuses(docs("users", `companies: 'users {"companyId": ":_id"}'`), `users have no field "companyId"`)
	s.refuses(docs("users", `companies: 'users {"company": {"$regex": ":_id"}}'`), "the query that watches companies")
	s.refuses(setup{source: `edges: {table: requests, columns: [a, b], where: "status = 1"}`}, "must be a filter")

	r := s.follow(docs("users", `companies: 'users [{"$match": {"company": ":_id"}}, {"$project": {"_id": 0, "id": "$_id"}}]'`))
	s.run(updateIn("companies", `{}`, `{"name": "Acme"}`))
	_ = r.wantStop(`no field "_id"`)

	r = s.follow(docs(`users [{"$set": {"n": {"$divide": [1, "$n"]}}}]`, ""))
	s.run(updateIn("users", `{}`, `{"n": 0}`))
	if err := r.wantStop("by zero"); errors.Is(err, changelog.ErrUnlogged) {
		s.Errorf("%v asks for a snapshot", err)
	}
}

func testMongoFieldsOfEmptyCollections(s site) {
	createMongoJoined(s)
	for _, c := range []struct{ source, write, want string }{
		{"blocks: {table: bans, columns: [who, whom_id]}", insertInto("bans", `{"who": 1, "whomId": 2}`), `bans have no field "whom_id"`},
		{"docs: {query: companies, watch: {companies: _id}}", insertInto("companies", `{"_id": 1}`), `companies have no field "id"`},
	} {
		r := s.follow(setup{source: c.source})
		s.run(c.write)
		var err error
		for deadline := time.Now().Add(settleTime); err == nil && time.Now().Before(deadline); {
			_, err = r.next()
		}
		s.wantFatal(err, c.want)
	}

	// A team may well have no members yet.
	var warnings []string
	u := mongoJoined
	u.notice = func(text string) { warnings = append(warnings, text) }
	s.run(deleteFrom("bans", `{}`))
	r := s.follow(u)
	s.run(insertInto("teams", `{"_id": "a", "members": []}, {"_id": "b"}`), insertInto("requests", `{"a": 1}, {"a": 1, "b": 2}`), insertInto("users", `{"_id": 1}`))
	r.wantCurrent()
	r.close()
	if len(warnings) != 1 || !strings.Contains(warnings[0], `teams have no field "members.user"`) {
		s.Errorf("got %q, want one warning", warnings)
	}
}
