package servers

import (
	"context"
	"errors"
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
	tls: func(file string) []string {
		return []string{"--ssl=on", "--ssl_cert_file=" + file, "--ssl_key_file=" + file}
	},
	stop: syscall.SIGINT, abort: syscall.SIGQUIT,
}

func createPostgres(ctx context.Context, s *Server) error {
	if err := os.WriteFile(s.path("password"), []byte(Password), 0o644); err != nil {
		return err
	}
	return s.setUp(ctx, "initdb", "--pgdata=data", "--username="+User, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
}

func servePostgres(s *Server) *exec.Cmd {
	return s.unprivileged(context.Background(), "postgres", "-D", "data", "-h", host, "-p", s.Port, "-k", "",
		"--wal_level=logical", "--fsync=off", "--TimeZone=Asia/Tokyo", "--DateStyle=SQL,DMY")
}

func readyPostgres(ctx context.Context, s *Server) error {
	const duplicateDatabase = "42P04"
	maintenance := strings.TrimSuffix(s.URLWithPassword(), Database) + "postgres"
	err := runPostgresAt(ctx, maintenance, []string{"CREATE DATABASE " + Database})
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == duplicateDatabase {
		return nil
	}
	return err
}

func runPostgres(ctx context.Context, s *Server, statements []string) error {
	return runPostgresAt(ctx, s.URLWithPassword(), statements)
}

func runPostgresAt(ctx context.Context, url string, statements []string) error {
	conn, err := pgconn.Connect(ctx, url)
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
