package servers

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// Postgres is Debian's version. It allows logical replication. Its time zone and date style are
// not the ones that tsute reads in.
var Postgres = newPostgres("postgres")

// Postgres18 is set up likewise, and its standby copies failover slots. It is not among the Kinds,
// being for the tests of what later versions do differently: `.ci/install postgres18` installs it.
var Postgres18 = newPostgres(postgres18Name)

const postgres18Name = "postgresql"

func newPostgres(name string) *Kind {
	return &Kind{
		Name: name, PasswordVariable: "PGPASSWORD",
		create: createPostgres, serve: servePostgres, ready: readyPostgres, run: runPostgres,
		createStandby: createPostgresStandby, promote: promotePostgres,
		dropLog: dropLogWith("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_type = 'logical'"),
		tls: func(file string) []string {
			return []string{"--ssl=on", "--ssl_cert_file=" + file, "--ssl_key_file=" + file}
		},
		stop: syscall.SIGINT, abort: syscall.SIGQUIT,
	}
}

// postgresProgram finds the programs of Postgres18 beside the file that postgres18 links to.
func (s *Server) postgresProgram(name string) string {
	if s.Kind.Name != postgres18Name {
		return name
	}
	const link = "postgres18"
	path, err := exec.LookPath(link)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return link // running it says that it is missing
	}
	return filepath.Join(filepath.Dir(path), name)
}

func createPostgres(ctx context.Context, s *Server) error {
	if err := os.WriteFile(s.path("password"), []byte(Password), 0o644); err != nil {
		return err
	}
	err := s.setUp(ctx, s.postgresProgram("initdb"), "--pgdata=data", "--username="+User, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	// In single-user mode the server runs the statements on its input, and exits.
	single := s.unprivileged(ctx, s.postgresProgram("postgres"), "--single", "-D", "data", "--fsync=off", "--exit_on_error=on", "postgres")
	single.Stdin = strings.NewReader("CREATE DATABASE " + Database)
	return runToEnd(single)
}

func servePostgres(s *Server) *exec.Cmd {
	return s.unprivileged(context.Background(), s.postgresProgram("postgres"), "-D", "data", "-h", host, "-p", s.Port, "-k", "",
		"--wal_level=logical", "--max_replication_slots=100", "--fsync=off", "--TimeZone=Asia/Tokyo", "--DateStyle=SQL,DMY")
}

// readyPostgres fails during recovery, when the server already takes
// connections but only lets them read. A standby does no more than that.
func readyPostgres(ctx context.Context, s *Server) error {
	if s.primary != nil {
		return s.Run(ctx)
	}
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
