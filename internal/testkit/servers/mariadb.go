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
	create: createMariaDB, serve: serveMariaDB, run: runMariaDB,
	ready: func(ctx context.Context, s *Server) error { return runMariaDB(ctx, s, nil) },
	tls:   func(file string) []string { return []string{"--ssl-cert=" + file, "--ssl-key=" + file} },
	stop:  syscall.SIGTERM, abort: syscall.SIGKILL,
}

func createMariaDB(ctx context.Context, s *Server) error {
	setUp := fmt.Sprintf("SET sql_log_bin = 0;\nCREATE DATABASE IF NOT EXISTS %s;\n"+
		"GRANT ALL ON *.* TO %s@'%s' IDENTIFIED BY '%s' WITH GRANT OPTION;\n", Database, User, host, Password)
	if err := os.WriteFile(s.path("init.sql"), []byte(setUp), 0o644); err != nil {
		return err
	}
	return s.setUp(ctx, "mariadb-install-db", "--no-defaults", "--datadir="+s.path("data"), "--skip-test-db", "--skip-name-resolve")
}

func serveMariaDB(s *Server) *exec.Cmd {
	return s.unprivileged(context.Background(), "mariadbd", "--no-defaults", "--datadir="+s.path("data"),
		"--bind-address="+host, "--port="+s.Port, "--socket="+s.path("socket"), "--skip-name-resolve",
		"--init-file="+s.path("init.sql"), "--character-set-server=utf8mb4", "--default-time-zone=+09:00",
		"--server-id=1", "--log-bin=binlog", "--binlog-format=ROW", "--binlog-row-metadata=FULL",
		"--innodb-flush-log-at-trx-commit=0")
}

func runMariaDB(ctx context.Context, s *Server, statements []string) error {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", s.Address()
	config.User, config.Passwd = User, Password
	config.DBName = Database
	config.MultiStatements = true
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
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
