package servers

import (
	"context"
	"fmt"
	"os"
)

// replicaSQL is how MySQL or MariaDB is made a replica. A standby begins empty and replays its
// primary's whole binlog, so none of that may have been dropped.
type replicaSQL struct {
	// start takes the primary's host, port, user and password.
	start string
	// logged gives a server's GTIDs, and hasApplied says whether a replica has some.
	logged, hasApplied string
	// applyReceived returns once a replica has applied all that it has received.
	applyReceived func(context.Context, *Server) error
}

var (
	mariaDBReplica = replicaSQL{
		start:  "CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %s, MASTER_USER = '%s', MASTER_PASSWORD = '%s', MASTER_USE_GTID = slave_pos",
		logged: "SELECT @@gtid_binlog_pos", hasApplied: "SELECT MASTER_GTID_WAIT('%s', 1) = 0",
		applyReceived: awaitTrue("SELECT count(*) = 0 FROM information_schema.PROCESSLIST WHERE COMMAND = 'Slave_SQL' AND STATE NOT LIKE '%has read all relay log%'"),
	}
	mySQLReplica = replicaSQL{
		start: "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', " +
			"SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1; SET GLOBAL replica_parallel_workers = 0",
		logged: "SELECT @@gtid_executed", hasApplied: "SELECT WAIT_FOR_EXECUTED_GTID_SET('%s', 1) = 0",
		applyReceived: awaitTrue("SELECT count(*) = 0 FROM information_schema.PROCESSLIST WHERE USER = 'system user' AND STATE NOT LIKE '%has read all relay log%'"),
	}
)

// serverIDOption gives a standby another id than any server that it descends from.
func (s *Server) serverIDOption() string {
	id := 1
	for ; s.primary != nil; s = s.primary {
		id++
	}
	return fmt.Sprint("--server-id=", id)
}

// ready begins to replicate at a standby's first start.
func (r replicaSQL) ready(ctx context.Context, s *Server) error {
	begun := s.path("replication-begun")
	if _, err := os.Stat(begun); err == nil || s.primary == nil {
		return canConnect(ctx, s)
	}
	if err := s.Run(ctx, fmt.Sprintf(r.start, host, s.primary.Port, User, Password), "SET GLOBAL read_only = ON", "START REPLICA"); err != nil {
		return err
	}
	if err := r.catchUp(ctx, s); err != nil {
		return err
	}
	return os.WriteFile(begun, nil, 0o600)
}

func (r replicaSQL) catchUp(ctx context.Context, s *Server) error {
	logged, err := s.primary.mySQLValue(ctx, r.logged)
	if err != nil {
		return err
	}
	return awaitTrue(fmt.Sprintf(r.hasApplied, logged))(ctx, s)
}

// promote first catches up with the primary, if that is still running.
func (r replicaSQL) promote(ctx context.Context, s *Server) error {
	if s.primary.running.Err() == nil {
		if err := r.catchUp(ctx, s); err != nil {
			return err
		}
	}
	if err := s.Run(ctx, "STOP REPLICA IO_THREAD"); err != nil {
		return err
	}
	if err := r.applyReceived(ctx, s); err != nil {
		return err
	}
	return s.Run(ctx, "STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF")
}

// awaitTrue returns a function that repeats a query until it gives 1.
func awaitTrue(query string) func(context.Context, *Server) error {
	return func(ctx context.Context, s *Server) error {
		return s.keepTrying(ctx, func(ctx context.Context) error {
			value, err := s.mySQLValue(ctx, query)
			if err == nil && value != "1" {
				return fmt.Errorf("%s gave %s", query, value)
			}
			return err
		})
	}
}

func (s *Server) mySQLValue(ctx context.Context, query string) (value string, err error) {
	db, err := s.OpenMySQL()
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, query).Scan(&value)
	return value, err
}
