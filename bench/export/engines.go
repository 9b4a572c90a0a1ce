package main

import (
	"strings"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// engine is a database, and how each program reads a table of it.
type engine struct {
	kind *servers.Kind
	// rows is the statement that fills a table.
	rows string
	// query is how tsute is told of a table, whose name follows.
	query []string
	// dump writes a table to standard output, in its tool's quickest form.
	dump func(s *servers.Server, table string) []string
}

var sqlQuery = []string{"--docs-key=id", "--docs-query=SELECT * FROM "}

var engines = []engine{
	{servers.Postgres, postgresRows, sqlQuery, func(s *servers.Server, table string) []string {
		return []string{"pg_dump", "--data-only", "--table", table, s.URL()}
	}},
	{servers.MariaDB, mariadbRows, sqlQuery, func(s *servers.Server, table string) []string {
		host, port, _ := strings.Cut(s.Address(), ":")
		return []string{
			"mariadb-dump", "--no-defaults", "--single-transaction", "--default-character-set=utf8mb4",
			"--host", host, "--port", port, "--user", servers.User, servers.Database, table,
		}
	}},
	{servers.MongoDB, mongodbRows, []string{"--docs-query="}, func(s *servers.Server, table string) []string {
		return []string{"mongodump", "--uri", s.URLWithPassword(), "--collection", table, "--out", "-"}
	}},
}

// source returns the flags by which tsute reads a table.
func (e engine) source(s *servers.Server, table string) []string {
	flags := append([]string{"--docs", s.URL()}, e.query...)
	flags[len(flags)-1] += table
	return flags
}
