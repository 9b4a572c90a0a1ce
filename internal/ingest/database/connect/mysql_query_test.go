//go:build e2e

package connect

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// testValues compares what prepared statements give with what a snapshot does.
func testValues(s site) {
	s.create("kinds", `y year, tiny tinyint, medium mediumint unsigned, signed_ bigint, big bigint unsigned, bits bit(64),
		padded int(5) zerofill, d decimal(30, 10), f float, scaled float(9, 2), dbl double, fixed_dbl double(9, 3), day date, clock time(3), at datetime(6),
		stamp timestamp(2) NULL, c char(100), latin varchar(20) CHARACTER SET latin1, sjis text CHARACTER SET sjis, wide char(2) CHARACTER SET utf16,
		fixed binary(4), bytes varbinary(9), lob blob, e enum('a', '東京') CHARACTER SET cp932, tags set('x', 'y', 'z'), j json, p point, id int PRIMARY KEY`)
	const computed = `
docs:
  query: |
    SELECT id, f * 2 AS doubled, coalesce(f, 0) AS filled, ifnull(scaled, 0) AS kept, scaled / 3 AS third, round(dbl, 2) AS rounded, d / 7 AS seventh,
      tiny > 0 AS positive, bits | 1 AS masked, at + INTERVAL 1 DAY AS later, date(stamp) AS stamped, timediff(at, stamp) AS apart, NULL AS nothing,
      (SELECT max(bits) FROM kinds o WHERE o.id = k.id) AS most, (SELECT avg(fixed_dbl) FROM kinds o WHERE o.id = k.id) AS mean,
      (SELECT group_concat(repeat(coalesce(c, ''), 200)) FROM kinds o WHERE o.id = k.id) AS joined, (SELECT json_arrayagg(c) FROM kinds o WHERE o.id = k.id) AS listed,
      json_object('f', f, 'at', at) AS nested, json_extract(j, '$.b') AS part, coalesce(e, 'none') AS label, (SELECT tags FROM kinds o WHERE o.id = k.id) AS own
    FROM kinds k
  watch: {kinds: id}`
	compress, uncompress := "SET GLOBAL binlog_transaction_compression = ON", "SET GLOBAL binlog_transaction_compression = OFF"
	if s.isMariaDB() {
		compress, uncompress = "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10", "SET GLOBAL log_bin_compress = OFF"
	}
	s.run("SET GLOBAL group_concat_max_len = 1024")
	readers := []*reader{s.follow(whole("app.kinds")), s.follow(setup{source: computed})}
	for _, setting := range []string{compress, uncompress} {
		s.run(setting)
		s.run("SET sql_mode = ''", `INSERT INTO kinds VALUES
			(2026, -1, 16777215, -9223372036854775808, 18446744073709551615, 18446744073709551615, 42, -12345678901234567890.5, 1.2345678, 1234567.89,
			0.1e0 + 0.2e0, 0.1, '2026-03-01', '-12:00:00', '2026-03-01 09:30:15.25', '2026-03-01 09:30:15.5', '😀 "q" and more  ', 'Zoë €', '山田〜ソ', 'ab',
			X'0100', X'00ff00', X'00', '東京', 'x,z', '{"b": [1, 2.0, "<é>"], "a": null}', POINT(1, 2), 1),
			(0, 0, 0, 0, 0, 0, 0, 0, 1e30, 0, 1e-7, 0, '0000-00-00', '00:00:00.5', '0000-00-00', 0, '', '', '', '', '', '', '', 'neither', '', '1', NULL, 2)`,
			"INSERT INTO kinds (id, f, clock, at) VALUES (3, 16777215, '838:59:59', '2026-03-01')")
		for _, r := range readers {
			r.wantCurrent()
		}
		if doc := readers[1].state[subject{Kind: "doc", ID: "1"}]; strings.Count(doc, "and more") != 201 {
			s.Errorf("a long GROUP_CONCAT was cut: %s", doc)
		}
		s.run("DELETE FROM kinds", "FLUSH BINARY LOGS")
		for _, r := range readers {
			r.wantCurrent()
			r.close()
		}
	}
}

// rowsRead counts the rows that the server has read from any table, temporary ones included.
func (s site) rowsRead() (sum int) {
	rows, err := s.pool().QueryContext(s.ctx, "SHOW GLOBAL STATUS LIKE 'Handler_read%'")
	s.must(err)
	defer rows.Close()
	for rows.Next() {
		var name string
		var n int
		s.must(rows.Scan(&name, &n))
		sum += n
	}
	s.must(rows.Err())
	return sum
}

// wantIndexed makes a change that the reader must follow by reading fewer rows than some number.
func (r *reader) wantIndexed(limit int, write string) {
	r.Helper()
	r.wantAtEnd()
	r.run(write)
	before := r.rowsRead()
	r.until(hasChanges)
	r.until(func(e changelog.Entry) bool { return e.Position != "" })
	if read := r.rowsRead() - before; read > limit {
		r.Errorf("the server read %d rows after %s", read, write)
	}
	r.wantCurrent()
}

// counting selects the numbers from 1 to 10,000 as i.
const counting = "(WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99) SELECT x.i * 100 + y.i + 1 AS i FROM n x, n y) AS counted"

// testKeys takes each type as an id, as a parameter of a watch, and as an end of an edge.
func testKeys(s site) {
	// filler makes a key of the number i.
	type key struct{ kind, filler, a, b string }
	keys := []key{
		{"bigint", "i", "9007199254740993", "-9007199254740993"},
		{"bigint unsigned", "i", "18446744073709551615", "18446744073709551614"},
		{"mediumint(8) zerofill", "i", "16777215", "0"},
		{"decimal(25, 2)", "i", "12345678901234567890123.5", "-1"},
		{"bit(16)", "i", "65535", "20000"},
		{"varchar(20) COLLATE utf8mb4_bin", "i", "'007'", "'😀 \\\\'''"},
		{"char(20) CHARACTER SET latin1", "i", "'Zoë €'", "'x'"},
		{"varchar(20) CHARACTER SET sjis", "i", "'山田〜ソ'", "'x'"},
		{"char(20) CHARACTER SET utf16", "i", "'😀'", "'x'"},
		{"binary(16)", "i", "X'ff00fe27'", "X'00'"},
		{"varbinary(16)", "i", "X'ff00'", "X'ff'"},
		{"datetime(3)", "from_unixtime(i)", "'2026-03-01 09:30:15.25'", "'2026-03-01'"},
		{"timestamp", "from_unixtime(i + 100000)", "'2026-03-01 09:30:15'", "'2026-03-01'"},
		{"enum('it''s', '東京', 'c')", "", "'it''s'", "'東京'"},
	}
	if s.isMariaDB() {
		keys = append(keys, key{"uuid", "uuid()", "'123e4567-e89b-12d3-a456-426614174000'", "'0190163d-8694-439b-aea5-966c26f80000'"},
			key{"inet6", "concat('::', i)", "'2001:db8::'", "'::ffff:1.2.3.4'"}, key{"varchar(20) COLLATE utf8mb4_uca1400_ai_ci", "i", "'é'", "'x'"})
	}
	// Signs and character sets must then come from the catalog.
	s.run("SET GLOBAL binlog_row_metadata = " + map[bool]string{true: "NO_LOG", false: "MINIMAL"}[s.isMariaDB()])
	defer s.run("SET GLOBAL binlog_row_metadata = FULL")
	const source = `
docs:
  query: SELECT k.id, t.name FROM keyed k LEFT JOIN teams t ON t.id = k.team
  watch: {keyed: id, teams: "SELECT id FROM keyed WHERE team = :id"}
edges: {table: keyed, columns: [id, team]}`
	for _, k := range keys {
		s.try(k.kind, func(s site) {
			s.create("keyed", fmt.Sprintf("id %[1]s PRIMARY KEY, team %[1]s NULL, KEY (team)", k.kind))
			s.create("teams", "id "+k.kind+" PRIMARY KEY, name text")
			if k.filler != "" {
				s.run("INSERT INTO keyed SELECT " + k.filler + ", " + k.filler + " FROM " + counting + " WHERE i < 3000")
			}
			r := s.follow(setup{source: source})
			r.wantIndexed(2000, "INSERT INTO keyed VALUES ("+k.a+", "+k.b+"), ("+k.b+", NULL)")
			r.wantIndexed(2000, "INSERT INTO teams VALUES ("+k.b+", 'new')")
			s.run("DELETE FROM keyed WHERE id = " + k.a)
			r.wantCurrent()
		})
	}
}

func testUnsuitedValues(s site) {
	s.create("narrow", "id varchar(20) CHARACTER SET latin1 PRIMARY KEY, born date")
	s.create("notes", "owner varchar(20) CHARACTER SET utf8mb4")
	s.run("INSERT INTO narrow VALUES ('Zoë', NULL), ('Ann', NULL), ('?', NULL)")
	r := s.follow(setup{source: `
docs:
  query: SELECT id, (SELECT count(*) FROM notes WHERE owner = id) AS notes FROM narrow
  watch:
    narrow: id
    notes: [owner, "SELECT id FROM narrow WHERE id = :owner OR born = :owner"]`})
	s.run("INSERT INTO notes VALUES ('Ann'), ('山田'), ('Zoë'), ('😀'), (''), (NULL)")
	r.wantCurrent()
	r.wantDoc("Zoë", `{"id":"Zoë","notes":1}`)
}

// testIndexes counts the rows that the server reads for a few documents among many.
func testIndexes(s site) {
	s.create("firms", "id int PRIMARY KEY, name varchar(20)")
	s.create("staff", "id bigint PRIMARY KEY, name varchar(20), firm int, KEY (firm)")
	s.create("talents", "member bigint, talent varchar(20), PRIMARY KEY (member, talent)")
	s.run("INSERT INTO firms SELECT i, 'firm' FROM "+counting, "INSERT INTO staff SELECT i, 'name', i FROM "+counting,
		"INSERT INTO talents SELECT i, 'go' FROM "+counting, "ANALYZE TABLE firms, staff, talents")
	const joined = " FROM staff u LEFT JOIN firms f ON f.id = u.firm "
	for i, query := range []string{
		"SELECT u.id, u.name, f.name AS firm, (SELECT json_arrayagg(talent) FROM talents WHERE member = u.id) AS talents" + joined,
		"SELECT u.*, f.name AS called, (SELECT group_concat(talent ORDER BY talent) FROM talents WHERE member = u.id) AS talents" + joined + "ORDER BY u.id",
		"SELECT u.id, u.name, f.name AS firm, group_concat(t.talent) AS talents" + joined + "LEFT JOIN talents t ON t.member = u.id GROUP BY u.id",
	} {
		s.try(strconv.Itoa(i), func(s site) {
			r := s.follow(setup{source: "docs:\n  query: " + query + "\n  watch: {staff: id, talents: member, firms: 'SELECT id FROM staff WHERE firm = :id'}"})
			r.wantIndexed(2000, "UPDATE staff SET name = concat(name, 'x') WHERE id = 5")
			r.wantIndexed(2000, "UPDATE firms SET name = concat(name, 'x') WHERE id < 20")
			r.wantIndexed(15_000, "UPDATE staff SET name = concat(name, 'x') WHERE id % 10 = 0")
		})
	}
}

func testTablesRead(s site) {
	s.create("members", "id int PRIMARY KEY, plan int, banned int, shown int AS (1 - banned) VIRTUAL")
	s.create("plans", "id int PRIMARY KEY")
	s.create("`order`", "id int")
	s.run("CREATE DATABASE elsewhere", "CREATE TABLE elsewhere.members (id int)", "CREATE VIEW paid AS SELECT id FROM plans",
		"CREATE VIEW nested AS SELECT p.id FROM paid p", "CREATE VIEW listed AS SELECT id FROM members WHERE shown")
	watching := func(query string) setup {
		return setup{source: "docs:\n  query: |\n    " + query + "\n  watch: {members: id}"}
	}
	for query, table := range map[string]string{
		"SELECT m.id FROM members m LEFT JOIN plans members2 ON members2.id = m.plan":            "plans",
		"SELECT m.id FROM members m, `app`.`plans` WHERE plans.id = 1":                           "plans",
		"SELECT id FROM members WHERE EXISTS (SELECT 1 FROM nested) OR true":                     "plans",
		"WITH plans AS (SELECT * FROM app.plans) SELECT m.id FROM members m JOIN plans ON false": "plans",
		"SELECT id FROM members UNION SELECT id FROM elsewhere.members":                          "elsewhere.members",
		"SELECT id, (SELECT count(*) FROM `order`) AS n FROM members ORDER BY id":                "order",
	} {
		s.refuses(watching(query), "reads "+table+", so")
	}
	for _, query := range []string{
		"SELECT plans.id, plan AS paid, 'FROM plans' AS t FROM members plans /* JOIN plans */ ORDER BY id",
		"WITH plans AS (SELECT id FROM members) SELECT id FROM plans",
	} {
		s.follow(watching(query))
	}
	s.refuses(watching("SELECT id FROM members WHERE plan = ?"), "a ? for a parameter")
	s.refuses(setup{source: "edges: {table: members, columns: [id, plan], where: 'id IN (SELECT plan FROM members)'}"}, "the condition on members reads members")

	r := s.follow(watching("SELECT id FROM listed"))
	s.run("INSERT INTO members (id, banned) VALUES (1, 0), (2, 1)")
	r.wantCurrent()
	s.run("ALTER TABLE members MODIFY banned bigint")
	r.wantUnlogged("members.banned")
	s.run("CREATE OR REPLACE VIEW listed AS SELECT id FROM members")
	r.wantUnlogged("the view listed")
}

func testFailingQueries(s site) {
	s.create("single", "id int, n int")
	r := s.follow(setup{source: `docs: {query: "SELECT id, (SELECT n FROM single o WHERE o.id = s.id) AS n FROM single s", watch: {single: id}}`})
	r.wantAtEnd()
	// The view's connection is the first of the three that the log has just made.
	s.run("KILL "+s.value("SELECT ID FROM information_schema.PROCESSLIST WHERE COMMAND = 'Sleep' AND ID = "+
		"(SELECT max(ID) - 2 FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%')"), "INSERT INTO single VALUES (1, 1)")
	r.until(hasChanges)
	r.wantDoc("1", `{"id":1,"n":1}`)
	s.run("INSERT INTO single VALUES (1, 2)")
	_ = r.wantStop("more than 1 row")
}
