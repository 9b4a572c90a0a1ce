package cdc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
)

func TestCheck(t *testing.T) {
	const fine = "<nil>"
	for _, c := range []struct{ query, byID, where, want string }{
		{query: "SELECT id FROM users ORDER BY id limit 100;", want: "has limit 100"},
		{query: "SELECT id FROM users FETCH FIRST 5 ROWS ONLY", want: "FETCH FIRST 5"},
		{query: "SELECT id, (SELECT max(a) FROM (SELECT a FROM t LIMIT 3) x LIMIT 1), 'limit 5', credit_limit FROM users -- LIMIT 5", want: fine},
		{query: "SELECT id FROM users WHERE expires > NOW ()", want: "NOW ("},
		{query: "SELECT id, extract(year FROM age(u.born)) FROM users u", want: "age(u.born)"},
		{query: "SELECT id, age, age(left_at, joined_at), 'now()', known(1), unix_timestamp(at), my_current_date FROM users", want: fine},
		{query: "SELECT id FROM users", where: "until > current_date", want: "the condition on the blocks"},

		{query: "SELECT u.id FROM users u JOIN companies c ON c.id = u.company_id", byID: "users companies", want: "users and companies are each"},
		{query: `SELECT u.id FROM app."User" u JOIN app."Skill" s ON s.user_id = u.id`, byID: "app.User app.Skill", want: "are each"},
		{query: "SELECT id FROM users JOIN profiles USING (id) JOIN companies c ON c.id = company_id", byID: "users profiles companies", want: "are each"},
		{query: `SELECT u.id FROM auth.users u JOIN profiles p ON "p"."id" = "u"."id"`, byID: "auth.users profiles", want: fine},
		{query: "SELECT id FROM users WHERE id NOT IN (SELECT id FROM bans)", byID: "users bans", want: fine},
		{query: "SELECT id FROM users UNION ALL SELECT id FROM clubs", byID: "users clubs", want: fine},
		{query: "SELECT * FROM directory", byID: "users profiles", want: fine},
	} {
		source := sourcefile.Source{Docs: sourcefile.Docs{Query: c.query}, Blocks: sourcefile.Pairs{Table: "blocks", Where: c.where}}
		for table := range strings.FieldsSeq(c.byID) {
			source.Docs.Watch = append(source.Docs.Watch, sourcefile.Watch{Table: table, Column: "id"})
		}
		plan := NewPlan(database.Postgres, source, &schema.Schema{ID: "id"}, nil)
		if got := fmt.Sprint(plan.Check()); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.query, got, c.want)
		}
	}
}
