//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// idKind is a type of id: how a server declares and writes one, and how the index spells it.
type idKind struct{ declared, written, spelt string }

// The binary ids end in a zero, which the binlog drops.
var (
	intIDs = idKind{"bigint", "900719925474099%d", "900719925474099%d"}
	hexID  = "ab0000000000000000000%d00"
	uuidID = "ab000000-0000-4000-8000-000000000%d00"

	binlogIDs = []idKind{intIDs, {"binary(12)", "X'" + hexID + "'", hexID}, {"varchar(9) CHARACTER SET latin1", "'é''%d'", "é'%d"}}
	idKinds   = map[*servers.Kind][]idKind{
		servers.Postgres: {intIDs, {"bytea", `'\x` + hexID + "'", hexID}, {"uuid", "'" + uuidID + "'", uuidID}, {"text", `'é\''%d'`, `é\'%d`}},
		servers.MariaDB:  append([]idKind{{"uuid", "'" + uuidID + "'", uuidID}}, binlogIDs...),
		servers.MySQL:    binlogIDs,
		servers.MongoDB:  {intIDs, {"", `{"$oid": "` + hexID + `"}`, hexID}, {"", `{"$uuid": "` + uuidID + `"}`, uuidID}, {"", `"é%d"`, "é%d"}},
	}
)

// weightedTable has the columns (w, a, b), and a model of its rows.
type weightedTable struct {
	members
	name     string
	ids      idKind
	directed bool
	rng      *rand.Rand
	// rows have 0 for NULL.
	rows map[[2]int]int
}

// writeRow returns the statement that adds a row, or else gives it another weight or deletes it.
func (w *weightedTable) writeRow(row [2]int) string {
	weight := w.rng.IntN(5) * 20_000
	text := fmt.Sprint(weight)
	if weight == 0 {
		text = "null"
	}
	values := []any{w.name, text, fmt.Sprintf(w.ids.written, row[0]), fmt.Sprintf(w.ids.written, row[1])}
	_, exists := w.rows[row]
	w.rows[row] = weight
	switch {
	case !exists:
		return w.either("INSERT INTO %s VALUES (%s, %s, %s)", `{"insert": "%s", "documents": [{"w": %s, "a": %s, "b": %s}]}`, values...)
	case w.rng.IntN(2) == 0:
		return w.either("UPDATE %s SET w = %s WHERE a = %s AND b = %s",
			`{"update": "%s", "updates": [{"u": {"$set": {"w": %s}}, "q": {"a": %s, "b": %s}}]}`, values...)
	}
	delete(w.rows, row)
	return w.either("DELETE FROM %[1]s WHERE a = %[3]s AND b = %[4]s", `{"delete": "%[1]s", "deletes": [{"q": {"a": %[3]s, "b": %[4]s}, "limit": 1}]}`, values...)
}

// writeSome changes random rows, and some along with their opposites in one transaction.
func (w *weightedTable) writeSome(n int) {
	const people = 6
	var statements []string
	for range n {
		a, b := w.rng.IntN(people), w.rng.IntN(people)
		if w.Kind != servers.MongoDB && w.rng.IntN(4) == 0 {
			statements = append(statements, "BEGIN", w.writeRow([2]int{a, b}), w.writeRow([2]int{b, a}), "COMMIT")
		} else {
			statements = append(statements, w.writeRow([2]int{a, b}))
		}
	}
	w.write(statements...)
}

// inMySQL runs statements there and in MariaDB.
func (w *weightedTable) inMySQL(statements ...string) {
	if w.Kind == servers.MySQL || w.Kind == servers.MariaDB {
		w.write(statements...)
	}
}

func (w *weightedTable) key(from, to string) string {
	if !w.directed && to < from {
		from, to = to, from
	}
	return from + " " + to
}

func (w *weightedTable) wanted() map[string]int {
	edges := map[string]int{}
	for row, weight := range w.rows {
		if key := w.key(fmt.Sprintf(w.ids.spelt, row[0]), fmt.Sprintf(w.ids.spelt, row[1])); row[0] != row[1] {
			edges[key] = min(max(edges[key], weight, 1), 65535)
		}
	}
	return edges
}

// edgesIn reads an index through its export.
func (w *weightedTable) edgesIn(s store) map[string]int {
	edges := map[string]int{}
	for _, edge := range exported[exportedPair](w.t, s.export(w.t), "edges") {
		edges[w.key(edge.From, edge.To)] = max(edge.Weight, 1)
	}
	return edges
}

func (w *weightedTable) check(s store, when string) {
	w.t.Helper()
	if diff := cmp.Diff(w.wanted(), w.edgesIn(s)); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

func (w *weightedTable) test() {
	t, s := w.t, store(w.t.TempDir())
	schema := tempFile(t, "schema.yaml", fmt.Sprintf("%sgraph: {directed: %t}\n", membersSchema, w.directed))
	letters := filepath.Join(t.TempDir(), "letters")
	arguments := s.args("follow", "--schema", schema, "--snapshot", "--changes", w.URL(), "--edges-table", w.name,
		"--dead-letters", letters, "--interval", "0")
	namedEnds := slices.Concat(arguments, []string{"--edge-columns", "a,b"})
	// Otherwise the ends are the first two columns beside the weight.
	if w.Kind == servers.MongoDB || w.ids != intIDs {
		arguments = namedEnds
	}
	follow := func(more ...string) *process { return w.start(t, slices.Concat(arguments, more)...) }
	w.write(w.either("CREATE TABLE %s (w int, a %s, b %[2]s, PRIMARY KEY (a, b))",
		`{"create": "%[1]s", "changeStreamPreAndPostImages": {"enabled": true}}`, w.name, w.ids.declared))
	w.writeSome(40)

	wantMissingColumn(follow("--until-caught-up", "--edge-weight", "v"), "v")
	w.start(t, slices.Concat(namedEnds, []string{"--until-caught-up"})...).wantExit(0)
	follow("--until-caught-up", "--edge-weight", "w").wantExit(0)
	w.check(s, "once the weights are asked for")
	w.writeSome(30)
	follow("--until-caught-up", "--edge-weight", "w").wantExit(0)
	w.check(s, "after catching up")
	w.inMySQL("SET GLOBAL autocommit = 0")
	follower := follow("--edge-weight", "w")
	eventually(t, "it has caught up", func() bool { return strings.Contains(follower.stderr.String(), "caught up") || !follower.running() })
	w.inMySQL("SET GLOBAL autocommit = 1")
	w.writeSome(60)
	eventually(t, "the index has the changes", func() bool { return cmp.Equal(w.wanted(), w.edgesIn(s)) || !follower.running() })
	// A round that had left its transaction open would hold this up.
	w.inMySQL("SET lock_wait_timeout = 10", "ALTER TABLE "+w.name+" ADD INDEX (b)")
	follower.signal(syscall.SIGTERM).wantExit(0)

	built := store(t.TempDir())
	w.start(t, built.args("build", "--schema", schema, "--edges", w.URL(), "--edges-query", w.all+w.name, "--edge-weight", "w")...).wantExit(0)
	w.check(built, "in a build")

	if w.ids == intIDs && !w.directed {
		w.testFaults(s, follow, letters)
	}
}

// wantMissingColumn allows for each server's own words and quotes.
func wantMissingColumn(p *process, name string) {
	p.t.Helper()
	p.wantExit(1).await(&p.stderr, `tsute: .*["']`+name+`["']`)
}

// testFaults goes on from an index that has caught up.
func (w *weightedTable) testFaults(s store, follow func(...string) *process, letters string) {
	w.write(w.either("INSERT INTO %s VALUES (-3, 1, 2)", `{"insert": "%s", "documents": [{"w": -3, "a": 1, "b": 2}]}`, w.name))
	follow("--until-caught-up", "--edge-weight", "w").wantExit(0)
	w.check(s, "after a weight that does not fit")
	letter, err := os.ReadFile(letters)
	must(w.t, err)
	wantText(w.t, string(letter), `"value":"-3","cause":"not a weight`)

	if w.Kind != servers.MongoDB {
		w.write("ALTER TABLE " + w.name + " RENAME COLUMN w TO v")
		wantMissingColumn(follow("--until-caught-up", "--edge-weight", "w"), "w")
	}
	unweighted := w.start(w.t, s.args("follow", "--changes", w.URL(), "--edges-table", w.name, "--edge-columns", "a,b",
		"--dead-letters", letters, "--start-over", "--from-now", "--until-caught-up")...)
	wantText(w.t, unweighted.wantExit(0).stderr.String(), "without --edge-weight each row")
}

func TestWeightsFromDatabases(t *testing.T) {
	for name, kind := range map[string]*servers.Kind{"postgres": servers.Postgres, "mariadb": servers.MariaDB, "mysql": servers.MySQL, "mongodb": servers.MongoDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, err := servers.Start(t.Context(), kind)
			must(t, err)
			defer server.Close()
			d := database{Server: server}
			if kind != servers.MongoDB {
				d.all = "SELECT * FROM "
			}
			for i, ids := range append([]idKind{intIDs}, idKinds[kind]...) {
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					table := weightedTable{
						members: members{d, t}, name: fmt.Sprint("ties", i), ids: ids, directed: i == 0,
						rng: rand.New(rand.NewPCG(uint64(i), 0)), rows: map[[2]int]int{},
					}
					table.test()
				})
			}
		})
	}
}
