//go:build e2e

package connect

import (
	"fmt"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// create makes a table afresh.
func (s site) create(table, columns string) {
	s.Helper()
	s.run("DROP TABLE IF EXISTS "+table, "CREATE TABLE "+table+" ("+columns+")")
}

// testSQL is what holds for every server that speaks SQL.
func testSQL(s site) {
	s.try("whole tables", testWholeTables)
	s.try("joins", testJoins)
	s.try("a large transaction", testLargeTransaction)
	s.try("mistakes", testMistakes)
	s.try("a table that only leaves documents out", testAntiJoin)
	testAlter(s)
}

func testWholeTables(s site) {
	s.create("people", "id int PRIMARY KEY, name text")
	s.create("friends", "a int, b int, note text, PRIMARY KEY (a, b)")
	s.create("blocks", "id int, who int, whom int, PRIMARY KEY (id, who, whom)")
	s.create("other", "id int PRIMARY KEY")
	s.run("INSERT INTO people VALUES (9, 'before')")
	r := s.follow(setup{tables: sourcefile.Tables{Docs: "people", Edges: "friends", Blocks: "blocks", BlockColumns: []string{"who", "whom"}}})
	s.run("BEGIN", "INSERT INTO people VALUES (1, 'Ann')", "INSERT INTO other VALUES (1)", "INSERT INTO friends VALUES (1, 9, '')",
		"INSERT INTO blocks VALUES (1, 1, 5), (2, 1, 5)", "COMMIT", "BEGIN", "DELETE FROM people", "ROLLBACK")
	r.wantCurrent()
	r.wantDoc("1", `{"id":1,"name":"Ann"}`)
	r.close()
	s.run("UPDATE people SET id = 2 WHERE id = 1", "UPDATE friends SET a = 2", "DELETE FROM blocks WHERE id = 1")
	r.wantCurrent()
	r.wantDoc("1", "")
	r.wantEdge("9", "2", "1")

	// The server must stop though nothing has been acknowledged.
	restarted := make(chan error)
	go func() { restarted <- s.server.Restart(s.ctx) }()
	for err := error(nil); err == nil; {
		_, err = r.log.Next(s.ctx)
	}
	s.must(<-restarted)
	s.run("DELETE FROM people WHERE id = 9", "UPDATE blocks SET whom = 6", "TRUNCATE other")
	r.wantCurrent()
	r.wantEdge("9", "2", "1")
	s.run("TRUNCATE blocks")
	r.wantUnlogged("blocks was truncated")
	r.wantCurrent()
}

const joinedSource = `
docs:
  query: |
    SELECT u.id, c.name AS company, (SELECT count(*) FROM user_skills WHERE user_id = u.id) AS skills
    FROM users u LEFT JOIN companies c ON c.code = u.company WHERE u.gone = 0 -- a comment;
  watch:
    users: id
    user_skills: user_id
    companies: SELECT id FROM users WHERE company = :code AND ':code' <> '' /* :name */; -- the end
edges: {table: requests, columns: [a, b], where: "status = 'accepted' OR status = 'old'", weight: messages}
`

func createJoined(s site) {
	s.create("users", "id bigint PRIMARY KEY, company varchar(40), gone int, password text")
	s.create("companies", "code varchar(40) PRIMARY KEY, name text")
	s.create("user_skills", "user_id bigint, skill varchar(40), PRIMARY KEY (user_id, skill)")
	s.create("requests", "a bigint, b bigint, status text, messages int, PRIMARY KEY (a, b)")
}

func testJoins(s site) {
	const hostile, big = `'x'' OR ''1''=''1 ? $1 :code'`, "9007199254740993"
	createJoined(s)
	s.run("INSERT INTO companies VALUES ("+hostile+", 'Acme'), ('b', 'Bolt')",
		"INSERT INTO users VALUES (1, "+hostile+", 0, ''), (2, 'b', 0, ''), ("+big+", NULL, 0, ''), (9007199254740992, NULL, 0, '')")
	r := s.follow(setup{source: joinedSource})
	s.run("UPDATE companies SET name = '山田商店' WHERE name = 'Acme'", "INSERT INTO user_skills VALUES ("+big+", 'go'), (7, 'nobody')",
		"INSERT INTO requests VALUES (1, 2, 'pending', 9)")
	r.wantCurrent()
	r.wantDoc("1", `{"id":1,"company":"山田商店","skills":0}`)
	r.wantDoc(big, `{"id":`+big+`,"company":null,"skills":1}`)
	r.wantEdge("1", "2", "")

	for _, step := range []struct{ write, weight string }{
		{"INSERT INTO requests VALUES (2, 1, 'accepted', 3)", "3"},
		{"UPDATE requests SET status = 'accepted' WHERE a = 1", "9"},
		{"UPDATE users SET gone = 1 WHERE id = 2", "9"},
		{"UPDATE users SET gone = 0 WHERE id = 2", "9"},
		{"UPDATE requests SET messages = -1 WHERE a = 1", "3"},
		{"UPDATE requests SET messages = NULL WHERE a = 1", "3"},
		{"DELETE FROM requests WHERE a = 2", "1"},
		{"UPDATE requests SET status = 'withdrawn'", ""},
	} {
		s.run(step.write)
		r.wantCurrent()
		r.wantEdge("1", "2", step.weight)
	}
	s.run("DELETE FROM companies")
	r.wantCurrent()
	r.wantDoc("2", `{"id":2,"company":null,"skills":0}`)
	r.wantCaughtUpWhileBusy("UPDATE users SET gone = 1 - gone WHERE id = 1")
}

func testLargeTransaction(s site) {
	createJoined(s)
	r := s.follow(setup{source: joinedSource})
	const numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 110) SELECT "
	s.run("INSERT INTO companies "+numbers+"concat('c', i), 'old' FROM n",
		"INSERT INTO users "+numbers+"x.i * 1000 + y.i, concat('c', y.i), 0, '' FROM n x, n y")
	r.wantCurrent()
	s.run("UPDATE companies SET name = repeat('new', 50)")
	if first := r.until(hasChanges); first.Position != "" {
		s.Errorf("the position moved to %s after only %d changes", first.Position, len(first.Lines))
	}
	r.wantCurrent()
	if len(r.state) != 110*110 {
		s.Errorf("%d documents", len(r.state))
	}
}

func testMistakes(s site) {
	createJoined(s)
	s.run("INSERT INTO users VALUES (1, NULL, 0, '')")
	for _, c := range []struct{ old, new, reason string }{
		{"u.id, c.name", "concat('u', u.id) AS id, c.name", `does not hold ids such as "u1"`},
		{"    user_skills: user_id\n", "", "user_skills, so the index would miss"},
		{"user_skills: user_id", "user_skills: member", "member"},
		{"    users: id\n", "    users: id\n    absent: id\n", "absent"},
		{":code AND", ":key AND", `no column "key"`},
		{"SELECT id FROM users WHERE", "SELECT id, gone FROM users WHERE", "must give one column"},
		{"SELECT id FROM users WHERE", "SELECT id FROM uesrs WHERE", "uesrs"},
		{"u.id, c.name", "u.id AS member, c.name", `no column "id" for their id`},
		{"c.name AS", "c.title AS", "title"},
		{"c.name AS", "c.name, c.name, c.code AS", "name"},
		{"status = 'old'", "a IN (SELECT id FROM users)", "users, so the index would miss"},
		{"weight: messages", "weight: letters", "letters"},
	} {
		s.refuses(setup{source: strings.Replace(joinedSource, c.old, c.new, 1)}, c.reason)
	}
	s.run("CREATE VIEW seen AS SELECT id FROM users")
	s.refuses(setup{tables: sourcefile.Tables{Docs: "seen"}}, "a view")
	s.run("DROP VIEW seen")
	if s.server.Kind.PasswordVariable != servers.Postgres.PasswordVariable {
		s.refuses(setup{tables: sourcefile.Tables{Docs: "users"}, url: strings.TrimSuffix(s.server.URLWithPassword(), "/app")}, "No database selected")
	}
	s.refuses(setup{source: joinedSource, url: s.server.URL() + "?password=s3cr3t"}, s.server.Kind.PasswordVariable)
}

// testAntiJoin watches a column that never holds the id of a present document.
func testAntiJoin(s site) {
	s.create("staff", "id int PRIMARY KEY, boss int")
	s.create("leavers", "id int PRIMARY KEY")
	s.run("INSERT INTO staff VALUES (1, NULL), (2, 1)", "INSERT INTO leavers VALUES (2)")
	r := s.follow(setup{source: `docs:
  query: SELECT id FROM staff WHERE id NOT IN (SELECT id FROM leavers)
  watch: {staff: 'SELECT :id AS id', leavers: id}`})
	s.run("UPDATE leavers SET id = 1")
	r.wantCurrent()
	r.wantDoc("2", `{"id":2}`)
}

// testAlter is of what ALTER TABLE can do to the columns that a source reads.
func testAlter(s site) {
	folk := setup{
		tables: sourcefile.Tables{Docs: "folk", Edges: "pals"},
		schema: "{name: people, fields: {gone: {type: int}}, visibility: NOT gone EXISTS}",
	}
	const write = "UPDATE folk SET spare = 5"
	retype := "SET sql_mode = ''; ALTER TABLE folk MODIFY gone boolean NOT NULL DEFAULT false"
	if s.server.Kind.PasswordVariable == servers.Postgres.PasswordVariable {
		retype = "ALTER TABLE folk ALTER gone TYPE boolean USING gone IS NULL"
	}
	for when, running := range map[string]bool{"running": true, "down": false} {
		try := func(name, statements string, check func(*reader)) {
			s.try(fmt.Sprint(name, " while ", when), func(s site) {
				s.create("folk", "id int PRIMARY KEY, spare int, gone int")
				s.create("pals", "a int, b int, PRIMARY KEY (a, b)")
				r := s.follow(folk)
				s.run("INSERT INTO folk (id) VALUES (1)")
				r.wantCurrent()
				if !running {
					r.close()
				}
				s.run(append(strings.Split(statements, "; "), write)...)
				check(r)
			})
		}
		for name, statements := range map[string]string{
			"dropped and added":  "ALTER TABLE folk DROP COLUMN gone; ALTER TABLE folk ADD gone int DEFAULT 1",
			"set aside for new":  "ALTER TABLE folk RENAME COLUMN gone TO was; ALTER TABLE folk ADD COLUMN gone int DEFAULT 1",
			"given another type": retype,
		} {
			try(name, statements, func(r *reader) {
				_ = r.wantStop("gone") // a running reader may have looked between two statements
				r.wantUnlogged("gone")
			})
		}
		try("renamed", "ALTER TABLE folk RENAME COLUMN gone TO was", func(r *reader) {
			_ = r.wantStop("gone")
			r.refuses(folk, `no column "gone"`)
		})
		try("other columns come and go", "ALTER TABLE folk ADD note int; ALTER TABLE folk RENAME COLUMN note TO memo; ALTER TABLE folk DROP memo; "+
			"ALTER TABLE folk ALTER gone SET DEFAULT 1; ALTER TABLE folk ADD UNIQUE (spare); ALTER TABLE pals ADD c int", func(r *reader) {
			r.wantCurrent()
			r.wantDoc("1", `{"id":1,"spare":5,"gone":null}`)
		})
	}
}
