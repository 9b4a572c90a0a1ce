//go:build e2e

package connect

import (
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// testAlter is of what ALTER TABLE can do to the columns that decide who is shown.
func testAlter(s site, create func(table, columns string)) {
	tables := cdc.Tables{
		Docs: "folk", ID: "id", Guarded: []string{"gone", "prefs.private"},
		Edges: "pals", Blocks: "foes", BlockColumns: []string{"who", "whom"},
	}
	// start makes the tables afresh. A reader that is running has read a row.
	start := func(s site, running bool) *reader {
		s.run("DROP TABLE IF EXISTS folk, pals, foes")
		create("folk", "id int, spare int, prefs text, gone int")
		create("pals", "a int, b int, c int")
		create("foes", "who int, whom int")
		r := s.follow(tables)
		s.run("INSERT INTO folk (id) VALUES (1)")
		r.until(hasLines)
		if !running {
			r.close()
		}
		return r
	}
	const write = "UPDATE folk SET spare = 5"
	retype := "SET sql_mode = ''; ALTER TABLE folk MODIFY gone boolean NOT NULL DEFAULT false"
	if s.server.Kind == servers.Postgres {
		retype = "ALTER TABLE folk ALTER gone TYPE boolean USING gone IS NULL"
	}

	for when, running := range map[string]bool{"running": true, "down": false} {
		for _, c := range []struct{ table, column, write, want string }{
			{"folk", "gone", "UPDATE folk SET elsewhere = 7", put(`{"id":1,"spare":null,"prefs":null,"gone":7}`)},
			{"folk", "prefs", "UPDATE folk SET elsewhere = '{}'", put(`{"id":1,"spare":null,"prefs":"{}","gone":null}`)},
			{"folk", "id", "DELETE FROM folk", del("1")},
			{"foes", "whom", "INSERT INTO foes VALUES (1, 2)", pair("block", "1", "2")},
		} {
			s.try(c.column+" is renamed and renamed back while "+when, func(s site) {
				r := start(s, running)
				s.run("ALTER TABLE "+c.table+" RENAME COLUMN "+c.column+" TO elsewhere", c.write)
				_ = r.wantStop(`no column "` + c.column)
				_ = r.wantStop(`no column "` + c.column)
				s.refuses(r.source, `no column "`+c.column)
				s.run("ALTER TABLE " + c.table + " RENAME COLUMN elsewhere TO " + c.column)
				if got := r.until(hasLines).Lines; len(got) != 1 || string(got[0]) != c.want {
					s.Errorf("got %s, want %s", got, c.want)
				}
				r.wantCaughtUp()
			})
		}
		for name, c := range map[string]struct{ statements, reason string }{
			"dropped":           {"ALTER TABLE folk DROP gone", `no column "gone"`},
			"dropped and added": {"ALTER TABLE folk DROP COLUMN gone; ALTER TABLE folk ADD gone int DEFAULT 1", "folk.gone"},
			"set aside for new": {"ALTER TABLE folk RENAME COLUMN gone TO was; ALTER TABLE folk ADD COLUMN gone int", "folk.gone"},
			"set aside for old": {"ALTER TABLE folk ADD x int; ALTER TABLE folk RENAME COLUMN gone TO was; " +
				"ALTER TABLE folk RENAME COLUMN spare TO gone; ALTER TABLE folk RENAME COLUMN x TO spare", "folk.gone"},
			"given another type":  {retype, "folk.gone"},
			"an id replaced":      {"ALTER TABLE folk DROP id; ALTER TABLE folk ADD id int DEFAULT 9", "folk.id"},
			"a first end dropped": {"ALTER TABLE pals DROP a; INSERT INTO pals VALUES (1, 2)", "the option EdgeColumns"},
		} {
			s.try(name+" while "+when, func(s site) {
				r := start(s, running)
				s.run(append(strings.Split(c.statements, "; "), write)...)
				_ = r.wantStop(c.reason)
				_ = r.wantStop(c.reason)
			})
		}
	}
	s.try("the schema takes up a new name", func(s site) {
		r := start(s, false)
		s.run("UPDATE folk SET gone = 6", "ALTER TABLE folk RENAME COLUMN gone TO departed", "UPDATE folk SET departed = 7")
		renamed := tables
		renamed.Guarded = []string{"departed"}
		r.source = s.source(renamed)
		r.want(put(`{"id":1,"spare":null,"prefs":null,"departed":6}`))
		r.want(put(`{"id":1,"spare":null,"prefs":null,"departed":7}`))
	})
	s.try("a new rule reads a column that a default filled", func(s site) {
		r := start(s, false)
		s.run("ALTER TABLE folk ADD shy int DEFAULT 1", write)
		ruled := tables
		ruled.Guarded = []string{"shy"}
		r.source = s.source(ruled)
		_ = r.wantStop("folk.shy")
	})
	s.try("rows that cannot be matched to the columns", func(s site) {
		r := start(s, false)
		s.run("ALTER TABLE folk RENAME COLUMN gone TO was", write, "ALTER TABLE folk DROP spare", "ALTER TABLE folk RENAME COLUMN was TO gone")
		_ = r.wantStop("start again from a snapshot")
	})
	s.try("other columns come and go", func(s site) {
		r := start(s, true)
		s.run("ALTER TABLE folk DROP spare", "ALTER TABLE folk ADD note int DEFAULT 3", "ALTER TABLE folk RENAME COLUMN note TO memo",
			"ALTER TABLE folk RENAME COLUMN gone TO go_ne", "ALTER TABLE folk ALTER go_ne SET DEFAULT 1", "ALTER TABLE folk ADD UNIQUE (id)",
			"ALTER TABLE pals ADD d int", "UPDATE folk SET memo = 4")
		r.want(put(`{"id":1,"prefs":null,"go_ne":null,"memo":4}`))
	})
}
