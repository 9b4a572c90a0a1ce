//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// Each database has its own way to hold London, whose numbers would still fit if they were swapped.
func TestPlacesFromDatabases(t *testing.T) {
	for kind, london := range map[*servers.Kind]struct{ declared, written string }{
		servers.Postgres: {"float8[]", "ARRAY[51.5, -0.125]"},
		servers.MariaDB:  {"point", "POINT(-0.125, 51.5)"},
		servers.MySQL:    {"point SRID 4326", "ST_GeomFromText('POINT(51.5 -0.125)', 4326, 'axis-order=lat-long')"},
		servers.MongoDB:  {"", `{"type": "Point", "coordinates": [-0.125, 51.5]}`},
	} {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			server, err := servers.Start(t.Context(), kind)
			must(t, err)
			defer server.Close()
			m, s := members{database{Server: server}, t}, store(t.TempDir())
			schema := tempFile(t, "schema.yaml", "name: people\nfields: {home: {type: place}}\n")
			m.write(m.create("members", "id int PRIMARY KEY, home "+london.declared))
			// The first row comes from the snapshot, and the second from the log.
			for id := 1; id <= 2; id++ {
				m.write(m.either("INSERT INTO members VALUES (%d, %s)", `{"insert": "members", "documents": [{"id": %d, "home": %s}]}`, id, london.written))
				m.start(t, s.args("follow", "--schema", schema, "--snapshot", "--changes", m.URL(), "--docs-table", "members", "--until-caught-up")...).wantExit(0)
				found := m.start(t, s.args("search", "--json")...).wantExit(0).stdout.String()
				if strings.Count(found, `"home":[51.5,-0.125]`) != id {
					t.Fatalf("with %d in London, a search finds %s", id, found)
				}
			}
		})
	}
}
