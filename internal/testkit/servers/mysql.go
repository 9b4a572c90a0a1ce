package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// MySQL is set up as MariaDB is. It is not among the Kinds, being for the tests
// of what the two do differently: `.ci/install mysqld` installs it.
var MySQL = &Kind{
	Name: "mysql", PasswordVariable: "MYSQL_PWD",
	create: createMySQL, serve: serveMySQL, run: runMariaDB,
	ready: MariaDB.ready, tls: MariaDB.tls,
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
	setUp := fmt.Sprintf("CREATE DATABASE %s;\nCREATE USER %s@'%s' IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO %[2]s@'%[3]s' WITH GRANT OPTION;\n",
		Database, User, host, Password)
	if err := os.WriteFile(s.path("init.sql"), []byte(setUp), 0o600); err != nil {
		return err
	}
	if output, err := s.mysqld(ctx, "--initialize-insecure", "--init-file="+s.path("init.sql")).CombinedOutput(); err != nil {
		return fmt.Errorf("mysqld: %w\n%s", err, output)
	}
	return nil
}

func serveMySQL(s *Server) *exec.Cmd {
	return s.mysqld(context.Background(), "--bind-address="+host, "--port="+s.Port, "--socket="+s.path("socket"), "--mysqlx=OFF",
		"--skip-name-resolve", "--performance-schema=OFF", "--default-time-zone=+09:00", "--binlog-row-metadata=FULL", "--sync-binlog=0")
}
