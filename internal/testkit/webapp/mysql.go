package webapp

import "github.com/tsute-search/tsute/internal/testkit/servers"

const mysqlReader = Reader + "@'127.0.0.1'"

// mysqlApp serves MariaDB too. InnoDB gives each foreign key an index, and logs none of its cascades.
var mysqlApp = &App{
	Schema: schemaWithID("id"),
	Docs: `docs:
  query: |
    SELECT u.id, u.name, u.bio, u.private, c.name AS company,
      (SELECT JSON_ARRAYAGG(s.label) FROM user_skills us JOIN skills s ON s.id = us.skill_id WHERE us.user_id = u.id) AS skills
    FROM users u LEFT JOIN companies c ON c.id = u.company_id
    WHERE u.deleted_at IS NULL
` + sqlWatch,
	Pairs:           pairsWhere("status = 'accepted'"),
	CascadesDeletes: true,

	create: []string{
		"ALTER DATABASE " + servers.Database + " CHARACTER SET utf8mb4",
		"CREATE USER " + mysqlReader + " IDENTIFIED BY '" + servers.Password + "'",
		"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + mysqlReader,
		"GRANT SELECT ON " + servers.Database + ".* TO " + mysqlReader,
		"CREATE TABLE companies (id bigint PRIMARY KEY, name varchar(100) NOT NULL)",
		"CREATE TABLE skills (id varchar(50) PRIMARY KEY, label varchar(100) NOT NULL)",
		`CREATE TABLE users (
			id bigint PRIMARY KEY, name varchar(100) NOT NULL, bio text, password_hash varchar(100) NOT NULL, private boolean NOT NULL,
			company_id bigint, deleted_at datetime, FOREIGN KEY (company_id) REFERENCES companies (id))`,
		`CREATE TABLE user_skills (
			user_id bigint, skill_id varchar(50), PRIMARY KEY (user_id, skill_id),
			FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE, FOREIGN KEY (skill_id) REFERENCES skills (id))`,
		`CREATE TABLE friendships (
			user_id bigint, friend_id bigint, status enum('pending', 'accepted') NOT NULL, messages int, PRIMARY KEY (user_id, friend_id),
			FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE, FOREIGN KEY (friend_id) REFERENCES users (id) ON DELETE CASCADE)`,
		`CREATE TABLE blocks (
			user_id bigint, blocked_id bigint, PRIMARY KEY (user_id, blocked_id),
			FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE, FOREIGN KEY (blocked_id) REFERENCES users (id) ON DELETE CASCADE)`,
	},
	setPassword: "ALTER USER " + mysqlReader + " IDENTIFIED BY '%s'",
	truncate:    []string{"TRUNCATE user_skills"},
	parameters:  "tls=false",
	open:        openMySQL,
}
