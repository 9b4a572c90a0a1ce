//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// A name includes the age, so that an update of the age changes only one of its columns.
const membersSchema = `name: people
fields:
  name: {type: name, from: [nick, age]}
  age: {type: int}
`

// members writes the tables members (id, nick, age), pals (a, b) and foes (a, b).
type members struct {
	database
	t *testing.T
}

// either fills in the statement for this kind of server.
func (m members) either(sql, mongo string, values ...any) string {
	if m.Kind == servers.MongoDB {
		return fmt.Sprintf(mongo, values...)
	}
	return fmt.Sprintf(sql, values...)
}

func (m members) create(table, columns string) string {
	return m.either("CREATE TABLE %[1]s (%[2]s)", `{"create": "%[1]s", "changeStreamPreAndPostImages": {"enabled": true}}`, table, columns)
}

func (m members) join(id int, nick, age string) string {
	return m.either("INSERT INTO members VALUES (%d, '%s', '%s')",
		`{"insert": "members", "documents": [{"id": %d, "nick": "%s", "age": "%s"}]}`, id, nick, age)
}

func (m members) befriend(a, b int) string {
	return m.either("INSERT INTO pals VALUES (%d, %d)", `{"insert": "pals", "documents": [{"a": %d, "b": %d}]}`, a, b)
}

func (m members) set(table, key string, id int, column string, value int) string {
	return m.either("UPDATE %[1]s SET %[4]s = %[5]d WHERE %[2]s = %[3]d",
		`{"update": "%s", "updates": [{"q": {"%s": %d}, "u": {"$set": {"%s": %d}}, "multi": true}]}`, table, key, id, column, value)
}

func (m members) remove(table, key string, id int) string {
	return m.either("DELETE FROM %s WHERE %s = %d", `{"delete": "%s", "deletes": [{"q": {"%s": %d}, "limit": 0}]}`, table, key, id)
}

func (m members) write(statements ...string) {
	m.t.Helper()
	must(m.t, m.Run(m.t.Context(), statements...))
}

// everyone returns each member of an index, as "name: friends", by id.
func (c client) everyone() map[string]string {
	all := map[string]string{}
	for _, hit := range c.try("limit", "100").Hits {
		var friends []string
		for _, other := range c.search("viewer", hit.ID, "sort", "_id", "limit", "100").Hits {
			if other.Graph != nil && other.Graph.Hops == 1 {
				friends = append(friends, other.ID)
			}
		}
		all[hit.ID] = fmt.Sprintf("%v: %s", hit.Doc["name"], strings.Join(friends, " "))
	}
	return all
}

// testFollow is of whole tables, a restart of the server, a lost position and a build from a dump.
func (d database) testFollow(t *testing.T) {
	m, s := members{d, t}, store(t.TempDir())
	schema, letters := tempFile(t, "schema.yaml", membersSchema), filepath.Join(t.TempDir(), "letters")
	follow := func(more ...string) *process {
		return d.start(t, s.args("follow", append(more, "--schema", schema, "--snapshot", "--changes", d.URL(), "--dead-letters", letters,
			"--docs-table", "members", "--edges-table", "pals", "--edge-columns", "a,b",
			"--blocks-table", "foes", "--block-columns", "b,a", "--interval", "0")...)...)
	}
	c := s.serve(t)
	var follower *process
	await := func(want map[string]string) {
		t.Helper()
		var got map[string]string
		defer func() { wantMembers(t, got, want) }()
		eventually(t, "the index has the changes", func() bool {
			got = c.everyone()
			return cmp.Equal(got, want) || !follower.running()
		})
	}

	m.write(m.create("members", "id int PRIMARY KEY, nick text, age text"), m.create("pals", "a int, b int, PRIMARY KEY (a, b)"),
		m.join(1, "Ann", "31"), m.join(2, "Bo", "32"), m.join(3, "千代", "33"), m.befriend(1, 2), m.befriend(2, 3),
		m.create("foes", "a int, b int, PRIMARY KEY (a, b)"), m.either("INSERT INTO foes VALUES (%d, %d)", `{"insert": "foes", "documents": [{"a": %d, "b": %d}]}`, 2, 3))
	follower = follow()
	await(map[string]string{"1": "Ann 31: 2", "2": "Bo 32: 1", "3": "千代 33: "})
	m.write(m.remove("foes", "a", 2))
	await(map[string]string{"1": "Ann 31: 2", "2": "Bo 32: 1 3", "3": "千代 33: 2"})

	m.write(m.join(4, "Dee", "34"), m.befriend(4, 1), m.join(9, "Misfit", "old"), m.set("members", "id", 1, "age", 41),
		m.set("members", "id", 3, "id", 5), m.set("pals", "b", 3, "b", 5), m.remove("pals", "a", 1))
	await(map[string]string{"1": "Ann 41: 4", "2": "Bo 32: 5", "4": "Dee 34: 1", "5": "千代 33: 2"})

	follower.signal(syscall.SIGKILL).wait()
	wantText(t, follower.stdout.String(), "3 documents")
	m.write(m.remove("members", "id", 4), m.remove("pals", "a", 4), m.remove("members", "id", 9), m.befriend(1, 5))
	follower = follow()
	await(map[string]string{"1": "Ann 41: 5", "2": "Bo 32: 5", "5": "千代 33: 1 2"})

	must(t, d.Restart(t.Context()))
	m.write(m.join(6, "Flo", "36"), m.befriend(6, 2))
	await(map[string]string{"1": "Ann 41: 5", "2": "Bo 32: 5 6", "5": "千代 33: 1 2", "6": "Flo 36: 2"})
	follower.signal(syscall.SIGTERM).wantExit(0)
	if said := follower.stdout.String(); strings.Contains(said, "documents") {
		t.Errorf("it took another snapshot instead of resuming: %s", said)
	}
	// A row gets a letter from each round that reads it, and two rounds may read it for one change.
	if text, err := os.ReadFile(letters); err != nil || !slices.Contains([]int{1, 2}, strings.Count(string(text), "Misfit")) {
		t.Errorf("dead letters: %s, %v", text, err)
	}

	m.write(m.remove("members", "id", 1), m.remove("pals", "a", 1))
	must(t, d.DropLog(t.Context()))
	wantText(t, follow().wantExit(1).stderr.String(), "--start-over")
	follow("--start-over", "--until-caught-up").wantExit(0)
	m.write(m.set("members", "id", 6, "age", 46))
	follow("--until-caught-up").wantExit(0)

	built := store(t.TempDir())
	d.start(t, built.args("build", append(d.tables(d.URL(), "members", "pals"), "--schema", schema)...)...).wantExit(0)
	final := map[string]string{"2": "Bo 32: 5 6", "5": "千代 33: 2", "6": "Flo 46: 2"}
	wantMembers(t, built.serve(t).everyone(), final)
	wantMembers(t, s.serve(t).everyone(), final)

	// A build from an old dump brings back Ann, who has left, until the follower notices.
	dump := tempFile(t, "dump.csv", "id,nick,age\n1,Ann,31\n2,Bo,32\n")
	follower = follow()
	m.write(m.set("members", "id", 2, "age", 52))
	final["2"] = "Bo 52: 5 6"
	await(final)
	d.start(t, s.args("build", "--schema", schema, "--docs", dump)...).wantExit(0)
	eventually(t, "the follower repairs the index", func() bool { return strings.Contains(follower.stdout.String(), "3 documents") })
	m.write(m.set("members", "id", 2, "age", 62))
	final["2"] = "Bo 62: 5 6"
	await(final)
	follower.signal(syscall.SIGTERM).wantExit(0)
}

func wantMembers(t *testing.T, got, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}
