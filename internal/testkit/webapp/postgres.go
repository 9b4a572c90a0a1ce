package webapp

import "github.com/tsute-search/tsute/internal/testkit/servers"

const sqlWatch = `  watch:
    users: id
    user_skills: user_id
    companies: SELECT id FROM users WHERE company_id = :id
    skills: SELECT user_id FROM user_skills WHERE skill_id = :id
`

var postgresApp = &App{
	Schema: schemaWithID("id"),
	Docs: `docs:
  query: |
    SELECT u.id, u.name, u.bio, u.private, c.name AS company,
      array(SELECT s.label FROM user_skills us JOIN skills s ON s.id = us.skill_id WHERE us.user_id = u.id) AS skills
    FROM users u LEFT JOIN companies c ON c.id = u.company_id
    WHERE u.deleted_at IS NULL
` + sqlWatch,
	Pairs:           pairsWhere("status = 'accepted'"),
	CascadesUpdates: true,
	CascadesDeletes: true,

	// The Reader owns the tables, so that it can publish them.
	create: []string{
		"CREATE ROLE " + Reader + " LOGIN REPLICATION PASSWORD '" + servers.Password + "'",
		"ALTER DATABASE " + servers.Database + " OWNER TO " + Reader,
		"SET ROLE " + Reader,
		"CREATE TABLE companies (id bigint PRIMARY KEY, name text NOT NULL)",
		"CREATE TABLE skills (id text PRIMARY KEY, label text NOT NULL)",
		`CREATE TABLE users (
			id bigint PRIMARY KEY, name text NOT NULL, bio text, password_hash text NOT NULL, private boolean NOT NULL,
			company_id bigint REFERENCES companies ON DELETE SET NULL, deleted_at timestamptz)`,
		"CREATE INDEX ON users (company_id)",
		`CREATE TABLE user_skills (
			user_id bigint REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE,
			skill_id text REFERENCES skills ON DELETE CASCADE, PRIMARY KEY (user_id, skill_id))`,
		"CREATE INDEX ON user_skills (skill_id)",
		`CREATE TABLE friendships (
			user_id bigint REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE,
			friend_id bigint REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE,
			status text NOT NULL, messages int, PRIMARY KEY (user_id, friend_id))`,
		"CREATE INDEX ON friendships (friend_id)",
		`CREATE TABLE blocks (
			user_id bigint REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE,
			blocked_id bigint REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE, PRIMARY KEY (user_id, blocked_id))`,
		"CREATE INDEX ON blocks (blocked_id)",
	},
	setPassword: "ALTER ROLE " + Reader + " PASSWORD '%s'",
	truncate:    []string{"TRUNCATE user_skills"},
	parameters:  "sslmode=disable",
	open:        openPostgres,
}
