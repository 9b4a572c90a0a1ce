package servers

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/go-sql-driver/mysql"
)

// MariaDB keeps a binlog of whole rows, with the names of their columns. Its
// time zone is not the one that tsute reads in.
var MariaDB = &Kind{
	Name: "mariadb", PasswordVariable: "MYSQL_PWD",
	create: createMariaDB, serve: serveMariaDB, ready: mariaDBReplica.ready, run: runMySQL, dropLog: dropLogWith("RESET MASTER"),
	createStandby: createMariaDB, promote: mariaDBReplica.promote,
	tls: func(file string) []string {
		return []string{"--ssl-cert=" + file, "--ssl-key=" + file, "--ssl-ca=" + file}
	},
	stop: syscall.SIGTERM, abort: syscall.SIGKILL,
}

// initSQL creates the Database and the User. It may run again at each start.
var initSQL = fmt.Appendf(nil, "SET sql_log_bin = 0;\nCREATE DATABASE IF NOT EXISTS %s;\nCREATE USER IF NOT EXISTS %s@'%s' IDENTIFIED BY '%s';\n"+
	"GRANT ALL ON *.* TO %[2]s@'%[3]s' WITH GRANT OPTION;\n", Database, User, host, Password)

func createMariaDB(ctx context.Context, s *Server) error {
	if err := os.WriteFile(s.path("init.sql"), initSQL, 0o644); err != nil {
		return err
	}
	return s.setUp(ctx, "mariadb-install-db", "--no-defaults", "--datadir="+s.path("data"), "--skip-test-db", "--skip-name-resolve")
}

func serveMariaDB(s *Server) *exec.Cmd {
	return s.unprivileged(context.Background(), "mariadbd", "--no-defaults", "--datadir="+s.path("data"),
		"--bind-address="+host, "--port="+s.Port, "--socket="+s.path("socket"), "--skip-name-resolve",
		"--init-file="+s.path("init.sql"), "--character-set-server=utf8mb4", "--default-time-zone=+09:00",
		s.serverIDOption(), "--log-bin=binlog", "--log-slave-updates", "--relay-log=relay", "--binlog-format=ROW", "--binlog-row-metadata=FULL",
		"--innodb-flush-log-at-trx-commit=0")
}

// OpenMySQL returns a pool of connections to MySQL or MariaDB, for a test that reads rows or keeps a session.
func (s *Server) OpenMySQL() (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", s.Address()
	config.User, config.Passwd = User, Password
	config.DBName = Database
	config.MultiStatements = true
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// runMySQL serves MariaDB too.
func runMySQL(ctx context.Context, s *Server, statements []string) error {
	db, err := s.OpenMySQL()
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// MySQL is set up as MariaDB is, and has GTIDs. It is not among the Kinds, being for
// the tests of what the two do differently: `.ci/install mysqld` installs it.
var MySQL = &Kind{
	Name: "mysql", PasswordVariable: "MYSQL_PWD",
	create: createMySQL, serve: serveMySQL, ready: mySQLReplica.ready, run: runMySQL,
	createStandby: createMySQL, promote: mySQLReplica.promote,
	dropLog: dropLogWith("RESET BINARY LOGS AND GTIDS"), tls: MariaDB.tls,
	stop: syscall.SIGTERM, abort: syscall.SIGKILL,
}

// mysqld keeps the present user, in whose home it may be installed.
func (s *Server) mysqld(ctx context.Context, args ...string) *exec.Cmd {
	common := []string{"--no-defaults", "--datadir=" + s.path("data"), "--innodb-redo-log-capacity=16M", "--innodb-flush-method=nosync"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	cmd := exec.CommandContext(ctx, "mysqld", append(common, args...)...)
	cmd.SysProcAttr = attributes(false)
	return cmd
}

func createMySQL(ctx context.Context, s *Server) error {
	if err := os.WriteFile(s.path("init.sql"), initSQL, 0o600); err != nil {
		return err
	}
	return runToEnd(s.mysqld(ctx, "--initialize-insecure", "--init-file="+s.path("init.sql")))
}

func serveMySQL(s *Server) *exec.Cmd {
	return s.mysqld(context.Background(), "--bind-address="+host, "--port="+s.Port, "--socket="+s.path("socket"), "--mysqlx=OFF",
		"--skip-name-resolve", "--performance-schema=OFF", "--default-time-zone=+09:00", "--binlog-row-metadata=FULL", "--sync-binlog=0",
		s.serverIDOption(), "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--relay-log=relay")
}
