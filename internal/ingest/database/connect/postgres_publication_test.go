//go:build e2e

package connect

import (
	"fmt"
	"strings"
	"time"
)

const oneAtATime = "Run these one at a time:\n"

var skills = setup{source: `docs:
  query: SELECT id, (SELECT count(*) FROM skills WHERE member = members.id) AS skills FROM members
  watch: {members: id, skills: member}`}

// published is an expression for the columns that tsute's publication has of a table.
func published(table string) string {
	return "(SELECT attnames FROM pg_publication_tables WHERE pubname LIKE 'tsute%' AND tablename = '" + table + "')"
}

// wantSkillsFollowed also shows that the table can be written to.
func (s site) wantSkillsFollowed() {
	s.Helper()
	r := s.follow(skills)
	defer r.close()
	for _, write := range []string{"INSERT INTO skills (id, member) VALUES (1, 1)", "UPDATE skills SET member = 2", "UPDATE skills SET member = 1", "DELETE FROM skills"} {
		s.run(write)
		r.wantCurrent()
	}
}

func testIdentityAdvice(s site) {
	for columns, want := range map[string]string{
		"id int PRIMARY KEY, member int NOT NULL, skill text NOT NULL DEFAULT '', UNIQUE (member, skill)": "ALTER TABLE public.skills REPLICA IDENTITY USING INDEX skills_member_skill_key;",
		"id int PRIMARY KEY, member int NOT NULL, skill text, UNIQUE (member, skill)":                     `ON public.skills ("member", "id");`,
		"id int, member int NOT NULL, PRIMARY KEY (id) INCLUDE (member)":                                  "CREATE UNIQUE INDEX CONCURRENTLY",
		"id int PRIMARY KEY, member int":                                                                  "FULL",
		"id int, member int NOT NULL":                                                                     "FULL",
		"id int, member int, PRIMARY KEY (id, member) DEFERRABLE":                                         "FULL",
	} {
		s.create("skills", columns)
		if advice := s.takeAdvice(skills, oneAtATime); !strings.Contains(advice, want) {
			s.Errorf("for (%s) the advice is %q, want %q", columns, advice, want)
		}
		s.wantSkillsFollowed()
	}

	s.create("skills", "id int, member int, PRIMARY KEY (id, member)")
	s.run("ALTER TABLE skills REPLICA IDENTITY NOTHING")
	s.refuses(skills, "ALTER TABLE public.skills REPLICA IDENTITY DEFAULT;")
	s.run("UPDATE skills SET id = 1")

	// The table is in tsute's own publication, with a column list that the advice must not break.
	s.create("skills", "id int PRIMARY KEY, member int NOT NULL, token text")
	s.follow(wholeTable("members")).close()
	s.follow(setup{source: "docs: {query: SELECT id FROM skills, watch: {skills: id}}"}).close()
	s.takeAdvice(skills, oneAtATime)
	s.run("UPDATE skills SET id = 1")
	s.wantSkillsFollowed()
}

func testAdviceUnderPublications(s site) {
	if s.postgresVersion() < 15 {
		s.Skip("there are no column lists or row filters")
	}
	const nullable, keyed = "id int PRIMARY KEY, member int, note text", "id int PRIMARY KEY, member int NOT NULL, n serial, UNIQUE (member, n)"
	for _, c := range []struct{ columns, publication, advice, refusal string }{
		{nullable, "TABLE skills (id, member)", "", "theirs has a column list"},
		{keyed, "TABLE skills (id)", "", `the column list of the publication theirs had all of ["member" "id"]`},
		{keyed, "TABLE skills (id, member)", "CONCURRENTLY", ""},
		{keyed, "TABLE skills WHERE (id > 0)", "CONCURRENTLY", ""},
		{keyed, "TABLE skills (id) WITH (publish = 'insert')", "USING INDEX skills_member_n_key", ""},
		{nullable, "ALL TABLES", "FULL", ""},
	} {
		s.create("skills", c.columns)
		s.run("CREATE PUBLICATION theirs FOR " + c.publication)
		if c.refusal != "" {
			s.refuses(skills, c.refusal)
		} else if advice := s.takeAdvice(skills, oneAtATime); strings.Contains(advice, c.advice) {
			s.wantSkillsFollowed()
		} else {
			s.Errorf("under %s the advice is %q, want %q", c.publication, advice, c.advice)
		}
		s.run("UPDATE skills SET id = 1", "DROP PUBLICATION theirs")
	}
}

func testGeneratedColumns(s site) {
	const twice = ", twice int GENERATED ALWAYS AS (2 * id) STORED"
	s.create("skills", "id int, member int, PRIMARY KEY (id, member)"+twice)
	s.wantSkillsFollowed()
	generatedKey := setup{source: "docs: {query: SELECT twice AS id FROM skills, watch: {skills: twice}}"}

	s.create("skills", "id int PRIMARY KEY, member int"+twice)
	if s.postgresVersion() < 18 {
		s.refuses(skills, "after an upgrade to PostgreSQL 18")
		s.refuses(generatedKey, "skills.twice is a generated column")
		s.run("ALTER TABLE skills ALTER member SET NOT NULL, REPLICA IDENTITY FULL")
		s.takeAdvice(skills, oneAtATime)
		s.wantValue("(SELECT relreplident FROM pg_class WHERE relname = 'skills')", "i")
		s.wantSkillsFollowed()
		return
	}
	s.run("CREATE PUBLICATION theirs FOR TABLE skills")
	s.refuses(skills, "unless the publication theirs had publish_generated_columns = stored")
	s.run("ALTER PUBLICATION theirs SET (publish_generated_columns = stored)")
	s.takeAdvice(skills, oneAtATime)
	s.wantSkillsFollowed()
	s.run("DROP PUBLICATION theirs")

	r := s.follow(generatedKey)
	s.run("INSERT INTO skills VALUES (4, 1)")
	r.wantCurrent()
	s.run("ALTER TABLE skills ADD thrice int GENERATED ALWAYS AS (3 * id) VIRTUAL")
	_ = r.wantStop("virtual generated column thrice")
	s.run("UPDATE skills SET member = 2")
}

func testColumnLists(s site) {
	if s.postgresVersion() < 15 {
		s.Skip("there are no column lists")
	}
	// A table without a secret has no list, and so takes any identity even while the follower is away.
	s.run("ALTER TABLE members DROP password")
	r := s.follow(members)
	r.close()
	s.run("ALTER TABLE members REPLICA IDENTITY FULL", "UPDATE members SET name = 'Al'", "ALTER TABLE members REPLICA IDENTITY DEFAULT, ADD password_digest text")
	r.wantCurrent()
	s.wantValue(published("members"), "{id}")

	// Nobody reads the log meanwhile.
	s.run("ALTER TABLE members DROP CONSTRAINT members_pkey, ADD PRIMARY KEY (id, name)")
	s.await(published("members") + " = '{id,name}'")
	s.run("UPDATE members SET name = 'Bo'")
	r.wantCurrent()

	r.close()
	s.run("ALTER TABLE members REPLICA IDENTITY FULL")
	r.wantCurrent()
	s.run("UPDATE members SET name = 'Cy'")
	r.wantCurrent()
	r.close()
	s.run("ALTER TABLE members REPLICA IDENTITY DEFAULT")
	r.wantCurrent()
	s.wantValue(published("members"), "{id,name}")

	// The position from before a break must not pass for good once the table is published again.
	s.run("ALTER TABLE members DROP CONSTRAINT members_pkey")
	_ = r.wantStop("has no replica identity")
	s.run("UPDATE members SET name = 'Di'", "ALTER TABLE members ADD PRIMARY KEY (id)")
	_, err := r.source.End(s.ctx)
	s.must(err)
	r.wantUnlogged("left out of the publication")

	s.run("ALTER PUBLICATION " + s.selected("pubname FROM pg_publication") + " SET TABLE members WHERE (id > 0)")
	_ = r.wantStop("leaves out changes to members")
}

// A migration may replace the index that tsute has advised as an identity, as one of Prisma's does.
func testIdentityIndexStays(s site) {
	if s.postgresVersion() < 15 {
		s.Skip("there are no row filters")
	}
	s.create("skills", "id int NOT NULL, member int NOT NULL")
	s.run("CREATE UNIQUE INDEX pair ON skills (id, member)")
	s.takeAdvice(skills, oneAtATime)
	r := s.follow(skills)
	s.run("ALTER TABLE skills ADD PRIMARY KEY (id, member)", "REINDEX INDEX CONCURRENTLY pair")
	if err := s.server.Run(s.ctx, "DROP INDEX pair"); !strings.Contains(fmt.Sprint(err), "other objects depend on it") {
		s.Errorf("dropping the identity's index gave %v", err)
	}
	for _, write := range []string{"INSERT INTO skills VALUES (1, 1), (2, 1)", "DELETE FROM skills WHERE id = 1"} {
		s.run(write)
		r.wantCurrent()
	}
	r.close()
	s.run("ALTER TABLE skills REPLICA IDENTITY DEFAULT", "DELETE FROM skills")
	r.wantCurrent()
	s.run("DROP INDEX pair", "INSERT INTO skills VALUES (3, 1)")
	r.wantCurrent()
}

func testEditedSource(s site) {
	s.create("skills", "id int, member int, PRIMARY KEY (id, member)")
	s.create("pals", "a int, b int, PRIMARY KEY (a, b)")
	r := s.follow(skills)
	s.run("INSERT INTO skills VALUES (1, 1)")
	edited := setup{source: members.source + "\nedges: {table: pals, columns: [a, b]}"}
	_, err := s.source(edited).End(s.ctx) // and its snapshot fails
	s.must(err)
	s.run("INSERT INTO skills VALUES (2, 1)")
	r.wantCurrent()
	r.wantDoc("1", `{"id":1,"skills":2}`)
	r.close()

	r = s.follow(edited)
	s.run("INSERT INTO pals VALUES (1, 2)")
	r.wantCurrent()
	s.wantValue("string_agg(tablename, ' ' ORDER BY tablename) FROM pg_publication_tables", "members pals")
	s.wantValue("count(*) FROM pg_replication_slots", "1")
}

// testLocks has a migration under way when the follower needs a lock.
func testLocks(s site) {
	migration := s.connect()
	exec := func(statements string) { s.must(migration.Exec(s.ctx, statements).Close()) }
	const isWaiting = "EXISTS (SELECT FROM pg_locks WHERE NOT granted)"
	s.create("skills", "id int, member int, PRIMARY KEY (id, member)")
	exec("BEGIN; LOCK skills IN SHARE UPDATE EXCLUSIVE MODE")
	source, ended := s.source(skills), make(chan error)
	go func() {
		_, err := source.End(s.ctx)
		ended <- err
	}()
	s.await(isWaiting)
	s.run("INSERT INTO skills VALUES (1, 1)", "ALTER TABLE members ADD note text")
	s.await("NOT " + isWaiting)
	exec("COMMIT")
	s.must(<-ended)

	// The view begins before the table is rewritten, which would make that look empty.
	r := s.follow(skills)
	r.wantCurrent()
	exec("BEGIN; ALTER TABLE skills ADD token float8 DEFAULT random()")
	s.run("UPDATE members SET name = 'Bo'")
	go func() {
		// This takes the lock that the view holds while it waits.
		ended <- migration.Exec(s.ctx, "DO $$ BEGIN WHILE NOT "+isWaiting+" LOOP END LOOP; END $$; LOCK members;"+
			"DO $$ BEGIN WHILE NOT "+isWaiting+" LOOP END LOOP; END $$; COMMIT").Close()
	}()
	r.until(hasChanges)
	s.must(<-ended)
	r.wantDoc("1", `{"id":1,"skills":1}`)
}

// testReleasedSlot makes by hand what the first release made for --docs-table members.
func testReleasedSlot(s site) {
	const name = "tsute_members_f1d69361"
	s.run("ALTER TABLE members REPLICA IDENTITY FULL, ADD twice int GENERATED ALWAYS AS (2 * id) STORED",
		"CREATE PUBLICATION "+name+" FOR TABLE members WITH (publish_via_partition_root)")
	position := s.selected(fmt.Sprintf("lsn || '@' || system_identifier || '-' || timeline_id "+
		"FROM pg_create_logical_replication_slot('%s', 'pgoutput'), pg_control_system(), pg_control_checkpoint()", name))
	u := wholeTable("members")
	notices := make(chan string, 10)
	u.notice = func(text string) { notices <- text }
	r := &reader{site: s, setup: u, source: s.source(u), position: position, state: s.snapshot(u)}
	defer r.close()
	s.run("INSERT INTO members VALUES (2, 'Bo')")
	r.wantCurrent()
	// On 18 this is as after an upgrade, and would fail had the publication not been mended.
	s.run("DELETE FROM members WHERE id = 1")
	r.wantCurrent()
	select {
	case notice := <-notices:
		if !strings.Contains(notice, "before the upgrade") && !strings.Contains(notice, "changed the publication") {
			s.Errorf("got the notice %q", notice)
		}
	case <-time.After(settleTime):
		s.Error("nothing was said of the generated column")
	}

	// That release read the log past any policy, and the queries would now find nobody.
	r.close()
	s.run("ALTER TABLE members ENABLE ROW LEVEL SECURITY", "GRANT SELECT ON members TO public")
	u.url = s.urlOf("upgraded", "REPLICATION")
	_, err := s.source(u).Open(s.ctx, position)
	s.wantFatal(err, "shows this user no row")
}
