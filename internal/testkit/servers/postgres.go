package servers

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// Postgres allows logical replication. Its time zone and date style are not the
// ones that tsute reads in.
var Postgres = &Kind{
	Name: "postgres", PasswordVariable: "PGPASSWORD",
	create: createPostgres, serve: servePostgres, ready: readyPostgres, run: runPostgres,
	dropLog: dropLogWith("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots"),
	tls: func(file string) []string {
		return []string{"--ssl=on", "--ssl_cert_file=" + file, "--ssl_key_file=" + file}
	},
	stop: syscall.SIGINT, abort: syscall.SIGQUIT,
}

func createPostgres(ctx context.Context, s *Server) error {
	if err := os.WriteFile(s.path("password"), []byte(Password), 0o644); err != nil {
		return err
	}
	err := s.setUp(ctx, "initdb", "--pgdata=data", "--username="+User, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	// In single-user mode the server runs the statements on its input, and exits.
	single := s.unprivileged(ctx, "postgres", "--single", "-D", "data", "--fsync=off", "--exit_on_error=on", "postgres")
	single.Stdin = strings.NewReader("CREATE DATABASE " + Database)
	return runToEnd(single)
}

func servePostgres(s *Server) *exec.Cmd {
	return s.unprivileged(context.Background(), "postgres", "-D", "data", "-h", host, "-p", s.Port, "-k", "",
		"--wal_level=logical", "--fsync=off", "--TimeZone=Asia/Tokyo", "--DateStyle=SQL,DMY")
}

// readyPostgres fails during recovery, when the server already takes
// connections but only lets them read.
func readyPostgres(ctx context.Context, s *Server) error {
	return s.Run(ctx, "BEGIN READ WRITE")
}

func runPostgres(ctx context.Context, s *Server, statements []string) error {
	conn, err := pgconn.Connect(ctx, s.URLWithPassword())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if err := conn.Exec(ctx, statement).Close(); err != nil {
			return err
		}
	}
	return nil
}
