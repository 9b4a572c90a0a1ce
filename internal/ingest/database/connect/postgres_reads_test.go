//go:build e2e

package connect

import "fmt"

// watchingMembers has a query that gives an id, and watches no other table.
func watchingMembers(query string) setup {
	return setup{source: fmt.Sprintf("docs: {query: %q, watch: {members: id}}", query)}
}

func testReads(s site) {
	s.run("CREATE TABLE bans (id int PRIMARY KEY)", "CREATE VIEW banned AS SELECT id FROM bans", "CREATE MATERIALIZED VIEW cached AS SELECT id FROM members",
		"CREATE FUNCTION is_banned(who int) RETURNS bool LANGUAGE sql STABLE AS 'SELECT EXISTS (SELECT FROM banned WHERE id = who)'",
		"CREATE FUNCTION is_shown(who int) RETURNS bool LANGUAGE sql AS 'SELECT NOT IS_BANNED(who)'",
		"CREATE VIEW shown AS SELECT id FROM members WHERE is_shown(id)",
		"CREATE FUNCTION opaque(who int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN true; END'")
	for _, query := range []string{
		"SELECT members.id FROM members LEFT JOIN bans USING (id)",
		"SELECT id FROM members WHERE id NOT IN (SELECT id FROM banned)",
		"SELECT id FROM members WHERE false AND EXISTS (SELECT FROM bans)",
		"SELECT id FROM members WHERE NOT is_banned(id)",
		"SELECT id FROM shown",
	} {
		s.refuses(watchingMembers(query), "reads public.bans, so the index would miss")
	}
	s.refuses(watchingMembers("SELECT id FROM cached"), "public.cached, which has no change log")
	s.refuses(watchingMembers("SELECT id FROM members) AS q; DELETE FROM members; SELECT FROM (SELECT 1"), "multiple commands")
	s.refuses(watchingMembers("SELECT id FROM members WHERE id = $1"), "names them as :column")
	s.refuses(setup{source: "docs: {query: SELECT id FROM members, watch: {members: SELECT id FROM members WHERE id = $1}}"}, "names them as :column")
	s.wantWarning(watchingMembers("SELECT id FROM members WHERE opaque(id)"), "the function public.opaque")

	s.create("pals", "a int, b int, PRIMARY KEY (a, b)")
	s.refuses(setup{source: "edges: {table: pals, columns: [a, b], where: NOT is_banned(a)}"}, "the condition on pals reads public.bans")
	s.run("CREATE FUNCTION is_liked(who int) RETURNS bool LANGUAGE sql AS 'SELECT who IN (SELECT b FROM pals)'")
	for _, keys := range []string{
		"table: pals, where: 'a IN (SELECT b FROM pals)'",
		"table: public.pals, where: 'a IN (SELECT b FROM pals)'",
		"table: pals, where: is_liked(a)",
	} {
		s.refuses(setup{source: "edges: {columns: [a, b], " + keys + "}"}, "its other rows")
	}

	r := s.follow(setup{source: "docs: {query: SELECT id FROM shown, watch: {members: id, bans: id}}"})
	s.run("INSERT INTO bans VALUES (1)")
	r.wantCurrent()
	r.wantDoc("1", "")
	s.run("CREATE OR REPLACE VIEW banned AS SELECT id FROM bans WHERE id > 1")
	r.wantUnlogged("a view, a policy or a function")
	r.wantCurrent()
	s.run("CREATE OR REPLACE FUNCTION is_shown(who int) RETURNS bool LANGUAGE sql AS 'SELECT is_banned(who)'")
	r.wantUnlogged("a view, a policy or a function")
}

func testPolicies(s site) {
	url := s.urlOf("guest", "REPLICATION")
	s.run("CREATE TABLE consents (id int PRIMARY KEY)", "CREATE TABLE foes (a int, b int, PRIMARY KEY (a, b))", "GRANT CREATE ON DATABASE app TO guest")
	for _, table := range []string{"members", "consents", "foes"} {
		s.run("ALTER TABLE "+table+" OWNER TO guest", "ALTER TABLE "+table+" FORCE ROW LEVEL SECURITY")
	}
	s.run("ALTER TABLE members ENABLE ROW LEVEL SECURITY", "ALTER TABLE foes ENABLE ROW LEVEL SECURITY", "CREATE POLICY any_row ON foes USING (true)")
	s.refuses(setup{source: members.source, url: url}, "shows this user no row of public.members")
	blocks := setup{source: "blocks: {table: foes, columns: [a, b]}", url: url}
	s.refuses(blocks, "could hide blocks")

	s.run("CREATE POLICY consented ON members USING (id IN (SELECT id FROM consents))", "INSERT INTO consents VALUES (1)")
	s.refuses(setup{source: members.source, url: url}, "reads public.consents")
	u := setup{source: "docs: {query: 'SELECT id, name FROM members', watch: {members: id, consents: id}}", url: url}
	s.wantWarning(u, "row-level security applies to public.members")
	r := s.follow(u)
	s.run("INSERT INTO members VALUES (2, 'Shy'), (3, 'Cy')", "UPDATE consents SET id = 3")
	r.wantCurrent()
	r.wantDoc("1", "")
	r.wantDoc("2", "")
	r.wantDoc("3", `{"id":3,"name":"Cy"}`)
	s.run("ALTER ROLE guest BYPASSRLS")
	r.wantUnlogged("a policy")

	r = s.follow(blocks)
	r.wantCurrent()
	s.run("ALTER ROLE guest NOBYPASSRLS")
	_ = r.wantStop("could hide blocks")
}
