//go:build e2e

package e2e

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// services are the real servers behind the manual's addresses. Those of its
// databases are all that is not typed as it is printed.
type services struct {
	postgres, mongo *servers.Server
	// databases has a URL for each of a page's own.
	databases map[string]string
}

func startServices(t *testing.T) *services {
	t.Helper()
	start := func(kind *servers.Kind) *servers.Server {
		server, err := servers.Start(t.Context(), kind)
		must(t, err)
		t.Cleanup(func() { must(t, server.Close()) })
		return server
	}
	startSeaweed(t)
	s := &services{postgres: start(servers.Postgres), mongo: start(servers.MongoDB), databases: map[string]string{}}
	must(t, s.mongo.Run(t.Context(),
		`{"insert": "members", "documents": [{"name": "Ann Hale", "joined": {"$date": "2021-01-01T00:00:00Z"}}, {"name": "Bo Hale"}]}`,
		`{"insert": "friendships", "documents": [{"from": "a", "to": "b"}]}`))
	return s
}

func (s *services) env() []string { return []string{s.postgres.Env(), s.mongo.Env()} }

var postgresInManual = regexp.MustCompile(`postgres://app@db/\w+`)

// exampleFolders have the postgres.sql that fills a database. Any other database is empty.
var exampleFolders = map[string]string{"app": "../example", "site": "../example/site"}

// standIn gives each page new databases.
func (s *services) standIn(t *testing.T, script string) string {
	t.Helper()
	script = strings.ReplaceAll(script, "mongodb://app@db/app?authSource=admin", s.mongo.URL())
	return postgresInManual.ReplaceAllStringFunc(script, func(printed string) string {
		key := t.Name() + printed
		if s.databases[key] == "" {
			name := fmt.Sprint(servers.Database, len(s.databases))
			must(t, s.postgres.Run(t.Context(), "CREATE DATABASE "+name))
			s.databases[key] = strings.TrimSuffix(s.postgres.URL(), servers.Database) + name
			if folder, ok := exampleFolders[path.Base(printed)]; ok {
				startProgram(t, s.env(), "env", "-C", folder, "psql", s.databases[key], "-v", "ON_ERROR_STOP=1", "-f", "postgres.sql").wantExit(0)
			}
		}
		return s.databases[key]
	})
}
