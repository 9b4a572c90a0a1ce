//go:build e2e

package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

func TestPostgres(t *testing.T)   { testPostgres(startSite(t, servers.Postgres)) }
func TestPostgres18(t *testing.T) { testPostgres(startSite(t, servers.Postgres18)) }

func testPostgres(s site) {
	testSQL(s)
	for _, c := range []struct {
		name string
		test func(site)
	}{
		{"values", testPostgresValues},
		{"values that do not suit", testUnsuitableValues},
		{"partitions", testPartitions},
		{"heirs", testHeirs},
		{"rewrites", testRewrites},
		{"a whole row as JSON", testWholeRow},
		{"what a query reads", testReads},
		{"row-level security", testPolicies},
		{"advice", testIdentityAdvice},
		{"advice under other publications", testAdviceUnderPublications},
		{"generated columns", testGeneratedColumns},
		{"column lists", testColumnLists},
		{"an edited source", testEditedSource},
		{"the index of an identity stays", testIdentityIndexStays},
		{"locks", testLocks},
		{"the first release's slot", testReleasedSlot},
		{"rights", testPostgresRights},
		{"slots", testSlots},
		{"a busy caller", testBusyCaller},
		{"a slot that moves while it is opened", testSlotMovedWhileOpening},
		{"lost positions", testLostSlots},
		{"transactions under way", testTransactionsUnderWay},
		{"a commit that is not yet visible", testInvisibleCommit},
		{"offsets", testOffsets},
		{"an asynchronous commit", testAsynchronousCommit},
		{"parameters", testPostgresParameters},
		{"a new timeline", testNewTimeline},
		{"authorities", testAuthorities},
	} {
		s.try(c.name, func(s site) {
			s.startAfresh()
			c.test(s)
		})
	}
}

// startAfresh leaves only a table of members.
func (s site) startAfresh() {
	s.Helper()
	s.must(s.server.DropLog(s.ctx))
	s.run(`DO $$ DECLARE name text; BEGIN FOR name IN SELECT pubname FROM pg_publication LOOP EXECUTE 'DROP PUBLICATION ' || name; END LOOP; END $$`,
		"DROP SCHEMA public CASCADE", "CREATE SCHEMA public", "GRANT USAGE ON SCHEMA public TO public",
		"CREATE TABLE members (id int PRIMARY KEY, name text, password text)", "INSERT INTO members VALUES (1, 'Ann', 'x')")
}

var members = setup{source: "docs: {query: 'SELECT id, name FROM members', watch: {members: id}}"}

func wholeTable(name string) setup { return setup{tables: sourcefile.Tables{Docs: name}} }

// connect returns a connection that lasts as long as the test.
func (s site) connect() *pgconn.PgConn {
	s.Helper()
	conn, err := pgconn.Connect(s.ctx, s.server.URLWithPassword())
	s.must(err)
	s.Cleanup(func() { _ = conn.Close(s.ctx) })
	return conn
}

// selected returns the value of an SQL expression, or of a query in parentheses.
func (s site) selected(expression string) string {
	s.Helper()
	conn := s.connect()
	defer conn.Close(s.ctx)
	results, err := conn.Exec(s.ctx, "SELECT "+expression).ReadAll()
	s.must(err)
	return string(results[0].Rows[0][0])
}

func (s site) wantValue(expression, want string) {
	s.Helper()
	if got := s.selected(expression); got != want {
		s.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// await waits until an SQL condition holds.
func (s site) await(condition string) {
	s.Helper()
	for deadline := time.Now().Add(settleTime); s.selected(condition) != "t"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("never true: ", condition)
		}
	}
}

func (s site) postgresVersion() int {
	version, err := strconv.Atoi(s.selected("current_setting('server_version_num')::int / 10000"))
	s.must(err)
	return version
}

// urlOf makes a role, and returns the URL with which it logs in.
func (s site) urlOf(role, attributes string) string {
	s.run("CREATE ROLE " + role + " LOGIN PASSWORD 's3cr3t' " + attributes)
	return "postgres://" + role + ":s3cr3t@" + s.server.Address() + "/app"
}

// takeAdvice runs the statements with which a source is refused, and returns them.
func (s site) takeAdvice(u setup, after string) string {
	s.Helper()
	_, err := s.source(u).End(s.ctx)
	s.wantFatal(err, after)
	_, advice, _ := strings.Cut(fmt.Sprint(err), after)
	s.run(strings.Split(advice, ";")...)
	return advice
}

func testPostgresValues(s site) {
	s.run("CREATE DOMAIN small AS int", "CREATE DOMAIN smaller AS small", "CREATE SCHEMA crm",
		"CREATE FUNCTION noise() RETURNS text LANGUAGE sql AS 'SELECT string_agg(md5(i::text), '''') FROM generate_series(1, 70) i'")
	for keyType, key := range map[string]string{
		"uuid": "gen_random_uuid()", "numeric": "1.50", "timestamptz": "now()", "date": "'2026-03-01'", "bytea": `'\x00ff'`,
		"smaller": "5", "char(5)": "'ab'", "text": `E'a"''\\ 山田'`,
	} {
		s.create(`crm."Odd one"`, "id "+keyType+" PRIMARY KEY, f float8, b bool, j jsonb, tags text[], ds smaller[]")
		r := s.follow(wholeTable("crm.Odd one"))
		s.run(`INSERT INTO crm."Odd one" VALUES (` + key + `, 0.1::float8 + 0.2, true, '{"a": [1]}', ARRAY['a "b"', NULL], '{6}')`)
		r.wantCurrent()
		s.run(`DELETE FROM crm."Odd one"`)
		r.wantCurrent()
		r.close()
	}

	// An update does not repeat a key that is stored out of line.
	s.run("CREATE TABLE tags (tag text PRIMARY KEY, label text)", "INSERT INTO tags VALUES (noise(), 'old')", "UPDATE members SET name = noise()")
	s.wantValue("(SELECT pg_relation_size(reltoastrelid) > 0 FROM pg_class WHERE relname = 'tags')", "t")
	r := s.follow(setup{source: "docs: {query: 'SELECT id, label FROM members JOIN tags ON tag = name', watch: {members: id, tags: 'SELECT id FROM members WHERE name = :tag'}}"})
	s.run("UPDATE tags SET label = 'new'")
	r.wantCurrent()
	r.wantDoc("1", `{"id":1,"label":"new"}`)
}

func testUnsuitableValues(s site) {
	s.create("notes", "about text, PRIMARY KEY (about)")
	r := s.follow(setup{source: `docs:
  query: SELECT id, 100 / length(name) AS ratio, EXISTS (SELECT FROM notes WHERE about = id::text) AS noted FROM members
  watch: {members: id, notes: [about, 'SELECT id FROM members WHERE id = :about']}`})
	s.run("INSERT INTO notes VALUES ('nobody'), ('1'), ('99999999999999'), (''), ('1; DROP TABLE notes')")
	r.wantCurrent()
	r.wantDoc("1", `{"id":1,"ratio":33,"noted":true}`)
	s.run("UPDATE members SET name = ''")
	_ = r.wantStop("division by zero")
}

func testPartitions(s site) {
	s.run("CREATE TABLE parted (id int NOT NULL, region text, secret text) PARTITION BY LIST (region)",
		"CREATE TABLE east PARTITION OF parted (PRIMARY KEY (id)) FOR VALUES IN ('e')",
		"CREATE TABLE west (secret text, region text NOT NULL, id int NOT NULL, UNIQUE (id, region))", "ALTER TABLE parted ATTACH PARTITION west FOR VALUES IN ('w')")
	s.takeAdvice(wholeTable("parted"), oneAtATime)
	r := s.follow(wholeTable("parted"))
	for _, write := range []string{"INSERT INTO parted VALUES (1, 'e')", "UPDATE parted SET region = 'w'", "UPDATE west SET id = 2", "DELETE FROM parted"} {
		s.run(write)
		r.wantCurrent()
	}
	for i, removal := range []string{"TRUNCATE %s", "DROP TABLE %s", "ALTER TABLE parted DETACH PARTITION %s"} {
		name := fmt.Sprint("later", i)
		s.run(fmt.Sprintf("CREATE TABLE %s PARTITION OF parted (PRIMARY KEY (id)) FOR VALUES IN ('%[1]s'); INSERT INTO parted VALUES (2, '%[1]s')", name))
		r.wantCurrent()
		s.run(fmt.Sprintf(removal, name))
		r.wantUnlogged("detached, dropped, truncated")
	}
	s.run("CREATE TABLE empty (LIKE east INCLUDING ALL)", "ALTER TABLE parted ATTACH PARTITION empty FOR VALUES IN ('n')", "INSERT INTO parted VALUES (3, 'e')")
	r.wantCurrent()
	s.run("CREATE TABLE filled (LIKE east INCLUDING ALL); INSERT INTO filled VALUES (4, 's'); ALTER TABLE parted ATTACH PARTITION filled FOR VALUES IN ('s')")
	r.wantUnlogged("given a partition that has rows")
	r.close()

	s.run("CREATE UNIQUE INDEX other ON west (region)", "ALTER TABLE west REPLICA IDENTITY USING INDEX other",
		"INSERT INTO west VALUES ('', 'w', 5)", "DELETE FROM west", "ALTER TABLE west REPLICA IDENTITY USING INDEX west_id_region_key")
	r.wantUnlogged("lacked a watched column")
	s.refuses(setup{source: "docs: {query: 'SELECT id FROM parted', watch: {east: id}}"}, "reads public.parted")
	s.refuses(setup{source: "docs: {query: 'SELECT id FROM parted', watch: {east: id, parted: id}}"}, "a part of the other")
}

func testHeirs(s site) {
	r := s.follow(members)
	s.run("CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (members)")
	r.wantUnlogged("an heir")
	s.run("INSERT INTO heir VALUES (2, 'Bo')")
	r.wantCurrent()
	r.wantDoc("2", `{"id":2,"name":"Bo"}`)
}

func testRewrites(s site) {
	r := s.follow(members)
	s.run("VACUUM FULL members", "ALTER TABLE members ADD token float8 DEFAULT random()", "UPDATE members SET name = 'Bo'")
	r.wantCurrent()
	s.run("ALTER TABLE members ALTER name TYPE text USING upper(name)")
	r.wantUnlogged("members.name was rewritten")
	s.run("CREATE TABLE fresh (LIKE members INCLUDING ALL); DROP TABLE members; ALTER TABLE fresh RENAME TO members")
	r.wantUnlogged("replaced by another table")
	s.run("DROP TABLE members")
	_ = r.wantStop("members was dropped")
}

// testWholeRow has a column that only the schema names, inside a row that the query gives as JSON.
func testWholeRow(s site) {
	u := watchingMembers("SELECT id, to_jsonb(m) AS profile FROM members m")
	u.schema = "{name: people, fields: {hidden: {type: bool, from: profile.hidden}}}"
	r := s.follow(u)
	s.run("ALTER TABLE members ADD hidden bool DEFAULT true")
	r.wantUnlogged("members.hidden was added")
}

func testPostgresRights(s site) {
	u := members
	u.url = s.urlOf("reader", "") + "?slot=mine"
	s.run("GRANT SELECT (id, name) ON members TO reader")
	s.refuses(u, `ALTER ROLE "reader" REPLICATION`)
	s.run("ALTER ROLE reader REPLICATION")
	s.takeAdvice(u, "have their owner run: ")
	r := s.follow(u)
	s.run("UPDATE members SET name = 'Bo'")
	r.wantCurrent()
	if s.postgresVersion() >= 15 {
		s.run("ALTER TABLE members REPLICA IDENTITY FULL")
		_ = r.wantStop("makes updates and deletes of public.members fail")
		s.takeAdvice(u, "have their owner run: ")
		s.run("UPDATE members SET name = 'Cy'")
	}
	s.run("REVOKE SELECT ON members FROM reader")
	r.close()
	s.refuses(u, "permission denied")

	hurried := s.urlOf("hurried", "SUPERUSER")
	s.run(`DO $$ DECLARE timeout text; BEGIN
		FOR timeout IN SELECT name FROM pg_settings WHERE name ~ '^(statement|lock|transaction|idle_in_transaction_session)_timeout'
		LOOP EXECUTE format('ALTER ROLE hurried SET %I = 60000', timeout); END LOOP; END $$`)
	if left := s.firstRow(hurried, "SELECT string_agg(name, ' ') AS names FROM pg_settings WHERE source = 'user'", 0); left != `{"names":null}` {
		s.Errorf("timeouts left: %s", left)
	}
}

func testPostgresParameters(s site) {
	s.run(`CREATE SCHEMA "My app"`, `CREATE TABLE "My app".members (id int NOT NULL CONSTRAINT own UNIQUE, name text)`,
		`ALTER TABLE "My app".members REPLICA IDENTITY USING INDEX own`)
	u := members
	u.url = s.urlWith("schema=My%20app&pgbouncer=true&connection_limit=1&pool_timeout=0&sslaccept=accept_invalid_certs&supa=base-pooler.x" +
		"&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=1000&gssencmode=disable&channel_binding=prefer" +
		"&sslnegotiation=postgres&fallback_application_name=other&options=-c%20work_mem%3D8MB&target_session_attrs=read-write&sslcompression=0")
	r := s.follow(u)
	s.run(`INSERT INTO "My app".members VALUES (2, 'Bo')`)
	r.wantCurrent()
	r.wantDoc("1", "")
	r.wantDoc("2", `{"id":2,"name":"Bo"}`)
	r.close()

	// The file has a new password before the follower connects again.
	file := filepath.Join(s.TempDir(), "pgpass")
	s.must(os.WriteFile(file, []byte("*:*:*:rotated:s3cr3t\n"), 0o600))
	u.url = strings.Replace(s.urlOf("rotated", "SUPERUSER"), ":s3cr3t", "", 1) + "?slot=rotated&passfile=" + file
	r = s.follow(u)
	s.run("ALTER ROLE rotated PASSWORD 'new'", "UPDATE members SET name = 'Cy'")
	if _, err := r.source.Open(s.ctx, r.position); err == nil || changelog.IsFatal(err) {
		s.Errorf("the old password gave %v, want an error that is retried", err)
	}
	s.must(os.WriteFile(file, []byte("*:*:*:rotated:new\n"), 0o600))
	r.wantCurrent()
}

// testAuthorities restarts the server with a certificate for its address, and calls it by another name.
func testAuthorities(s site) {
	s.testTLS(members, "sslmode=verify-full", "sslmode=verify-full&sslrootcert=")
	file := s.selected("current_setting('ssl_cert_file')")
	renamed := strings.Replace(s.server.URLWithPassword(), "127.0.0.1", "localhost", 1) + "?hostaddr=127.0.0.1&"
	for parameters, want := range map[string]string{
		"sslmode=verify-ca&channel_binding=require&sslrootcert=" + file: "<nil>",
		"sslmode=verify-full&sslrootcert=" + file:                       "localhost",
		"sslaccept=strict&sslcert=" + file:                              "localhost",
		"sslmode=verify-ca":                                             "certificate",
		"sslrootcert=system":                                            "certificate",
		"sslmode=disable&channel_binding=require":                       "channel binding",
	} {
		session, errSnapshot := Snapshot(s.ctx, renamed+parameters, database.Options{})
		if errSnapshot == nil {
			s.must(session.Close())
		}
		_, err := s.source(setup{source: members.source, url: renamed + parameters}).End(s.ctx)
		if !strings.Contains(fmt.Sprint(errSnapshot), want) || !strings.Contains(fmt.Sprint(err), want) {
			s.Errorf("%s: a snapshot gave %v and the log %v, want %s", parameters, errSnapshot, err, want)
		}
	}
}
