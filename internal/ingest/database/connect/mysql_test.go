//go:build e2e

package connect

import (
	"database/sql"
	"io"
	"strings"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

func TestMariaDB(t *testing.T) {
	s := startSite(t, servers.MariaDB)
	s.try("a replica that does not log what it replicates", testUnloggedStandby)
	testBinlog(s)
	s.try("its own types", func(s site) {
		s.run("CREATE TABLE versioned (id int) WITH SYSTEM VERSIONING")
		s.refuses(whole("versioned"), "system-versioned")
		s.create("packed", "a text COMPRESSED, b varchar(300) COMPRESSED, id varchar(9)")
		s.refuses(setup{source: "docs: {query: SELECT a AS id FROM packed, watch: {packed: a}}"}, "it is compressed")
		r := s.follow(whole("packed"))
		s.run("INSERT INTO packed VALUES (repeat('a', 500), repeat('b', 300), 'one')")
		r.wantCurrent()
	})
	s.try("settings that get in the way", func(s site) {
		s.run("SET GLOBAL idle_transaction_timeout = 1, GLOBAL idle_readonly_transaction_timeout = 1")
		s.firstRow(s.server.URLWithPassword(), "SELECT 1", 1500*time.Millisecond)
		s.run("SET GLOBAL idle_transaction_timeout = 0, GLOBAL idle_readonly_transaction_timeout = 0")
	})
}

func TestMySQL(t *testing.T) {
	s := startSite(t, servers.MySQL)
	testBinlog(s)
	s.try("partial JSON", func(s site) {
		s.create("partial", "j json, id int PRIMARY KEY")
		s.run(`INSERT INTO partial VALUES (JSON_OBJECT('a', 1, 'b', repeat('x', 100)), 1)`)
		r := s.follow(whole("partial"))
		s.run("SET binlog_row_value_options = PARTIAL_JSON", "UPDATE partial SET j = JSON_SET(j, '$.a', 2)")
		r.wantCurrent()
	})
	s.try("a generated primary key", func(s site) {
		s.run("SET GLOBAL binlog_row_metadata = MINIMAL, GLOBAL show_gipk_in_create_table_and_information_schema = OFF",
			"SET sql_generate_invisible_primary_key = ON", "CREATE TABLE keyless (a int, b int, KEY ((a + b)))")
		defer s.run("SET GLOBAL binlog_row_metadata = FULL")
		r := s.follow(setup{tables: sourcefile.Tables{Edges: "keyless"}})
		s.run("INSERT INTO keyless VALUES (7, 8)")
		r.wantCurrent()
		r.wantEdge("7", "8", "1")
	})
	s.try("without GTIDs", testWithoutGTIDs)
}

// whole follows one table as the documents.
func whole(table string) setup { return setup{tables: sourcefile.Tables{Docs: table}} }

func (s site) isMariaDB() bool { return s.server.Kind == servers.MariaDB }

// pool is for a test that reads rows, or writes in the background.
func (s site) pool() *sql.DB {
	db, err := s.server.OpenMySQL()
	s.must(err)
	s.Cleanup(func() { _ = db.Close() })
	return db
}

func (s site) value(query string) (value string) {
	s.Helper()
	db := s.pool()
	defer db.Close()
	s.must(db.QueryRowContext(s.ctx, query).Scan(&value))
	return value
}

// testBinlog is what holds for both MySQL and MariaDB.
func testBinlog(s site) {
	s.try("failover", testFailover) // first, since a standby replays all that came before
	testSQL(s)
	s.try("values", testValues)
	s.try("keys", testKeys)
	s.try("values that do not suit", testUnsuitedValues)
	s.try("indexes", testIndexes)
	s.try("tables that a query reads", testTablesRead)
	s.try("queries that fail", testFailingQueries)
	s.try("cascades", testCascades)
	s.try("cascades at random", testRandomCascades)
	s.try("visibility", testVisibility)
	s.try("XA", testXA)
	s.try("what leaves rows out", testRowsLeftOut)
	s.try("rows without the names of their columns", testNamelessRows)
	s.try("rights", testRights)
	s.try("lost positions, and a replay", testLostPositions)
	s.try("TLS", testTLSModes)
}

func testXA(s site) {
	s.create("undone", "id int PRIMARY KEY")
	s.create("unwatched", "id int")
	s.create("lasting", "id int")
	if s.isMariaDB() { // with GTIDs, MySQL allows no such table in a transaction
		s.run("ALTER TABLE lasting ENGINE = MyISAM")
	}
	r := s.follow(whole("undone"))
	s.run("BEGIN", "INSERT INTO undone VALUES (1)", "SAVEPOINT s", "INSERT INTO undone VALUES (2)", "INSERT INTO lasting VALUES (1)",
		"ROLLBACK TO s", "INSERT INTO undone VALUES (3)", "COMMIT",
		"BEGIN", "INSERT INTO undone VALUES (4)", "INSERT INTO lasting VALUES (1)", "ROLLBACK",
		"XA START 'b'", "INSERT INTO undone VALUES (6)", "XA END 'b'", "XA COMMIT 'b' ONE PHASE",
		"XA START 'c'", "INSERT INTO undone VALUES (7)", "XA END 'c'", "XA PREPARE 'c'", "XA ROLLBACK 'c'")
	r.wantCurrent()

	// prepare returns once the reader is past the prepared rows.
	prepare := func(write string) (commit func()) {
		session, err := s.pool().Conn(s.ctx)
		s.must(err)
		_, err = session.ExecContext(s.ctx, "XA START 'x', 'y'; "+write+"; XA END 'x', 'y'; XA PREPARE 'x', 'y'")
		s.must(err)
		s.run("UPDATE undone SET id = id + 100 WHERE id = " + s.value("SELECT max(id) FROM undone"))
		r.wantCurrent()
		r.wantAtEnd()
		return func() {
			_, err = session.ExecContext(s.ctx, "XA COMMIT 'x', 'y'")
			s.must(err)
			s.must(session.Close())
		}
	}
	prepare("INSERT INTO undone VALUES (8)")()
	r.wantCurrent()
	r.wantDoc("8", `{"id":8}`)

	commit := prepare("INSERT INTO unwatched VALUES (9)")
	r.close()
	commit()
	r.wantAtEnd()

	commit = prepare("INSERT INTO undone VALUES (9)")
	r.close()
	commit()
	r.wantUnlogged("an XA transaction")
}

func testRowsLeftOut(s site) {
	s.create("partly", "id int PRIMARY KEY, a int, b int")
	s.run("INSERT INTO partly VALUES (1, 1, 1)", "SET GLOBAL local_infile = ON")
	r := s.follow(whole("partly"))
	s.run("SET binlog_row_image = MINIMAL", "UPDATE partly SET a = 3", "UPDATE partly SET id = 5")
	r.wantCurrent()

	driver.RegisterReaderHandler("rows", func() io.Reader { return strings.NewReader("2\t2\t2\n") })
	r = s.follow(setup{source: "docs: {query: SELECT a AS id FROM partly, watch: {partly: a}}"})
	for _, c := range []struct{ statements, reason string }{
		{"SET binlog_format = STATEMENT; LOAD DATA LOCAL INFILE 'Reader::rows' INTO TABLE partly", "binlog_format"},
		{"SET binlog_format = STATEMENT; UPDATE partly SET a = a + 1", "binlog_format"},
		{"SET binlog_row_image = MINIMAL; UPDATE partly SET a = a + 1", "binlog_row_image"},
		{"RENAME TABLE partly TO aside, aside TO partly", "partly was renamed"},
		{"ALTER TABLE partly CONVERT TO CHARACTER SET latin1", "another character set"},
	} {
		s.run(c.statements)
		r.wantUnlogged(c.reason)
	}
	s.run("SET GLOBAL binlog_row_image = MINIMAL")
	s.refuses(whole("partly"), "binlog_row_image = 'FULL'")
	s.run("SET GLOBAL binlog_row_image = FULL")
}

func testNamelessRows(s site) {
	s.run("SET GLOBAL binlog_row_metadata = MINIMAL")
	defer s.run("SET GLOBAL binlog_row_metadata = FULL")
	s.create("nameless", "hidden int INVISIBLE, spare int, id int, other int")
	r := s.follow(setup{source: "docs: {query: SELECT id FROM nameless, watch: {nameless: id}}"})
	s.run("INSERT INTO nameless VALUES (1, 2, 3)", "ALTER TABLE nameless ADD last int", "INSERT INTO nameless VALUES (4, 5, 6, 7)")
	r.wantCurrent()
	s.run("ALTER TABLE nameless ADD early int FIRST", "INSERT INTO nameless (id) VALUES (8)")
	r.wantCurrent()
	r.wantAtEnd()
	r.close()
	s.run("INSERT INTO nameless (spare, id) VALUES (9, 10)", "ALTER TABLE nameless DROP spare")
	r.wantUnlogged("binlog_row_metadata")
}

func testRights(s site) {
	s.create("guarded", "id int")
	s.run("CREATE USER reader IDENTIFIED BY 's3cr3t'", "GRANT SELECT ON app.guarded TO reader", "GRANT REPLICATION CLIENT ON *.* TO reader",
		"CREATE VIEW guarded_view AS SELECT id FROM guarded", "GRANT SELECT ON app.guarded_view TO reader")
	u := setup{url: "mysql://reader:s3cr3t@" + s.server.Address() + "/app", source: "docs: {query: SELECT id FROM guarded_view, watch: {guarded: id}}"}
	s.refuses(u, "SHOW VIEW")
	s.run("GRANT SHOW VIEW ON app.guarded_view TO reader")
	s.refuses(u, "REPLICATION SLAVE")
	s.run("GRANT REPLICATION SLAVE ON *.* TO reader")
	r := s.follow(u)
	s.run("INSERT INTO guarded VALUES (1)")
	r.wantCurrent()
	s.refuses(setup{url: u.url, source: "docs: {query: SELECT id FROM guarded_view, watch: {guarded_view: id}}"}, "reads guarded, so")
}
