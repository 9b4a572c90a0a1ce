//go:build ignore

package connect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

func TestPostgres(t *testing.T) {
	s := startSite(t, servers.Postgres)
	create := func(table, columns string) { s.run("CREATE TABLE "+table+" ("+columns+")", fullIdentity(table)) }
	slot := func(r *reader) string { return *private[string](r.source.(source).server, "slot") }
	testSQL(s, create)

	s.try("values", func(s site) {
		s.run("CREATE DOMAIN small AS int", "CREATE DOMAIN smaller AS small", "CREATE SCHEMA crm")
		create(`crm."Odd one"`, `id uuid PRIMARY KEY, n numeric, f float8, b bool, at timestamptz, day date, j jsonb, raw bytea,
			tags text[], d smaller, ds smaller[], long text`)
		tables := cdc.Tables{Docs: "crm.Odd one", ID: "id"}
		r := s.follow(tables)
		query, _, _ := Queries(s.server.URL(), tables)
		s.run(`INSERT INTO crm."Odd one" SELECT gen_random_uuid(), 1.50, 0.1::float8 + 0.2, true, now(), '2026-03-01', '{"a": [1]}', '\x00ff',
			ARRAY['a "b"', NULL, '山田'], 5, '{6}', string_agg(md5(i::text), '') FROM generate_series(1, 500) i`)
		r.wantSnapshot(query)
		s.run("CREATE TYPE mood AS ENUM ('up')", `ALTER TABLE crm."Odd one" ADD moods mood[]`, `UPDATE crm."Odd one" SET n = 'NaN', b = NULL, moods = '{up}'`)
		r.wantSnapshot(query)
		s.run(`ALTER TABLE crm."Odd one" REPLICA IDENTITY DEFAULT`, `UPDATE crm."Odd one" SET n = 2`)
		_ = r.wantStop("REPLICA IDENTITY FULL")
	})
	s.try("partitions", func(s site) {
		s.run("CREATE TABLE parted (id int, region text) PARTITION BY LIST (region)", fullIdentity("parted"),
			"CREATE TABLE east PARTITION OF parted FOR VALUES IN ('e')", fullIdentity("east"),
			"CREATE TABLE west (region text, id int)", "ALTER TABLE parted ATTACH PARTITION west FOR VALUES IN ('w')")
		tables := cdc.Tables{Docs: "parted", ID: "id"}
		s.refuses(s.source(tables), "run "+fullIdentity("west"))
		s.run(fullIdentity("west"))
		r := s.follow(tables)
		s.run("INSERT INTO parted VALUES (1, 'e')", "UPDATE parted SET region = 'w'", "DELETE FROM parted")
		r.want(put(`{"id":1,"region":"e"}`))
		r.want(put(`{"id":1,"region":"w"}`))
		r.want(del("1"))

		for i, removal := range []string{"TRUNCATE %s", "DROP TABLE %s", "ALTER TABLE parted DETACH PARTITION %s"} {
			name := fmt.Sprint("later", i)
			s.run(fmt.Sprintf("CREATE TABLE %s PARTITION OF parted FOR VALUES IN ('%[1]s')", name), fullIdentity(name),
				fmt.Sprintf("INSERT INTO parted VALUES (2, '%s')", name))
			r.want(put(`{"id":2,"region":"` + name + `"}`))
			s.run(fmt.Sprintf(removal, name))
			*private[time.Time](r.log.(explainedLog).Log, "checked") = time.Time{}
			_ = r.wantStop("detached, dropped, truncated")
			_ = r.wantStop("detached, dropped, truncated") // and again on opening
			r.skipToEnd()
		}

		blocks := s.follow(cdc.Tables{Blocks: "parted", BlockColumns: []string{"id", "region"}})
		s.run("ALTER TABLE parted ATTACH PARTITION later2 FOR VALUES IN ('later2')")
		_ = blocks.wantStop("given a partition")
		create("elder", "id int")
		r = s.follow(cdc.Tables{Docs: "elder", ID: "id"})
		s.run("CREATE TABLE heir () INHERITS (elder)", fullIdentity("heir"))
		_ = r.wantStop("an heir")
	})
	s.try("edges need only their key", func(s site) {
		s.run("CREATE TABLE pairs (a int, b int, c int, PRIMARY KEY (a, b) INCLUDE (c))")
		s.refuses(s.source(cdc.Tables{Edges: "pairs", EdgeColumns: []string{"a", "c"}}), fullIdentity("pairs"))
		r := s.follow(cdc.Tables{Edges: "pairs", EdgeColumns: []string{"b", "a"}})
		s.run("BEGIN", "INSERT INTO pairs VALUES (1, 2, 0)", "UPDATE pairs SET c = 1", "UPDATE pairs SET b = 3", "DELETE FROM pairs", "COMMIT")
		r.want(pair("link", "2", "1"), pair("link", "2", "1"), pair("unlink", "2", "1"), pair("link", "3", "1"), pair("unlink", "3", "1"))
	})
	s.must(s.server.DropLog(s.ctx)) // there are only so many slots
	s.try("a busy caller stays connected, and an idle slot advances", func(s site) {
		create("quiet", "id int")
		r := s.follow(cdc.Tables{Docs: "quiet", ID: "id"})
		first := r.position
		r.source = s.sourceAt(s.urlWith("wal_sender_timeout=10s"), cdc.Tables{Docs: "quiet", ID: "id"})
		r.wantCaughtUp()
		time.Sleep(11 * time.Second)
		s.run("INSERT INTO other VALUES (7)")
		for r.position == first {
			entry, err := r.log.Next(s.ctx)
			s.must(err)
			r.position = entry.Position
		}
		s.must(r.log.Acknowledge(s.ctx, r.position))
		lsn, _, _ := strings.Cut(r.position, "@")
		s.run(`DO $$ BEGIN WHILE (SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = '` + slot(r) + `') < '` + lsn + `'
			LOOP PERFORM pg_sleep(0.01); END LOOP; END $$`)
		r.close()
		r.position = first
		r.wantLost("has moved on")
	})
	s.try("lost positions", func(s site) {
		create("gone", "id int")
		r := s.follow(cdc.Tables{Docs: "gone", ID: "id"})
		position := r.position
		r.position = "0/1@1-1"
		r.wantLost("another server")
		r.position = position
		r.wantCaughtUp()
		s.run("DROP TABLE gone")
		create("gone", "id int")
		*private[time.Time](r.log.(explainedLog).Log, "checked") = time.Time{}
		r.wantLost("no longer covers")
		r.wantLost("no longer covers") // and again on opening
		s.run("ALTER SYSTEM SET max_slot_wal_keep_size = 0", "SELECT pg_reload_conf()")
		for range 3 {
			s.run("INSERT INTO gone VALUES (1)", "SELECT pg_switch_wal()", "CHECKPOINT")
		}
		r.wantLost("max_slot_wal_keep_size")
		s.run("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()")
		s.must(s.server.DropLog(s.ctx))
		r.wantLost("is gone")

		r.position = ""
		r.until(func(e changelog.Entry) bool { return e.CaughtUp })
		s.run("INSERT INTO gone VALUES (2)")
		r.want(put(`{"id":2}`))
	})
	s.try("rights", func(s site) {
		create("owned", "id int")
		s.run("CREATE ROLE reader LOGIN PASSWORD 's3cr3t'")
		url := "postgres://reader:s3cr3t@" + s.server.Address() + "/app?slot=mine"
		source := s.sourceAt(url, cdc.Tables{Docs: "owned", ID: "id"})
		s.refuses(source, `ALTER ROLE "reader" REPLICATION`)
		s.run("ALTER ROLE reader REPLICATION")
		_, err := source.End(s.ctx)
		s.wantFatal(err, "have the tables' owner run ")
		_, remedy, _ := strings.Cut(err.Error(), "owner run ")
		s.run(remedy)
		_, err = source.End(s.ctx)
		s.must(err)
		s.run("ALTER TABLE owned ENABLE ROW LEVEL SECURITY")
		s.refuses(source, "row-level security on owned")
		s.run("ALTER ROLE reader BYPASSRLS")
		_, err = source.End(s.ctx)
		s.must(err)
	})
	s.try("generated columns", func(s site) {
		create("derived", "id int, twice int GENERATED ALWAYS AS (2 * id) STORED")
		reading := cdc.Tables{Docs: "derived", ID: "id", Columns: []string{"twice"}}
		r := s.follow(cdc.Tables{Docs: "derived", ID: "id"})
		s.run("INSERT INTO derived VALUES (1)", "UPDATE derived SET id = 2")
		if s.firstRow(s.server.URLWithPassword(), "SELECT current_setting('server_version_num')::int < 180000 AS old", 0) == `{"old":true}` {
			r.want(put(`{"id":1}`))
			s.refuses(s.source(reading), "generated column")
			return
		}
		r.source = s.source(reading)
		r.want(put(`{"id":1,"twice":2}`))
		s.run("ALTER TABLE derived ADD thrice int GENERATED ALWAYS AS (3 * id) VIRTUAL")
		s.refuses(r.source, "make the column STORED")
	})
	s.must(s.server.DropLog(s.ctx))
	s.try("settings that get in the way", func(s site) {
		create("filtered", "id int")
		tables := cdc.Tables{Docs: "filtered", ID: "id"}
		r := s.follow(tables)
		s.run("ALTER PUBLICATION " + slot(r) + " SET TABLE filtered WHERE (id > 0)")
		r.wantLost("no longer covers")

		s.run("CREATE ROLE hurried SUPERUSER LOGIN PASSWORD 's3cr3t'", `DO $$ DECLARE timeout text; BEGIN
			FOR timeout IN SELECT name FROM pg_settings WHERE name ~ '^(statement|lock|transaction|idle_in_transaction_session)_timeout'
			LOOP EXECUTE format('ALTER ROLE hurried SET %I = 60000', timeout); END LOOP; END $$`)
		if left := s.firstRow("postgres://hurried:s3cr3t@"+s.server.Address()+"/app",
			"SELECT string_agg(name, ' ') AS names FROM pg_settings WHERE source = 'user'", 0); left != `{"names":null}` {
			s.Errorf("timeouts left: %s", left)
		}

		s.run("ALTER SYSTEM SET synchronous_commit = local", "ALTER SYSTEM SET synchronous_standby_names = '*'")
		s.must(s.server.Restart(s.ctx))
		s.wantWarning(s.server.URLWithPassword(), tables, "synchronous_standby_names")
	})
	s.try("a new timeline", func(s site) {
		create("forked", "id int")
		r := s.follow(cdc.Tables{Docs: "forked", ID: "id"})
		// Recovery is slow on purpose, so that the test fails every time if Restart does not wait for its end.
		s.run("INSERT INTO forked VALUES (1)", "ALTER SYSTEM SET restore_command = 'sleep 0.2; false'", "COPY (SELECT) TO PROGRAM 'cat > recovery.signal'")
		s.must(s.server.Restart(s.ctx))
		s.run("INSERT INTO forked VALUES (2)")
		r.want(put(`{"id":1}`))
		r.want(put(`{"id":2}`))
		r.close()
		r.position = strings.Replace(r.position, "-2 ", "-1 ", 1)
		r.wantLost("undone changes")
	})
	s.testTLS(cdc.Tables{Docs: "people", ID: "id"}, "sslmode=verify-full", "sslmode=verify-full&sslrootcert=")
}

func fullIdentity(table string) string { return "ALTER TABLE " + table + " REPLICA IDENTITY FULL" }
