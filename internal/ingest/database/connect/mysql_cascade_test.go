//go:build e2e

package connect

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

func testCascades(s site) {
	const cascade = " ON DELETE CASCADE ON UPDATE CASCADE"
	toPeople := func(column string) string { return ", FOREIGN KEY (" + column + ") REFERENCES c_people (id)" + cascade }
	s.create("c_owners", "id int PRIMARY KEY")
	s.create("c_firms", "id int PRIMARY KEY, name text, owner int, FOREIGN KEY (owner) REFERENCES c_owners (id) ON DELETE CASCADE")
	s.create("c_people", "id int PRIMARY KEY, firm int, inviter int, FOREIGN KEY (firm) REFERENCES c_firms (id) ON DELETE SET NULL, "+
		"FOREIGN KEY (inviter) REFERENCES c_people (id) ON DELETE SET NULL")
	s.create("c_jobs", "id int PRIMARY KEY, person int"+toPeople("person"))
	s.create("c_tasks", "job int, CONSTRAINT task_job FOREIGN KEY (job) REFERENCES c_jobs (id) ON DELETE CASCADE")
	s.create("c_ties", "a int, b int"+toPeople("a")+toPeople("b"))
	s.create("c_bans", "a int, b int"+toPeople("a"))
	s.run("INSERT INTO c_owners VALUES (1), (2)", "INSERT INTO c_firms VALUES (1, 'Acme', 1), (2, 'Bolt', 2)",
		"INSERT INTO c_people VALUES (1, 1, NULL), (2, 1, 1), (3, 2, 1), (4, 2, 1)", "INSERT INTO c_jobs VALUES (1, 1), (2, 2), (3, 3)",
		"INSERT INTO c_tasks VALUES (1), (2), (3)", "INSERT INTO c_ties VALUES (1, 2), (3, 1), (2, 3), (3, 4)",
		"INSERT INTO c_bans VALUES (1, 3), (3, 1), (2, 4), (4, 3)")
	var notices []string
	r := s.follow(setup{notice: func(text string) { notices = append(notices, text) }, source: `
docs:
  query: |
    SELECT p.id, f.name, (SELECT count(*) FROM c_jobs j JOIN c_tasks t ON t.job = j.id WHERE j.person = p.id) AS tasks
    FROM c_people p LEFT JOIN c_firms f ON f.id = p.firm
  watch:
    c_people: id
    c_firms: SELECT id FROM c_people WHERE firm = :id
    c_jobs: person
    c_tasks: SELECT person FROM c_jobs WHERE id = :job
edges: {table: c_ties, columns: [a, b]}
blocks: {table: c_bans, columns: [a, b]}`})
	const warning = "warning: a new snapshot is needed whenever a row of %s is deleted, since the binlog leaves out what cascades to %s"
	if want := []string{
		fmt.Sprintf(warning, "c_firms", "c_people (firm)"), fmt.Sprintf(warning, "c_owners", "c_firms (owner)"), fmt.Sprintf(warning, "c_owners", "c_people (firm)"),
	}; !slices.Equal(notices, want) {
		s.Errorf("got the notices %q, want %q", notices, want)
	}
	for _, write := range []string{
		"BEGIN; DELETE FROM c_people WHERE id = 1; INSERT INTO c_people VALUES (1, 2, NULL); COMMIT",
		"UPDATE c_people SET id = 9 WHERE id = 2",
		"DELETE FROM c_jobs WHERE id = 3",
		"REPLACE INTO c_people VALUES (4, 1, NULL)",
		"UPDATE c_firms SET name = 'Apex', owner = 2 WHERE id = 1; INSERT INTO c_owners VALUES (3)",
	} {
		s.run(write)
		r.wantCurrent()
		r.wantAtEnd()
	}
	r.wantEdge("9", "3", "1")
	s.run("DELETE FROM c_firms WHERE id = 1")
	r.wantUnlogged("cascades to c_people (firm)")
	s.run("DELETE FROM c_owners WHERE id = 2")
	r.wantUnlogged("a row of c_owners")
	s.run("ALTER TABLE c_tasks DROP FOREIGN KEY task_job")
	r.wantUnlogged("a constraint of c_tasks")

	// A key that is added counts from then on, and its parent need not be watched.
	s.create("c_accounts", "id int PRIMARY KEY")
	s.create("c_profiles", "id int")
	s.run("INSERT INTO c_accounts VALUES (1), (2)", "INSERT INTO c_profiles VALUES (1), (2)")
	r = s.follow(whole("c_profiles"))
	r.wantAtEnd()
	s.run("ALTER TABLE c_profiles ADD FOREIGN KEY (id) REFERENCES c_accounts (id)"+cascade, "DELETE FROM c_accounts WHERE id = 1", "UPDATE c_accounts SET id = 3")
	r.wantCurrent()
	r.wantDoc("3", `{"id":3}`)
}

// testRandomCascades gives keys random actions. After each few writes the reader must have all
// that a snapshot has, or else have asked for one.
func testRandomCascades(s site) {
	const source = `
docs:
  query: |
    SELECT p.id, p.boss, f.name, (SELECT group_concat(t.n ORDER BY t.n) FROM r_jobs j JOIN r_tasks t ON t.job = j.id WHERE j.person = p.id) AS tasks
    FROM r_people p LEFT JOIN r_firms f ON f.id = p.firm
  watch:
    r_people: id
    r_firms: SELECT id FROM r_people WHERE firm = :id
    r_jobs: person
    r_tasks: SELECT person FROM r_jobs WHERE id = :job
edges: {table: r_ties, columns: [a, b]}
blocks: {table: r_ties, columns: [b, a]}`
	inserts := []string{
		"INSERT IGNORE INTO r_firms VALUES (?, ?)", "INSERT IGNORE INTO r_people VALUES (?, NULL, NULL), (?, ?, ?)",
		"INSERT IGNORE INTO r_jobs VALUES (?, ?), (?, ?)", "INSERT IGNORE INTO r_tasks VALUES (?, ?), (?, ?)", "INSERT IGNORE INTO r_ties VALUES (?, ?), (?, ?)",
	}
	var changes []string
	for _, table := range []string{"r_firms", "r_people", "r_people", "r_jobs"} {
		changes = append(changes, "DELETE IGNORE FROM "+table+" WHERE id = ?", "UPDATE IGNORE "+table+" SET id = ? WHERE id = ?")
	}
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		key := func(column, parent string) string {
			actions := []string{"CASCADE", "SET NULL", "RESTRICT"}
			if seed%2 == 0 && (column == "firm" || column == "boss") {
				actions = []string{"RESTRICT"} // so that no write may need a snapshot
			}
			return fmt.Sprintf(", FOREIGN KEY (%s) REFERENCES %s (id) ON DELETE %s ON UPDATE %s",
				column, parent, actions[random.IntN(len(actions))], actions[random.IntN(len(actions))])
		}
		write := func(statements ...string) {
			sql := strings.Join(statements, "; ")
			for strings.Contains(sql, "?") {
				sql = strings.Replace(sql, "?", strconv.Itoa(random.IntN(6)), 1)
			}
			s.run(sql)
		}
		s.run("DROP TABLE IF EXISTS r_ties, r_tasks, r_jobs, r_people, r_firms")
		s.create("r_firms", "id int PRIMARY KEY, name int")
		s.create("r_people", "id int PRIMARY KEY, firm int, boss int"+key("firm", "r_firms")+key("boss", "r_people"))
		s.create("r_jobs", "id int PRIMARY KEY, person int"+key("person", "r_people"))
		s.create("r_tasks", "job int, n int"+key("job", "r_jobs"))
		s.create("r_ties", "a int, b int"+key("a", "r_people")+key("b", "r_people"))
		r := s.follow(setup{source: source})
		for step := range 12 {
			write(slices.Repeat(inserts, 2)...)
			r.wantAtEnd() // or these rows would touch the documents that a cascade changes
			write(changes[random.IntN(len(changes))], changes[random.IntN(len(changes))])
			if err := r.readToEnd(); errors.Is(err, changelog.ErrUnlogged) && seed%2 == 1 {
				r.startOver()
			} else if want := s.snapshot(r.setup); err != nil || !maps.Equal(r.state, want) {
				s.Fatalf("seed %d, step %d: %v; -snapshot +followed:\n%s", seed, step, err, gocmp.Diff(want, r.state))
			}
		}
		r.close()
	}
}
