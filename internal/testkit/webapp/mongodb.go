package webapp

import (
	"fmt"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

var mongoApp = &App{
	Schema: schemaWithID("_id"),
	Docs: `docs:
  query: |
    users [
      {"$match": {"deleted_at": null}},
      {"$lookup": {"from": "companies", "localField": "company_id", "foreignField": "_id", "as": "company"}},
      {"$lookup": {"from": "user_skills", "localField": "_id", "foreignField": "user_id", "as": "has"}},
      {"$lookup": {"from": "skills", "localField": "has.skill_id", "foreignField": "_id", "as": "skills"}},
      {"$project": {"name": 1, "bio": 1, "private": 1, "company": {"$first": "$company.name"}, "skills": "$skills.label"}}]
  watch:
    users: _id
    user_skills: user_id
    companies: 'users {"company_id": ":_id"}'
    skills: 'user_skills [{"$match": {"skill_id": ":_id"}}, {"$project": {"_id": "$user_id"}}]'
`,
	Pairs: pairsWhere("{status: accepted}"),

	create: []string{
		fmt.Sprintf(`{"createUser": %q, "pwd": %q, "roles": ["read"]}`, Reader, servers.Password),
		`{"create": "companies"}`,
		`{"create": "skills"}`,
		`{"createIndexes": "users", "indexes": [{"name": "company", "key": {"company_id": 1}}]}`,
		createWithVersions("user_skills"), indexPair("user_skills", "skill_id"),
		createWithVersions("friendships"), indexPair("friendships", "friend_id"),
		createWithVersions("blocks"), indexPair("blocks", "blocked_id"),
	},
	setPassword: `{"updateUser": "` + Reader + `", "pwd": "%s"}`,
	truncate:    []string{`{"drop": "user_skills"}`, createWithVersions("user_skills"), indexPair("user_skills", "skill_id")},
	parameters:  "directConnection=true",
	open:        openMongo,
}

// createWithVersions makes a collection for which the log says what a deleted document held.
func createWithVersions(collection string) string {
	return `{"create": "` + collection + `", "changeStreamPreAndPostImages": {"enabled": true}}`
}

func indexPair(collection, other string) string {
	return fmt.Sprintf(`{"createIndexes": %q, "indexes": [
		{"name": "pair", "key": {"user_id": 1, %[2]q: 1}, "unique": true}, {"name": "other", "key": {%[2]q: 1}}]}`, collection, other)
}
