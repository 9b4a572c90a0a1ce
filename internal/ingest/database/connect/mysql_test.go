//go:build ignore

package connect

import (
	"io"
	"strings"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

func TestMariaDB(t *testing.T) {
	s := startSite(t, servers.MariaDB)
	testBinlog(s, "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10")
	s.try("its own types", func(s site) {
		s.run("CREATE TABLE own (id uuid PRIMARY KEY, n int AUTO_INCREMENT UNIQUE, four inet4, six inet6, name text COLLATE utf8mb4_uca1400_ai_ci)",
			"CREATE TABLE versioned (id int) WITH SYSTEM VERSIONING")
		s.refuses(s.source(cdc.Tables{Docs: "versioned", ID: "id"}), "system-versioned")
		r := s.follow(cdc.Tables{Docs: "own", ID: "id"})
		s.run(`INSERT INTO own (id, four, six, name) VALUES (uuid(), '10.1.0.0', '2001:db8::', 'é'),
			('123e4567-e89b-42d3-a456-426614174000', NULL, '::ffff:1.2.3.4', ''), ('0190163d-8694-739b-aea5-966c26f8ad91', NULL, NULL, '')`)
		r.wantSnapshot("SELECT * FROM own ORDER BY n")
		s.run("ALTER TABLE own ADD packed text COMPRESSED")
		s.refuses(r.source, "packed is compressed")
	})
	s.try("an XA transaction that is already prepared", func(s site) {
		s.run("XA START 'early'", "INSERT INTO people (id) VALUES (77)", "XA END 'early'", "XA PREPARE 'early'")
		if _, err := s.source(cdc.Tables{Docs: "people", ID: "id"}).End(s.ctx); err == nil || !strings.Contains(err.Error(), "XA") {
			s.Errorf("got %v", err)
		}
		for s.server.Run(s.ctx, "XA ROLLBACK 'early'") != nil { // until its session has ended
			s.must(s.ctx.Err())
		}
	})
	s.try("settings that get in the way", func(s site) {
		s.run("SET GLOBAL read_only = ON")
		s.refuses(s.source(cdc.Tables{Docs: "people", ID: "id"}), "log_slave_updates")
		s.run("SET GLOBAL read_only = OFF, GLOBAL idle_transaction_timeout = 1, GLOBAL idle_readonly_transaction_timeout = 1")
		s.firstRow(s.server.URLWithPassword(), "SELECT 1", 1500*time.Millisecond)
	})
}

func TestMySQL(t *testing.T) {
	s := startSite(t, servers.MySQL)
	testBinlog(s, "SET GLOBAL binlog_transaction_compression = ON")
	s.try("partial JSON", func(s site) {
		s.run("CREATE TABLE partial (id int PRIMARY KEY, j json)", `INSERT INTO partial VALUES (1, JSON_OBJECT('a', 1, 'b', repeat('x', 100)))`)
		r := s.follow(cdc.Tables{Docs: "partial", ID: "id"})
		s.run("SET binlog_row_value_options = PARTIAL_JSON", "UPDATE partial SET j = JSON_SET(j, '$.a', 2)")
		_ = r.wantStop("binlog_row_value_options")
	})
	s.try("a generated primary key", func(s site) {
		s.run("SET sql_generate_invisible_primary_key = ON, GLOBAL show_gipk_in_create_table_and_information_schema = OFF", "CREATE TABLE keyless (a int, b int)")
		s.refuses(s.source(cdc.Tables{Edges: "keyless"}), "invisible column my_row_id")
	})
	s.try("another server with the same files", func(s site) {
		r := s.follow(cdc.Tables{Docs: "people", ID: "id"})
		uuid := strings.Split(s.firstRow(s.server.URLWithPassword(), "SELECT @@server_uuid", 0), `"`)[3]
		r.position = strings.Replace(r.position, uuid, "00000000-0000-0000-0000-000000000000", 1)
		r.wantLost("another server")
	})
}

func testBinlog(s site, compress string) {
	create := func(table, columns string) { s.run("CREATE TABLE " + table + " (" + columns + ")") }
	testSQL(s, create)

	s.try("values, plain and compressed", func(s site) {
		create("kinds", `id int PRIMARY KEY, y year, tiny tinyint, medium mediumint unsigned, signed_ bigint, big bigint unsigned, bits bit(64),
			padded int(5) zerofill, d decimal(30, 10), f float, scaled float(9, 2), dbl double, day date, clock time(3), at datetime(6),
			stamp timestamp(2) NULL, c char(100), latin varchar(20) CHARACTER SET latin1, sjis text CHARACTER SET sjis, wide char(2) CHARACTER SET utf16,
			fixed binary(4), bytes varbinary(9), lob blob, e enum('a', '東京') CHARACTER SET cp932, tags set('x', 'y', 'z'), j json, p point`)
		r := s.follow(cdc.Tables{Docs: "app.kinds", ID: "id"})
		for _, setting := range []string{"DO 0", compress} {
			s.run(setting)
			s.run("SET sql_mode = ''", `INSERT INTO kinds VALUES
				(1, 2026, -1, 16777215, -9223372036854775808, 18446744073709551615, 18446744073709551615, 42, -12345678901234567890.5, 1.2345678, 1234567.89, 0.1e0 + 0.2e0,
				'2026-03-01', '-12:00:00', '2026-03-01 09:30:15.25', '2026-03-01 09:30:15.5', '😀 "q"  ', 'Zoë €', '山田〜ソ', 'ab', X'0100', X'00ff00', X'00', '東京', 'x,z',
				'{"b": [1, 2.0, "<é>"], "a": null}', POINT(1, 2)),
				(2, 0, 0, 0, 0, 0, 0, 0, 0, 1e30, 0, 1e-7, '0000-00-00', '00:00:00.5', '0000-00-00', 0, '', '', '', '', '', '', '', 'neither', '', '1', NULL)`)
			r.wantSnapshot("SELECT * FROM kinds ORDER BY id")
			s.run("DELETE FROM kinds", "FLUSH BINARY LOGS")
			r.want(del("1"), del("2"))
			r.close()
			r.wantCaughtUp()
		}
	})
	s.try("what is logged though undone", func(s site) {
		create("undone", "id int PRIMARY KEY")
		s.run("CREATE TABLE lasting (id int) ENGINE = MyISAM")
		r := s.follow(cdc.Tables{Docs: "undone", ID: "id"})
		s.run("BEGIN", "INSERT INTO undone VALUES (1)", "SAVEPOINT s", "INSERT INTO undone VALUES (2)", "INSERT INTO lasting VALUES (1)",
			"ROLLBACK TO s", "INSERT INTO undone VALUES (3)", "COMMIT",
			"BEGIN", "INSERT INTO undone VALUES (4)", "INSERT INTO lasting VALUES (1)", "ROLLBACK",
			"XA START 'a'", "INSERT INTO other VALUES (5)", "XA END 'a'", "XA PREPARE 'a'", "XA COMMIT 'a'",
			"XA START 'b'", "INSERT INTO undone VALUES (6)", "XA END 'b'", "XA COMMIT 'b' ONE PHASE",
			"XA START 'c'", "INSERT INTO undone VALUES (7)", "XA END 'c'", "XA PREPARE 'c'", "XA ROLLBACK 'c'")
		r.want(put(`{"id":1}`), put(`{"id":3}`))
		r.want(put(`{"id":6}`))
		_ = r.wantStop("XA")
	})
	s.try("what leaves rows out", func(s site) {
		create("partly", "id int PRIMARY KEY, a int, b int")
		s.run("INSERT INTO partly VALUES (1, 1, 1)")
		s.run("SET GLOBAL local_infile = ON")
		driver.RegisterReaderHandler("rows", func() io.Reader { return strings.NewReader("2\t2\t2\n") })
		for _, c := range []struct{ statements, reason string }{
			{"SET binlog_format = STATEMENT; LOAD DATA LOCAL INFILE 'Reader::rows' INTO TABLE partly", "binlog_format"},
			{"SET binlog_format = STATEMENT; UPDATE partly SET a = 2", "binlog_format"},
			{"SET binlog_row_image = MINIMAL; UPDATE partly SET a = 3", "binlog_row_image"},
			{"RENAME TABLE partly TO aside, aside TO partly", "partly was renamed"},
		} {
			r := s.follow(cdc.Tables{Docs: "partly", ID: "id"})
			s.run(c.statements)
			_ = r.wantStop(c.reason)
		}
		s.run("SET GLOBAL binlog_row_metadata = MINIMAL")
		s.refuses(s.source(cdc.Tables{Docs: "partly", ID: "id"}), "binlog_row_metadata = 'FULL'")
		s.run("SET GLOBAL binlog_row_metadata = FULL")
	})
	s.try("invisible columns", func(s site) {
		create("veiled", "n int INVISIBLE, a int, b int")
		s.refuses(s.source(cdc.Tables{Docs: "veiled", ID: "a", Columns: []string{"n"}}), "veiled.n is an invisible column")
		s.refuses(s.source(cdc.Tables{Edges: "veiled"}), "the option EdgeColumns")
		r := s.follow(cdc.Tables{Edges: "veiled", EdgeColumns: []string{"a", "b"}})
		s.run("INSERT INTO veiled VALUES (1, 2)")
		r.want(pair("link", "1", "2"))
	})
	s.try("a file whose offsets may have wrapped", func(s site) {
		create("stretched", "id int")
		r := s.follow(cdc.Tables{Docs: "stretched", ID: "id"})
		r.wantCaughtUp()
		before := r.position
		*private[int64](r.log.(explainedLog).Log, "fileBytes") = 4 << 30
		s.run("INSERT INTO stretched VALUES (1)", "FLUSH BINARY LOGS", "INSERT INTO stretched VALUES (2)")
		if r.want(put(`{"id":1}`)); r.position != before {
			s.Errorf("moved from %s to %s", before, r.position)
		}
		r.want(put(`{"id":2}`))
		r.close()
		r.wantCaughtUp()
	})
	s.try("a busy server", func(s site) {
		create("busy", "id int")
		s.follow(cdc.Tables{Docs: "busy", ID: "id"}).wantCaughtUpWhileBusy("INSERT INTO busy VALUES (1)")
	})
	s.try("cascades from the documents", func(s site) {
		const cascade = " REFERENCES parents (id) ON DELETE CASCADE ON UPDATE CASCADE"
		create("parents", "id int PRIMARY KEY, n int")
		create("ties", "a int, b int, FOREIGN KEY (a)"+cascade+", FOREIGN KEY (b)"+cascade)
		s.run("INSERT INTO parents VALUES (1, 0)")
		r := s.follow(cdc.Tables{Docs: "parents", ID: "id", Edges: "ties", Blocks: "ties", BlockColumns: []string{"a", "b"}})
		s.run("BEGIN", "DELETE FROM parents", "INSERT INTO parents VALUES (1, 0)", "COMMIT", "UPDATE parents SET n = 1", "UPDATE parents SET id = 2")
		r.want(del("1"), put(`{"id":1,"n":0}`))
		r.want(put(`{"id":1,"n":1}`))
		_ = r.wantStop("ON UPDATE CASCADE")
	})
	s.try("cascades from elsewhere", func(s site) {
		create("owners", "id int PRIMARY KEY")
		create("owned", "id int, shown int, plain int")
		docs := cdc.Tables{Docs: "owned", ID: "id", Columns: []string{"shown", "plain"}, Guarded: []string{"shown"}}
		edges := cdc.Tables{Docs: "parents", ID: "id", Edges: "owned"}
		blocks := cdc.Tables{Blocks: "owned", BlockColumns: []string{"id", "shown"}}
		for _, c := range []struct {
			tables cdc.Tables
			key    string
		}{
			{docs, "(plain) REFERENCES owners (id) ON DELETE CASCADE"},
			{docs, "(shown) REFERENCES owners (id) ON DELETE SET NULL"},
			{docs, "(id) REFERENCES owners (id) ON UPDATE CASCADE"},
			{edges, "(id) REFERENCES owners (id) ON DELETE CASCADE"},
			{edges, "(plain) REFERENCES parents (id) ON DELETE CASCADE"},
			{blocks, "(shown) REFERENCES owners (id) ON UPDATE CASCADE"},
		} {
			r := s.follow(c.tables)
			r.wantCaughtUp()
			s.run("ALTER TABLE owned ADD CONSTRAINT fk FOREIGN KEY " + c.key)
			_ = r.wantStop("make the key RESTRICT")
			s.refuses(r.source, "make the key RESTRICT")
			s.run("ALTER TABLE owned DROP FOREIGN KEY fk", "ALTER TABLE owned DROP INDEX fk")
		}
		s.run("ALTER TABLE owned ADD FOREIGN KEY (plain) REFERENCES owners (id) ON DELETE SET NULL")
		s.wantWarning(s.server.URLWithPassword(), docs, "owned refers to owners with ON DELETE SET NULL")
	})
	s.try("rights", func(s site) {
		s.run("CREATE USER reader IDENTIFIED BY 's3cr3t'", "GRANT SELECT, LOCK TABLES ON app.* TO reader", "GRANT REPLICATION CLIENT ON *.* TO reader")
		source := s.sourceAt("mysql://reader:s3cr3t@"+s.server.Address()+"/app", cdc.Tables{Docs: "people", ID: "id"})
		s.refuses(source, "REPLICATION SLAVE")
		s.run("GRANT REPLICATION SLAVE ON *.* TO reader")
		_, err := source.End(s.ctx)
		s.must(err)
	})
	s.try("lost positions, and a replay", func(s site) {
		create("gone", "id int")
		r := s.follow(cdc.Tables{Docs: "gone", ID: "id"})
		s.must(s.server.DropLog(s.ctx))
		s.run("TRUNCATE gone", "INSERT INTO gone VALUES (1)")
		r.wantLost("purged or reset")
		r.position = ""
		r.want(put(`{"id":1}`))
		r.close()
		time.Sleep(time.Second) // a file's time is in seconds
		s.must(s.server.DropLog(s.ctx))
		s.run("TRUNCATE gone", "INSERT INTO gone VALUES (2)", "INSERT INTO gone VALUES (3)")
		r.wantLost("has been reset, or this is another server")
	})
	s.testTLS(cdc.Tables{Docs: "people", ID: "id"}, "tls=true", "ssl-ca=")
}
