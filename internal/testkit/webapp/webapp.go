// Package webapp is the database of an ordinary web application, for tests and benchmarks to
// follow. It has the same normalised tables on every kind of server, a source file for them,
// and one way to read and write their rows.
package webapp

import (
	"context"
	"fmt"
	"net/url"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// Tables lists the tables. Each comes after those that it refers to.
var Tables = []string{"companies", "skills", "users", "user_skills", "friendships", "blocks"}

// Reader is the user that tsute connects as. It has only the privileges that the manual asks for.
const Reader = "reader"

// App is the application as it is written for one kind of server.
type App struct {
	// Schema is that of the index. Docs and Pairs together make a source file.
	Schema, Docs, Pairs string
	// CascadesUpdates is set if foreign keys carry a change of a user's id to the other tables,
	// and CascadesDeletes if they carry the deletion of a user. Otherwise the application must.
	CascadesUpdates, CascadesDeletes bool

	// create makes the tables and the Reader.
	create []string
	// truncate empties user_skills, and leaves it with its keys.
	truncate []string
	// setPassword has a %s for the password.
	setPassword string
	// parameters end the Reader's URL. They keep it to one address, and to plain text.
	parameters string
	open       func(*servers.Server) (database, error)
}

// For returns the application for a kind of server.
func For(kind *servers.Kind) *App {
	switch kind {
	case servers.MariaDB, servers.MySQL:
		return mysqlApp
	case servers.MongoDB:
		return mongoApp
	}
	return postgresApp
}

// Create makes the empty tables, and the Reader with servers.Password.
func (a *App) Create(ctx context.Context, s *servers.Server) error {
	return s.Run(ctx, a.create...)
}

// SetPassword changes the Reader's password to one that needs no escapes.
func (a *App) SetPassword(ctx context.Context, s *servers.Server, password string) error {
	return s.Run(ctx, fmt.Sprintf(a.setPassword, password))
}

// TruncateUserSkills empties that table in a way that logs none of its rows.
func (a *App) TruncateUserSkills(ctx context.Context, s *servers.Server) error {
	return s.Run(ctx, a.truncate...)
}

// URL is for the Reader, of a server of some kind at an address. It has no password.
func (a *App) URL(kind *servers.Kind, address string) string {
	return (&url.URL{Scheme: kind.Name, User: url.User(Reader), Host: address, Path: servers.Database, RawQuery: a.parameters}).String()
}

func schemaWithID(id string) string {
	return `name: people
id: ` + id + `
as_of: 2026-06-01
fields:
  name: {type: name, weight: 3}
  bio: {type: text}
  company: {type: text}
  skills: {type: keyword, many: true}
  private: {type: bool, hidden: true}
visibility: private = false OR _friend = true OR id = $viewer
`
}

func pairsWhere(accepted string) string {
	return `edges:
  table: friendships
  columns: [user_id, friend_id]
  where: ` + accepted + `
  weight: messages
blocks:
  table: blocks
  columns: [user_id, blocked_id]
`
}
