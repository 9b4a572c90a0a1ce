//go:build e2e

package connect

import "github.com/tsute-search/tsute/internal/ingest/database/cdc"

// testSQL is what holds for every server that speaks SQL.
func testSQL(s site, create func(table, columns string)) {
	s.try("rows", func(s site) {
		create("people", "id int PRIMARY KEY, name text")
		create("friends", "a int, b int, note text, PRIMARY KEY (a, b)")
		create("blocks", "id int PRIMARY KEY, who int, whom int")
		create("other", "id int PRIMARY KEY")
		s.run("INSERT INTO people VALUES (9, 'before')")
		r := s.follow(cdc.Tables{Docs: "people", ID: "id", Edges: "friends", Blocks: "blocks", BlockColumns: []string{"who", "whom"}})
		r.wantCaughtUp()
		s.run("BEGIN", "INSERT INTO people VALUES (1, 'Ann')", "INSERT INTO other VALUES (1)", "INSERT INTO friends VALUES (1, 9, '')",
			"INSERT INTO blocks VALUES (1, 1, 5)", "COMMIT",
			"BEGIN", "DELETE FROM people", "ROLLBACK",
			"UPDATE people SET name = 'Anna' WHERE id = 1", "UPDATE people SET id = 2 WHERE id = 1",
			"UPDATE friends SET note = 'x'", "UPDATE friends SET a = 2", "UPDATE blocks SET whom = 6")
		r.want(put(`{"id":1,"name":"Ann"}`), pair("link", "1", "9"), pair("block", "1", "5"))
		r.want(put(`{"id":1,"name":"Anna"}`))
		r.close()
		r.want(del("1"), put(`{"id":2,"name":"Anna"}`))
		r.want(pair("link", "1", "9"))
		r.want(pair("unlink", "1", "9"), pair("link", "2", "9"))
		r.want(pair("unblock", "1", "5"), pair("block", "1", "6"))

		// The server must stop though nothing has been acknowledged.
		s.run("ALTER TABLE people ADD age int")
		restarted := make(chan error)
		go func() { restarted <- s.server.Restart(s.ctx) }()
		for err := error(nil); err == nil; {
			_, err = r.log.Next(s.ctx)
		}
		s.must(<-restarted)
		s.run("BEGIN", "DELETE FROM people WHERE id = 2", "INSERT INTO people VALUES (2, 'Back', 30)", "COMMIT",
			"DELETE FROM friends", "DELETE FROM people WHERE id = 9", "TRUNCATE other", "TRUNCATE blocks")
		r.want(put(`{"id":2,"name":"Back","age":30}`))
		r.want(pair("unlink", "2", "9"))
		r.want(del("9"))
		_ = r.wantStop("blocks was truncated")

		r.skipToEnd()
		r.wantCaughtUp()
	})
	s.try("a transaction too large to hold", func(s site) {
		create("large", "id int PRIMARY KEY, a text")
		r := s.follow(cdc.Tables{Docs: "large", ID: "id"})
		// Each of these bytes takes six in JSON.
		s.run(`INSERT INTO large WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 120)
			SELECT i, repeat('` + "\x01" + `', 60000) FROM n`)
		first, rest := r.until(hasLines), r.until(hasLines)
		if first.Position != "" || rest.Position == "" || len(first.Lines)+len(rest.Lines) != 120 {
			s.Errorf("%d lines at %q, then %d at %q", len(first.Lines), first.Position, len(rest.Lines), rest.Position)
		}
	})
	testAlter(s, create)
	s.try("mistakes", func(s site) {
		s.run("CREATE VIEW seen AS SELECT * FROM people")
		s.refuses(s.source(cdc.Tables{Docs: "absent", ID: "id"}), "absent")
		s.refuses(s.source(cdc.Tables{Docs: "seen", ID: "id"}), "a view")
		s.refuses(s.source(cdc.Tables{Docs: "people", ID: "key"}), `no column "key"`)
		s.refuses(s.sourceAt(s.server.URL()+"?password=s3cr3t", cdc.Tables{Docs: "people", ID: "id"}), s.server.Kind.PasswordVariable)
	})
}
